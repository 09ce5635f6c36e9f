package monitor_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"eksdrift/internal/engine/schedule"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/sim/ekssim"
	"eksdrift/internal/sim/gateway"
	"eksdrift/internal/sim/rig"
	"eksdrift/internal/sim/sandbox"
	. "eksdrift/internal/sim/scene"
	"eksdrift/internal/sim/template"
)

// series is a metric with its one dimension.
type series struct{ Namespace, Name, Dimension, Value string }

func logging(t *testing.T) (*rig.Rig, *bytes.Buffer) {
	t.Helper()
	var log bytes.Buffer
	r, err := rig.New(t.Context(), sandbox.Options{
		InMemory: true, Factory: rig.Factory(slog.New(slog.NewJSONHandler(&log, nil))), Parameters: map[string]string{"MaxMode": "repair"},
	})
	must(t, err)
	return r, &log
}

// manage adds a cluster that is as declared.
func manage(t *testing.T, r *rig.Rig) {
	t.Helper()
	c := r.EKS.AddCluster(ekssim.Spec{ARN: string(Prod), Creator: string(Platform)})
	c.PutEntry(ekssim.Entry{Principal: string(Dev), Policies: []ekssim.Association{ekssim.Policy(string(View))}})
	must(t, r.PushDocument(t.Context(), desired.Document{
		Cluster: Prod, Source: desired.DefaultSource, Settings: &desired.Settings{Mode: desired.Repair},
		Entries: []desired.Declaration{Holding(Platform, Admin), Holding(Dev, View)},
	}), r.Advance(t.Context(), 2*time.Minute))
}

// emitted reads a log as CloudWatch would, and fails on a line that breaks the embedded metric format.
func emitted(t *testing.T, r *rig.Rig, log *bytes.Buffer) map[series][]float64 {
	t.Helper()
	samples := map[series][]float64{}
	for line := range bytes.Lines(log.Bytes()) {
		var (
			root     map[string]json.RawMessage
			metadata struct {
				Timestamp         int64
				CloudWatchMetrics []struct {
					Namespace  string
					Dimensions [][]string
					Metrics    []struct{ Name, Unit string }
				}
			}
		)
		must(t, json.Unmarshal(line, &root))
		if root["_aws"] == nil {
			continue
		}
		must(t, json.Unmarshal(root["_aws"], &metadata))
		if age := r.Clock.Now().Sub(time.UnixMilli(metadata.Timestamp)); age < 0 || age > 24*time.Hour {
			t.Fatalf("the timestamp is not the time in milliseconds: %s", line)
		}
		for _, d := range metadata.CloudWatchMetrics {
			for _, m := range d.Metrics {
				var values []float64
				s := series{Namespace: d.Namespace, Name: m.Name, Dimension: d.Dimensions[0][0]}
				must(t, json.Unmarshal(root[s.Dimension], &s.Value), json.Unmarshal(root[m.Name], &values))
				if len(d.Dimensions) != 1 || len(d.Dimensions[0]) != 1 || len(values) == 0 || len(values) > 100 ||
					(m.Unit != "Count" && m.Unit != "Seconds") {
					t.Fatalf("%s is malformed: %s", m.Name, line)
				}
				samples[s] = append(samples[s], values...)
			}
		}
	}
	return samples
}

func custom(name string) series { return series{"eksdrift", name, "Stack", sandbox.StackName} }

type metricName struct {
	Namespace, MetricName string
	Dimensions            []struct{ Name, Value string }
}

type alarm struct {
	metricName
	TreatMissingData string
	AlarmActions     []string
	// Metrics is set in an alarm on an expression.
	Metrics []struct {
		MetricStat struct {
			Metric metricName
			Period int
		}
	}
}

// watched returns the metrics that the stack's alarms and its dashboard name.
func watched(t *testing.T, stack *template.Stack) (alarmed, shown []series) {
	t.Helper()
	for _, resource := range stack.Resources {
		switch resource.Type {
		case "AWS::CloudWatch::Alarm":
			var a alarm
			must(t, json.Unmarshal(resource.Properties, &a))
			for _, query := range a.Metrics {
				if stat := query.MetricStat; stat.Period != 0 {
					a.metricName = stat.Metric
					if a.TreatMissingData != "breaching" || stat.Period != int(schedule.HealthInterval.Seconds()) {
						t.Errorf("%s must miss each health check that is not made", resource.ID)
					}
				}
			}
			if len(a.Dimensions) != 1 || !slices.Equal(a.AlarmActions, []string{stack.Outputs["AlertTopicArn"], stack.Outputs["PagerTopicArn"]}) {
				t.Fatalf("%s needs one dimension and both topics", resource.ID)
			}
			alarmed = append(alarmed, series{a.Namespace, a.MetricName, a.Dimensions[0].Name, a.Dimensions[0].Value})
		case "AWS::CloudWatch::Dashboard":
			var (
				dashboard struct{ DashboardBody string }
				body      struct {
					Widgets []struct{ Properties struct{ Metrics [][]any } }
				}
			)
			must(t, json.Unmarshal(resource.Properties, &dashboard))
			must(t, json.Unmarshal([]byte(dashboard.DashboardBody), &body))
			for _, widget := range body.Widgets {
				for _, m := range widget.Properties.Metrics {
					shown = append(shown, series{fmt.Sprint(m[0]), fmt.Sprint(m[1]), fmt.Sprint(m[2]), fmt.Sprint(m[3])})
				}
			}
		}
	}
	return alarmed, shown
}

func TestEveryMetricThatTheTemplateNamesExists(t *testing.T) {
	r, log := logging(t)
	manage(t, r)
	must(
		t,
		r.Console(Prod).Disassociate(t.Context(), Dev, View),
		r.Clock.Sleep(t.Context(), 7*time.Second),
		r.Advance(t.Context(), 15*time.Minute),
	)

	exists := emitted(t, r, log)
	alarmed, shown := watched(t, r.Stack)
	for s := range exists {
		if !slices.Contains(shown, s) {
			t.Errorf("%v is paid for, and not on the dashboard", s)
		}
	}
	if got := fmt.Sprintf("%.0f %.0f", exists[custom("Repairs")], exists[custom("EventToRepair")]); got != "[1] [7]" {
		t.Errorf("repairs and their seconds are %s, want one of 7", got)
	}
	for _, resource := range r.Stack.Resources {
		var needed series
		switch resource.Type {
		case template.Queue:
			needed = series{"AWS/SQS", "ApproximateAgeOfOldestMessage", "QueueName", resource.Name}
			if strings.Contains(resource.ID, "DeadLetter") {
				needed.Name = "ApproximateNumberOfMessagesVisible"
			}
		case template.Function:
			needed = series{"AWS/Lambda", "Errors", "FunctionName", resource.Name}
		default:
			continue
		}
		exists[needed] = nil
		if !slices.Contains(alarmed, needed) {
			t.Errorf("%s has no alarm on %s", resource.ID, needed.Name)
		}
	}
	for _, s := range slices.Concat(alarmed, shown) {
		if _, ok := exists[s]; !ok {
			t.Errorf("the template names %v, which nothing emits", s)
		}
	}
	for line := range strings.Lines(log.String()) {
		if strings.Contains(line, `"status":"repaired"`) && (!strings.Contains(line, `"eventId":`) || !strings.Contains(line, string(Prod))) {
			t.Errorf("the repair's log line lacks its cluster or event: %s", line)
		}
	}
}

func TestTheAgeOfTheOldestAudit(t *testing.T) {
	t.Run("is zero, and never missing, in a stack without clusters", func(t *testing.T) {
		r, log := logging(t)
		must(t, r.Advance(t.Context(), 59*time.Minute))
		if got := emitted(t, r, log)[custom("OldestAuditAge")]; !slices.Equal(got, []float64{0, 0, 0, 0}) {
			t.Errorf("got %v", got)
		}
	})
	t.Run("passes two intervals when audits stop", func(t *testing.T) {
		r, log := logging(t)
		manage(t, r)
		r.Gateway.SetHook(func(c *gateway.Call, _ func() error) error {
			if c.Caller.Function == "audit" && c.Service == "eks" {
				return gateway.ErrCrash
			}
			return nil
		})
		must(t, r.Advance(t.Context(), 150*time.Minute))
		if got := emitted(t, r, log)[custom("OldestAuditAge")]; got[1] > 3600 || got[len(got)-1] < 2*3600 {
			t.Errorf("got %v", got)
		}
	})
}
