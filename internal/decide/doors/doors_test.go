package doors_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"

	"eksdrift/internal/decide/doors"
	"eksdrift/internal/decide/past"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/effective"
	"eksdrift/internal/sim/kubesim"
	"eksdrift/internal/sim/unit"
)

const roles = "arn:aws:iam::111122223333:role/"

// read builds a read of a cluster from words between semicolons:
//
//	ROLE KIND/NAME [NAMESPACE]    a binding to the role admin, secrets, one-secret or view
//	map ROLE [GROUP | as USERNAME]
//	entry ROLE [TYPE]
//	dead ROLE, nodegroup ROLE, account, faulty, no-fargate, mode-api, no-rbac, no-entries
func read(text string, at time.Time) effective.Snapshot {
	s := effective.Snapshot{Cluster: "arn:aws:eks:eu-west-1:111122223333:cluster/prod", AuthMode: access.AuthAPIAndConfigMap}
	s.Reads = map[effective.Part]effective.Read{effective.EntriesPart: {At: at}, effective.RBACPart: {At: at}, effective.AWSAuthPart: {At: at}}
	s.Entries, s.AWSAuth = &effective.Entries{}, &effective.AWSAuth{NodeRoles: map[access.Principal]bool{}}
	s.RBAC = &effective.RBAC{Roles: []effective.Role{
		{Name: "admin", Rules: access.Rules{kubesim.Rule("*", "*", "*")}},
		{Name: "secrets", Rules: access.Rules{kubesim.Rule("get", "", "secrets")}},
		{Name: "one-secret", Rules: access.Rules{kubesim.Rule("get", "", "secrets", "one")}},
		{Name: "view", Rules: access.Rules{kubesim.Rule("get", "", "pods")}},
	}}
	for item := range strings.SplitSeq(text, ";") {
		switch w := append(strings.Fields(item), "", "", "", ""); w[0] {
		case "":
		case "map":
			m := effective.Mapping{Row: "mapRoles[0]", ARN: roles + w[1], Username: w[3], Groups: []string{w[2]}}
			s.AWSAuth.Mappings = append(s.AWSAuth.Mappings, m)
		case "entry":
			entry := access.Entry{Principal: access.Principal(roles + w[1]), Type: access.EntryType(w[2])}
			s.Entries.List = append(s.Entries.List, entry.Normal())
		case "dead":
			s.Entries.Dead = append(s.Entries.Dead, access.Principal(roles+w[1]))
		case "nodegroup":
			s.AWSAuth.NodeRoles[access.Principal(roles+w[1])] = true
		case "no-fargate":
			s.AWSAuth.FargateUnknown = true
		case "account":
			s.AWSAuth.Accounts = []access.Account{"111122223333"}
		case "faulty":
			s.AWSAuth.Faults = []string{"mapRoles is no list"}
		case "mode-api":
			s.AuthMode, s.AWSAuth = access.AuthAPI, nil
		case "no-rbac":
			s.RBAC, s.Reads[effective.RBACPart] = nil, effective.Read{At: at, Failure: "403"}
		case "no-entries":
			s.Entries, s.Reads[effective.EntriesPart] = nil, effective.Read{At: at, Failure: "denied"}
		default:
			kind, name, _ := strings.Cut(w[1], "/")
			s.RBAC.Bindings = append(s.RBAC.Bindings, effective.Binding{
				Namespace: w[2], Name: fmt.Sprint("eks:", at.Unix()), RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: w[0]},
				Subjects: []rbacv1.Subject{{Kind: kind, Name: name, Namespace: "apps"}},
			})
		}
	}
	return s
}

func managed() doors.Rules {
	return doors.Rules{
		Managed: true, TakenUp: func(drift.Key) bool { return true },
		Ignored: func(p access.Principal) bool { return p.Name() == "ignored" },
		Revoked: func(p access.Principal) bool { return p.Name() == "revoked" },
	}
}

// play judges reads an hour apart, and stores the state between them. The read "accept" accepts all that is open.
func play(t *testing.T, rules doors.Rules, reads ...string) (state doors.State) {
	t.Helper()
	for i, text := range reads {
		if text == "accept" {
			state = state.Accept(state.Changes)
		} else {
			state, _ = state.After(doors.Read{Fresh: read(text, time.Unix(int64(i+1)*3600, 0))}, rules)
		}
		stored, _ := json.Marshal(state)
		state = doors.State{}
		if err := json.Unmarshal(stored, &state); err != nil {
			t.Fatal(err)
		}
	}
	return state
}

func words(changes []doors.Change) string {
	var all []string
	for _, c := range changes {
		text := strings.TrimPrefix(string(c.Subject.Label()), roles)
		for word, applies := range map[string]bool{" lost": c.LostNodes, " reserved": c.Reserved, " gone": c.Gone} {
			if applies {
				text += word
			}
		}
		all = append(all, text)
	}
	return strings.Join(all, ", ")
}

func TestWhatDiffersFromTheReference(t *testing.T) {
	const (
		masters, nodes, webUser = "map web system:masters", "map nodes system:nodes", "admin User/" + roles + "web"
		asAccount, account      = "map web as system:serviceaccount:apps:ci", "admin ServiceAccount/ci"
	)
	// The reads have | between them.
	for _, c := range [][3]string{
		{"the first read is the reference", "admin User/kim;" + masters, ""},
		{"a binding gives a user power", "|admin User/kim", "User/kim"},
		{"a change stays open", "|admin User/kim|admin User/kim", "User/kim"},
		{"a change ends when it is undone", "|admin User/kim|", ""},
		{"a renamed binding is no change", "admin User/kim|admin User/kim", ""},
		{"more power is a change", "secrets Group/g|admin Group/g", "Group/g"},
		{"so are all Secrets after one", "one-secret Group/g|secrets Group/g", "Group/g"},
		{"and all namespaces after kube-system", "secrets Group/g kube-system|secrets Group/g", "Group/g"},
		{"less power is none", "admin Group/g|secrets Group/g|one-secret Group/g kube-system", ""},
		{"power that comes back is one", "admin Group/g||admin Group/g", "Group/g"},
		{"only kube-system is powerful", "|secrets Group/g kube-system; admin Group/h web", "Group/g"},
		{"service accounts do not alert", "|" + account + "; admin User/system:serviceaccount:a:b", ""},
		{"unless a principal signs in as one", "|" + asAccount + "|" + asAccount + ";" + account, "ServiceAccount/apps/ci"},
		{"everyone is a group like any other", "|secrets Group/system:authenticated", "Group/system:authenticated"},
		{"a user of EKS's own is only noticed", "|admin User/eks:new", "User/eks:new reserved"},
		{"unless a principal signs in as that user", "|map web as eks:new|map web as eks:new; admin User/eks:new", "User/eks:new"},

		{"a mapping to system:masters", "|" + masters, "web"},
		{"a mapping to a powerful group", "admin Group/g|admin Group/g; map web g", "web"},
		{"a mapping to a service account's name", account + "|" + account + ";" + asAccount, "web"},
		{"a harmless mapping", "view Group/g|view Group/g; map web g", ""},
		{"a new binding is told once", "map web g|map web g; admin Group/g", "Group/g"},
		{"so is one to a mapped account's role", "account|account;" + webUser, "User/" + roles + "web"},
		{"the same power by another group", "admin Group/g;" + masters + "|admin Group/g; map web g", ""},
		{"a masked mapping gives nothing", "entry web|entry web;" + masters, ""},
		{"until the entry is deleted", "entry web;" + masters + "|" + masters, "web"},
		{"or its principal is", "entry web;" + masters + "|entry web; dead web;" + masters, "web"},
		{"an entry masks a mapped account too", "account; entry web;" + webUser + "|account;" + webUser, "web"},
		{"an ignored principal is exempt", "|map ignored system:masters", ""},
		{"a revoked one is never the reference", "map revoked system:masters|map revoked system:masters", "revoked"},
		{"mending a faulty list is no gain", masters + "|faulty|" + masters, ""},
		{"a faulty list closes nothing", "|" + masters + "|faulty", "web"},
		{"system:masters is known without RBAC", "no-rbac|no-rbac;" + masters, "web"},
		{"a part that is not read closes nothing", "|admin Group/g; map web g|no-rbac; map web g|admin Group/g; no-entries", "web, Group/g"},

		{"a node role's mapping is lost", nodes + "|", "nodes lost"},
		{"a faulty list loses it too", nodes + "|faulty", "nodes lost"},
		{"an entry of the wrong type masks it", nodes + "|" + nodes + "; entry nodes", "nodes lost"},
		{"mode API ends it", nodes + "|mode-api", "nodes lost"},
		{"a node entry takes its place", nodes + "|entry nodes EC2_LINUX", ""},
		{"its node group still needs it", nodes + "; nodegroup nodes|nodegroup nodes", "nodes lost"},
		{"EKS removes it with its node group", nodes + "; nodegroup nodes|", ""},
		{"so it does where Fargate profiles cannot be read", nodes + "; nodegroup nodes|no-fargate", ""},
		{"what is accepted is the reference", nodes + "|admin User/kim;" + masters + "|accept|admin User/kim;" + masters, ""},
		{"an acceptance ends with what it covers", "|" + masters + "|accept||" + masters, "web"},
	} {
		t.Run(c[0], func(t *testing.T) {
			unit.Equal(t, "changes", words(play(t, managed(), strings.Split(c[1], "|")...).Changes), c[2])
		})
	}
}

func TestARunIsPlannedForEveryChangeAndForAPersonsFirstRead(t *testing.T) {
	first, changed := play(t, managed(), ""), play(t, managed(), "", "admin User/kim")
	for name, c := range map[string]struct {
		before, after doors.State
		by            past.Reader
		want          bool
	}{
		"an audit's first read": {doors.State{}, first, past.Audit, false},
		"a person's first read": {doors.State{}, first, past.Person, true},
		"a change":              {first, changed, past.Audit, true},
		"its end":               {changed, first, past.Audit, true},
		"the same again":        {changed, changed, past.Person, false},
	} {
		unit.Equal(t, name, c.after.NeedsRun(c.before, c.by), c.want)
	}
}

func TestAChangeThatRestsOnAnOlderReadSaysSo(t *testing.T) {
	scanned := read("entry web; map web system:masters", time.Unix(100, 0))
	state, _ := doors.State{}.After(doors.Read{Fresh: scanned}, managed())
	entriesOnly := read("", time.Unix(200, 0)).Take(effective.RBACPart, effective.Snapshot{}).Take(effective.AWSAuthPart, effective.Snapshot{})
	state, _ = state.After(doors.Read{Fresh: entriesOnly, Earlier: scanned}, managed())
	c := state.Changes[0]
	unit.Equal(t, "after, seen and as of", []int64{c.After.Unix(), c.Seen.Unix(), c.AsOf.Unix()}, []int64{100, 200, 100})
}

func TestAnUnmanagedClustersReferenceFollowsEveryRead(t *testing.T) {
	rules := managed()
	rules.Managed = false
	state := play(t, rules, "", "admin User/kim")
	state, _ = state.After(doors.Read{Fresh: read("admin User/kim", time.Unix(1e6, 0))}, managed())
	unit.Equal(t, "changes", words(state.Changes), "")
}

func TestAChangeOutlastsItselfUntilARunHasSeenIt(t *testing.T) {
	rules := managed()
	rules.TakenUp = func(drift.Key) bool { return false }
	state := play(t, rules, "", "admin User/kim", "")
	unit.Equal(t, "changes", words(state.Changes), "User/kim gone")
	unit.Equal(t, "between the reads", []int64{state.Changes[0].After.Unix(), state.Changes[0].Seen.Unix()}, []int64{3600, 7200})
}

func TestASuccessorHasItsOwnReference(t *testing.T) {
	first, second := read("", time.Unix(100, 0)), read("admin User/kim", time.Unix(200, 0))
	first.Created, second.Created = time.Unix(1, 0), time.Unix(150, 0)
	state, _ := doors.State{}.After(doors.Read{Fresh: first}, managed())
	state, versions := state.After(doors.Read{Fresh: second}, managed())
	unit.Equal(t, "changes", words(state.Changes), "")
	if end := versions[0]; len(versions) != 6 || end.Has(end.Part) || !end.At.Equal(second.Created) {
		t.Errorf("the predecessor's record does not end when the successor was created: %+v", versions)
	}
}

func TestASlowReadDoesNotUndoANewerOne(t *testing.T) {
	state := play(t, managed(), "", "admin User/kim")
	state, versions := state.After(doors.Read{Fresh: read("", time.Unix(5000, 0))}, managed())
	unit.Equal(t, "changes", words(state.Changes), "User/kim")
	unit.Equal(t, "new versions", len(versions), 0)
}
