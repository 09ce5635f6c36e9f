package outage_test

import (
	"reflect"
	"testing"
	"time"

	"eksdrift/internal/decide/alert"
	"eksdrift/internal/decide/outage"
	"eksdrift/internal/model/drift"
)

var noon = time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)

func TestLasting(t *testing.T) {
	for name, c := range map[string]struct {
		denied     bool
		failingFor time.Duration
		want       bool
	}{
		"a denial is lasting at once":              {true, 0, true},
		"another failure may pass in five minutes": {false, 5*time.Minute - time.Second, false},
		"after five minutes it is lasting":         {false, 5 * time.Minute, true},
	} {
		t.Run(name, func(t *testing.T) {
			if got := (outage.Outage{Since: noon}).Lasting(c.denied, noon.Add(c.failingFor)); got != c.want {
				t.Errorf("got %t, want %t", got, c.want)
			}
		})
	}
}

func TestAnOutageThatWasNeverToldEndsInSilence(t *testing.T) {
	if got := (outage.Outage{ID: "1", Since: noon}).End(outage.Subject{Kind: alert.KindUnreadable}, "it is over"); len(got) != 0 {
		t.Errorf("got %+v", got)
	}
}

func TestAnOutageOpensAsAWarningAndEndsUnderTheSameID(t *testing.T) {
	o, subject := outage.Outage{ID: "1", Since: noon}, outage.Subject{Kind: alert.KindUnlisted, Place: "the organisation"}
	want := alert.Update{
		ID: "1", Status: alert.Open, Since: noon, Cause: drift.Cause{Kind: drift.UnknownCause}, Reason: "access is denied",
		Finding: drift.Finding{Key: drift.Key{Kind: alert.KindUnlisted}, Severity: drift.Warning, Detail: "the organisation"},
	}
	if got := o.Tell(subject, "access is denied"); !reflect.DeepEqual(got, want) {
		t.Errorf("opened with %+v, want %+v", got, want)
	}
	want.Status, want.Severity, want.Closes, want.Reason = alert.Resolved, drift.Info, drift.Warning, "it is over"
	if got := o.End(subject, "it is over"); !reflect.DeepEqual(got, []alert.Update{want}) {
		t.Errorf("ended with %+v, want %+v", got, want)
	}
}
