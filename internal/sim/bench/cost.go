package bench

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"eksdrift/internal/model/journal"
	"eksdrift/internal/sim/gateway"
	"eksdrift/internal/sim/template"
)

// List prices in US dollars, for us-east-1.
const (
	lambdaRequest   = 0.20 / million
	lambdaGBSecond  = 0.0000133334 // arm64
	tableReadUnit   = 0.125 / million
	tableWriteUnit  = 0.625 / million
	tableGBMonth    = 0.25 + 0.20 // with point-in-time recovery
	standardRequest = 0.40 / million
	fifoRequest     = 0.50 / million
	scheduledRun    = 1.00 / million
	customEvent     = 1.00 / million
	emailedAlert    = 2*0.50/million + 2.00/100_000 // published to the alert and pager topics
	logGB           = 0.50 + 3*0.03                 // taken in, and kept uncompressed for three months
	customMetric    = 0.30
	alarmMetric     = 0.10
	dashboard       = 3.00
)

const (
	million    = 1e6
	gigabyte   = 1 << 30
	monthHours = 730
	// idlePolls is how often in an hour Lambda polls an empty queue: five long polls of 20 seconds at a time.
	idlePolls = 5 * 3600 / 20
	// fullCPU is the memory, in MB, at which a function has one whole processor.
	fullCPU = 1769
	// platformLog is about what Lambda logs of each invocation by itself, in bytes.
	platformLog = 350
	// repairsPerHour is how much drift the fleet has.
	repairsPerHour = 10
)

// Charge is one line of a month's bill.
type Charge struct {
	What            string
	Quantity, Price float64
}

// Dollars returns what the line comes to.
func (c Charge) Dollars() float64 { return c.Quantity * c.Price }

// Month is what a fleet uses in a month.
type Month struct {
	Charges []Charge
	// Logged counts the calls to EKS and IAM, which are free but appear in CloudTrail.
	Logged float64
	// AuditsAtOnce is how many invocations of audit are running, on average.
	AuditsAtOnce float64
}

// Month meters an hour of an onboarded fleet, with some drift, and prices a month of such hours.
func (f *Fleet) Month() Month {
	f.t.Helper()
	f.Gateway.ResetCounts()
	alertTopic := f.Stack.Outputs["AlertTopicArn"]
	sizeBefore, alertsBefore := f.table.size(), len(f.SNS.MessagesTo(alertTopic))
	requestsBefore := f.kubernetesRequests()
	used := f.meter.during(func() {
		for i := range repairsPerHour {
			checkRestored := f.Break(i%len(f.Clusters), i)
			f.Pass(time.Hour / repairsPerHour)
			checkRestored()
		}
	})
	// The meter sees only calls to AWS.
	audit := used.functions["audit"]
	audit.waiting += time.Duration(f.kubernetesRequests()-requestsBefore) * Latency
	used.functions["audit"] = audit
	stack := f.inventory()
	seconds := func(name string) float64 {
		ran := used.functions[name]
		return ran.waiting.Seconds() + ran.working.Seconds()*max(1, fullCPU/stack.memory[name])
	}
	var requests, gbSeconds float64
	for name, ran := range used.functions {
		requests += float64(ran.count)
		gbSeconds += seconds(name) * stack.memory[name] / 1024
	}
	calls := func(service string) float64 { return float64(f.Gateway.Count(gateway.Tally{Service: service})) }
	// A message is sent, received and deleted. An audit's invocation takes one, and the rest are repairs.
	audits := float64(used.functions["audit"].count)
	size := f.table.size()
	charges := []Charge{
		{"Lambda requests", requests * monthHours, lambdaRequest},
		{"Lambda GB-seconds", gbSeconds * monthHours, lambdaGBSecond},
		{"DynamoDB read units", used.readUnits * monthHours, tableReadUnit},
		{"DynamoDB write units", used.writeUnits * monthHours, tableWriteUnit},
		{
			"DynamoDB GB, with full history and backups",
			(float64(size) + float64(size-sizeBefore)*journal.Retention.Hours()) / gigabyte, tableGBMonth,
		},
		{"SQS requests, audit queue", (3*audits + idlePolls) * monthHours, standardRequest},
		{"SQS requests, repair queue", (3*(calls("sqs")-audits) + idlePolls) * monthHours, fifoRequest},
		{"Scheduler invocations", float64(used.functions["schedule"].count) * monthHours, scheduledRun},
		{"EventBridge events, forwarded or put", (calls("events") + float64(used.functions["intake"].count)) * monthHours, customEvent},
		{"SNS alerts, each emailed once", float64(len(f.SNS.MessagesTo(alertTopic))-alertsBefore) * monthHours, emailedAlert},
		{"CloudWatch Logs GB", (float64(used.logBytes) + requests*platformLog) * monthHours / gigabyte, logGB},
		{"CloudWatch custom metrics", float64(len(used.metrics) + stack.filterMetrics), customMetric},
		{"CloudWatch alarm metrics", float64(stack.alarmMetrics), alarmMetric},
		{"CloudWatch dashboards", float64(stack.dashboards), dashboard},
	}
	return Month{Charges: charges, Logged: (calls("eks") + calls("iam")) * monthHours, AuditsAtOnce: seconds("audit") / time.Hour.Seconds()}
}

// inventory is what the template says about the bill.
type inventory struct {
	// memory is in MB, by function.
	memory                                  map[string]float64
	alarmMetrics, filterMetrics, dashboards int
}

func (f *Fleet) inventory() inventory {
	f.t.Helper()
	found := inventory{memory: map[string]float64{}}
	type query struct{ MetricStat json.RawMessage }
	for _, r := range f.Stack.Resources {
		var properties struct {
			MemorySize float64
			Metrics    []query
		}
		switch r.Type {
		case template.Function:
			f.must(json.Unmarshal(r.Properties, &properties))
			found.memory[strings.ToLower(strings.TrimSuffix(r.ID, "Function"))] = properties.MemorySize
		case "AWS::CloudWatch::Alarm":
			// An alarm on an expression is billed for each metric in it.
			f.must(json.Unmarshal(r.Properties, &properties))
			found.alarmMetrics += max(1, len(slices.DeleteFunc(properties.Metrics, func(q query) bool { return q.MetricStat == nil })))
		case "AWS::Logs::MetricFilter":
			found.filterMetrics++
		case "AWS::CloudWatch::Dashboard":
			found.dashboards++
		}
	}
	return found
}
