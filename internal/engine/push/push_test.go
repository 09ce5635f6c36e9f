package push_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"eksdrift/internal/decide/alert"
	"eksdrift/internal/engine/push"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/sim/gateway"
	"eksdrift/internal/sim/rig"
	. "eksdrift/internal/sim/scene"
)

func prepare(s *Scene, doc desired.Document) (push.Prepared, error) {
	doc.Cluster = Prod
	return s.Pusher.Prepare(s.Ctx, push.Request{Cluster: Prod, Documents: []desired.Document{doc}, Author: "ci"})
}

func refused(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got %v, want an error with %q", err, want)
	}
}

func declared(s *Scene) []access.Principal {
	state, err := s.Store.Load(s.Ctx, Prod)
	s.Must(err)
	input, err := state.Input()
	s.Must(err)
	return input.Declared.Principals()
}

func TestPushThatLooksLikeAnAccident(t *testing.T) {
	var team []desired.Declaration
	for i := range 6 {
		team = append(team, Holding(Role(fmt.Sprint("member-", i)), View))
	}
	t.Run("dropping every admin needs force", func(t *testing.T) {
		_, err := prepare(New(t, Setup{}), desired.Document{Source: desired.DefaultSource, Entries: Baseline()[1:]})
		refused(t, err, "--force")
	})
	t.Run("dropping six entries needs force only while they may be live", func(t *testing.T) {
		s := New(t, Setup{Entries: append(Baseline(), team...)})
		without := desired.Document{Source: desired.DefaultSource, Entries: Baseline()}
		_, err := prepare(s, without)
		refused(t, err, "6 entries")
		s.Cluster.RemoveEntry(string(team[0].Principal))
		_, err = prepare(s, without)
		s.Must(err)
		s.Fail(gateway.Denied, "ListAccessEntries")
		_, err = prepare(s, without)
		refused(t, err, "6 entries")
	})
}

func TestTerraformSourceNeedsTrustedWriters(t *testing.T) {
	terraform := desired.Document{Source: "infra", Origin: desired.FromTerraform}
	_, err := prepare(New(t, In(desired.Repair)), terraform)
	refused(t, err, "trustedWriters")

	s := New(t, BesideTerraform(desired.Repair))
	prepared, err := prepare(s, terraform)
	s.Must(err)
	_, err = s.Pusher.Commit(s.Ctx, prepared)
	s.Must(err)
	_, err = prepare(s, desired.Document{Source: "other", Settings: &desired.Settings{Mode: desired.Repair}})
	refused(t, err, "trustedWriters")
}

func TestPushesAtOnce(t *testing.T) {
	t.Run("of different sources both count", func(t *testing.T) {
		s := New(t, Setup{})
		shown, err := prepare(s, desired.Document{Source: "first", Entries: []desired.Declaration{Holding(Role("first"), View)}})
		s.Must(err)
		s.Once("TransactWriteItems", func(*gateway.Call, func() error) error {
			s.Declare("second", Holding(Role("second"), View))
			return nil
		})
		_, err = s.Pusher.Commit(s.Ctx, shown)
		if got := declared(s); err != nil || len(got) != 4 {
			t.Errorf("declared: %v, %v", got, err)
		}
	})
	t.Run("do not undo each other's settings unseen", func(t *testing.T) {
		s := New(t, In(desired.Enforce))
		shown, err := prepare(s, desired.Document{Source: "team", Settings: &desired.Settings{Mode: desired.Enforce}})
		s.Must(err)
		ignoring := desired.Settings{Mode: desired.Enforce, Ignore: access.Patterns{access.Pattern(Stranger)}}
		s.Must(s.PushDocument(s.Ctx, desired.Document{Cluster: Prod, Source: "platform", Settings: &ignoring}))
		_, err = s.Pusher.Commit(s.Ctx, shown)
		refused(t, err, "another push came first")
	})
	t.Run("that bring the same settings both count", func(t *testing.T) {
		s := New(t, In(desired.Enforce))
		ignoring := desired.Settings{Mode: desired.Enforce, Ignore: access.Patterns{access.Pattern(Stranger)}}
		shown, err := prepare(s, desired.Document{Source: "team", Settings: &ignoring})
		s.Must(err, s.PushDocument(s.Ctx, desired.Document{Cluster: Prod, Source: "platform", Settings: &ignoring}))
		_, err = s.Pusher.Commit(s.Ctx, shown)
		s.Must(err)
	})
	t.Run("of one source do not overwrite each other unseen", func(t *testing.T) {
		s := New(t, Setup{})
		shown, err := prepare(s, desired.Document{Source: desired.DefaultSource, Entries: Baseline()})
		s.Must(err)
		s.Declare(desired.DefaultSource, Baseline()[0], Holding(Dev, View))
		_, err = s.Pusher.Commit(s.Ctx, shown)
		refused(t, err, "another push came first")
	})
}

func TestSnapshotGivesAPrincipalUpForGood(t *testing.T) {
	s := New(t, Setup{})
	snapshot := []desired.Declaration{Holding(Stranger, Admin)}
	s.Declare(desired.SnapshotSource, snapshot...)
	s.Declare("infra", Holding(Stranger, View))
	s.Declare("infra")
	s.Declare(desired.SnapshotSource, snapshot...)
	if got := declared(s); slices.Contains(got, Stranger) {
		t.Errorf("the snapshot brought back whom another source removed: %v", got)
	}
}

func TestAnnouncementNamesAChangeOfBreakGlass(t *testing.T) {
	s := New(t, Setup{})
	entries := Baseline()
	entries[0].BreakGlass = true
	prepared, err := prepare(s, desired.Document{Source: desired.DefaultSource, Entries: entries})
	if want := "~ " + string(Platform) + ": breakGlass false -> true"; err != nil || !slices.Contains(prepared.Lines(), want) {
		t.Errorf("got %q, %v", prepared.Lines(), err)
	}
}

func TestAPushThatGivesPowerfulAccessIsAWarning(t *testing.T) {
	for name, c := range map[string]struct {
		before, after desired.Declaration
		want          string
	}{
		"cluster admin":                 {Holding(Dev, View), Holding(Dev, Admin), "warning push"},
		"reading every Secret":          {Holding(Dev, View), Holding(Dev, "AmazonEKSAdminViewPolicy"), "warning push"},
		"editing kube-system":           {Holding(Dev, Edit, "web"), Holding(Dev, Edit, "web", "kube-system"), "warning push"},
		"cluster admin after editing":   {Holding(Dev, Edit), Holding(Dev, Admin), "warning push"},
		"but not editing one namespace": {Holding(Dev, View), Holding(Dev, Edit, "web"), "info push"},
		"nor narrowing powerful access": {Holding(Dev, Edit), Holding(Dev, Edit, "kube-system"), "info push"},
	} {
		t.Run(name, func(t *testing.T) {
			s := New(t, Setup{Entries: []desired.Declaration{Baseline()[0], c.before}})
			s.Declare(desired.DefaultSource, Baseline()[0], c.after)
			s.Pass(time.Minute)
			pushes := access.Filter(s.Alerts(), func(a rig.Alert) bool { return a.Type == alert.Push })
			if len(pushes) != 1 || fmt.Sprint(pushes[0].Severity, " ", pushes[0].Type) != c.want {
				t.Errorf("got %+v, want %s", pushes, c.want)
			}
		})
	}
}
