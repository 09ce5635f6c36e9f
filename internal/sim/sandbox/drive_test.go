package sandbox_test

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"eksdrift"
	"eksdrift/internal/model/clock"
	"eksdrift/internal/sim/gateway"
	"eksdrift/internal/sim/sandbox"
	"eksdrift/internal/sim/sqssim"
)

func TestAnEditReachesReconcileWithItsRoleAndEnvironment(t *testing.T) {
	for _, inMemory := range []bool{false, true} {
		var seen []string
		fake := &fakeStack{reconcile: func(ctx context.Context, f sandbox.Function, _ events.SQSMessage) error {
			who, err := sts.NewFromConfig(f.AWS).GetCallerIdentity(ctx, nil)
			ok(t, err)
			_, limited := ctx.Deadline()
			equal(t, limited, true)
			seen = []string{*who.Arn, f.Getenv("EKSDRIFT_MAX_MODE"), f.Getenv("EKSDRIFT_ACCOUNT"), f.Getenv("EKSDRIFT_MAX_REMOVALS")}
			return nil
		}}
		s := start(t, sandbox.Options{Factory: fake.factory, InMemory: inMemory, Parameters: map[string]string{"MaxMode": "repair"}})
		ok(t, edit(t, s))
		ok(t, s.Settle(t.Context()))
		equal(t, seen, []string{
			"arn:aws:sts::111122223333:assumed-role/eksdrift-ReconcileRole/eksdrift-ReconcileFunction", "repair", "111122223333", "10",
		})
		equal(t, s.Gateway.Count(gateway.Tally{Function: "intake", Action: "SendMessage"}), 1)
		equal(t, len(s.Queue("RepairQueue").Messages()), 0)
	}
}

func TestTheTemplatesRuleDecidesWhatIsDelivered(t *testing.T) {
	s := start(t, sandbox.Options{Template: strings.Replace(eksdrift.Template(), "- DeleteAccessEntry\n", "- Other\n", 1)})
	ok(t, edit(t, s))
	equal(t, len(s.TakeEvents()), 0)
}

func TestOtherAccountsEventsArriveOnlyIfForwarded(t *testing.T) {
	for forward, want := range map[bool]int{false: 0, true: 1} {
		s := start(t, sandbox.Options{ForwardEvents: forward})
		ok(t, edit(t, s))
		e := s.TakeEvents()[0]
		e.Account = "444455556666"
		s.Bus.Put(e)
		equal(t, len(s.TakeEvents()), want)
	}
}

func TestEventsCanBeDroppedRepeatedAndReordered(t *testing.T) {
	fake, ctx := &fakeStack{}, t.Context()
	s := start(t, sandbox.Options{Factory: fake.factory, InMemory: true})
	for range 3 {
		ok(t, edit(t, s))
	}
	taken := s.TakeEvents()
	ok(t, s.Deliver(ctx, taken[2], taken[0]))
	ok(t, s.Settle(ctx))
	ok(t, s.Deliver(ctx, taken[0]))
	ok(t, s.Advance(ctx, 5*time.Minute))
	equal(t, fake.handled, []string{taken[2].ID, taken[0].ID})

	ok(t, s.Deliver(ctx, taken[0]))
	polled, err := s.Poll(ctx, "reconcile")
	ok(t, err)
	equal(t, polled, true) // The queue has forgotten the deduplication id.
}

func TestTheScheduleFiresEachMinute(t *testing.T) {
	fake := &fakeStack{}
	s := start(t, sandbox.Options{Factory: fake.factory, InMemory: true})
	for _, step := range []struct {
		d     time.Duration
		ticks int
	}{{30 * time.Second, 0}, {30 * time.Second, 1}, {time.Hour, 61}} {
		ok(t, s.Advance(t.Context(), step.d))
		equal(t, fake.ticks, step.ticks)
	}
}

func TestAnUnreadableEventIsRetriedAndThenKept(t *testing.T) {
	s := start(t, sandbox.Options{Factory: (&fakeStack{intakeErr: errors.New("unreadable")}).factory, InMemory: true})
	ok(t, edit(t, s))
	ok(t, s.Advance(t.Context(), 10*time.Minute))
	equal(t, len(s.Failures()), 3)
	equal(t, s.DeadLetters()["IntakeDeadLetterQueue"][0].Body, string(s.Failures()[0].Payload))
}

func TestAFailedMessageHoldsBackOnlyItsGroup(t *testing.T) {
	fake := &fakeStack{reconcile: func(_ context.Context, _ sandbox.Function, m events.SQSMessage) error {
		if m.Body == "poison" {
			return errors.New("no")
		}
		return nil
	}}
	s := start(t, sandbox.Options{Factory: fake.factory, InMemory: true})
	queue := s.Queue("RepairQueue")
	queue.Send(sqssim.Message{Body: "poison", Group: "a"})
	queue.Send(sqssim.Message{Body: "beside", Group: "b"})
	ok(t, s.Settle(t.Context()))
	queue.Send(sqssim.Message{Body: "behind", Group: "a"})
	ok(t, s.Settle(t.Context()))
	equal(t, fake.handled, []string{"beside"})

	ok(t, s.Advance(t.Context(), time.Hour))
	equal(t, fake.handled, []string{"beside", "behind"})
	equal(t, s.DeadLetters()["RepairDeadLetterQueue"][0].Receives, 5)
}

func TestACrashEndsTheProcessAndItsBatchComesBack(t *testing.T) {
	var answers []string
	fake := &fakeStack{reconcile: func(ctx context.Context, f sandbox.Function, _ events.SQSMessage) error {
		for range 2 {
			answers = append(answers, code(errorOf(sts.NewFromConfig(f.AWS).GetCallerIdentity(context.WithoutCancel(ctx), nil))))
		}
		return nil
	}}
	s := start(t, sandbox.Options{Factory: fake.factory, InMemory: true})
	s.Gateway.SetHook(func(*gateway.Call, func() error) error {
		s.Gateway.SetHook(nil)
		return gateway.ErrCrash
	})
	s.Queue("RepairQueue").Send(sqssim.Message{Body: "work", Group: "a"})
	ok(t, s.Advance(t.Context(), 10*time.Minute))
	equal(t, answers, []string{"no answer", "no answer", "", ""})
	equal(t, fake.starts, []string{"reconcile", "reconcile"})
	equal(t, errors.Is(s.Failures()[0].Err, gateway.ErrCrash), true)
}

func TestOutlastingTheTimeoutFails(t *testing.T) {
	fake := &fakeStack{reconcile: func(ctx context.Context, f sandbox.Function, _ events.SQSMessage) error {
		return f.Clock.Sleep(ctx, time.Hour)
	}}
	s := start(t, sandbox.Options{Factory: fake.factory, InMemory: true})
	s.Queue("AuditQueue").Send(sqssim.Message{Body: "slow"})
	ok(t, s.Settle(t.Context()))
	equal(t, errors.Is(s.Failures()[0].Err, sandbox.ErrTimeout), true)
	equal(t, len(s.DeadLetters()["AuditDeadLetterQueue"]), 1)
}

func TestAPanicIsNotHiddenByARetry(t *testing.T) {
	s := start(t, sandbox.Options{InMemory: true, Factory: func(sandbox.Function) (lambda.Handler, error) {
		return lambda.NewHandler(func() { panic("broken") }), nil
	}})
	if err := s.Tick(t.Context()); err == nil || !strings.Contains(err.Error(), "schedule panicked: broken") {
		t.Errorf("got %v, want the panic", err)
	}
}

func TestRunDrivesTheStackUntilCancelled(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var (
		fake    fakeStack
		invoked atomic.Int32
	)
	s := start(t, sandbox.Options{Factory: fake.factory, Clock: clock.System{}, OnInvocation: func(sandbox.Invocation) {
		// The schedule, intake and reconcile, in any order.
		if invoked.Add(1) == 3 {
			cancel()
		}
	}})
	ok(t, edit(t, s))
	ok(t, s.Run(ctx))
	equal(t, len(fake.handled), 1)
	equal(t, fake.ticks, 1)
}

func TestFaultsStrikeBeforeOrAfterTheEffect(t *testing.T) {
	after := func(fault gateway.Hook) gateway.Hook {
		return func(c *gateway.Call, serve func() error) error {
			_ = serve() // The fault replaces the answer, whatever it was.
			return fault(c, nil)
		}
	}
	throttle := func(c *gateway.Call, _ func() error) error { return gateway.Throttled(c) }
	fail := func(c *gateway.Call, _ func() error) error { return gateway.ServerError(c) }
	hangUp := func(*gateway.Call, func() error) error { return gateway.ErrConnectionLost }
	for _, tc := range []struct {
		name, want      string
		hook            gateway.Hook
		writes, records int
	}{
		{"throttled before", "TooManyRequestsException", throttle, 0, 3},
		{"failed after", "ServerException", after(fail), 1, 3},
		{"lost before", "no answer", hangUp, 0, 0},
		{"lost after", "no answer", after(hangUp), 1, 3},
	} {
		t.Run(tc.name, func(t *testing.T) {
			s := start(t, sandbox.Options{Scope: sandbox.NoStack})
			s.Gateway.SetHook(tc.hook)
			equal(t, code(edit(t, s)), tc.want)
			equal(t, s.Gateway.Count(gateway.Tally{Service: "eks"}), 3)
			equal(t, len(s.EKS.Writes()), tc.writes)
			equal(t, len(s.Bus.Events("aws.eks")), tc.records)
		})
	}
}

func TestOnlyLoopbackIsListenedOn(t *testing.T) {
	for _, address := range []string{":0", "0.0.0.0:0", "nonsense"} {
		if _, err := sandbox.New(t.Context(), sandbox.Options{Address: address}); err == nil || !strings.Contains(err.Error(), "loopback") {
			t.Errorf("%s: got %v, want a refusal", address, err)
		}
	}
}

func BenchmarkNew(b *testing.B) {
	for b.Loop() {
		if _, err := sandbox.New(b.Context(), sandbox.Options{InMemory: true}); err != nil {
			b.Fatal(err)
		}
	}
}
