//go:build integration

package integration

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"golang.org/x/sync/errgroup"
	authorizationv1 "k8s.io/api/authorization/v1"

	"eksdrift/internal/app"
	"eksdrift/internal/format/rbacfile"
	"eksdrift/internal/format/textfile"
	"eksdrift/internal/kube"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/effective"
	"eksdrift/internal/sim/ekssim"
	"eksdrift/internal/sim/sandbox"
)

const oracleWorlds, oracleRequests, questionsPerRequest = 25, 80, 10

// question is whether one subject may make one request, with what who-can's answer makes of that.
type question struct {
	authorizationv1.SubjectAccessReviewSpec
	subject string
	// signsIn is false for a principal that EKS refuses, about which Kubernetes is never asked.
	signsIn bool
	// ways are those of who-can's answer that apply to this very object and session.
	ways []effective.Via
}

func TestWhoCanAgreesWithARealAPIServer(t *testing.T) {
	t.Parallel()
	r, cluster := startRig(t, sandbox.Options{Scope: sandbox.NoStack})
	server := startAPIServer(t, r, cluster)
	for _, namespace := range poolNamespaces[1:] {
		server.must(t, http.MethodPost, "/api/v1/namespaces", map[string]any{"metadata": map[string]string{"name": namespace}})
	}
	readAs := func(role string) effective.Snapshot {
		fleet := r.PersonWith(role, r.Config(server.introduce(r.Session(role, "oracle")))).Fleet
		fleet.Kubernetes = app.Kubernetes{Live: true}
		live, err := fleet.Reader(prod).Entries(t.Context())
		return live.Access(prod, r.Clock.Now(), err)
	}
	cluster.PutEntry(ekssim.Entry{Principal: roles + "reader", Groups: []string{"eksdrift-readers"}}, ekssim.Entry{Principal: roles + "guest"})

	t.Run("each refusal names its fix", func(t *testing.T) {
		for role, fix := range map[string]string{"stranger": "(401); give their role an access entry", "guest": "(403); apply infra/"} {
			read := readAs(role)
			if read.RBAC != nil || !strings.Contains(read.WhyUnread(effective.RBACPart), fix) || !read.Whole(effective.EntriesPart) {
				t.Errorf("%s has read %+v, want the entries and a refusal that says %q", role, read.Reads, fix)
			}
		}
	})
	t.Run("the AWS CLI's token passes the same check", func(t *testing.T) {
		cli := awsCLI(t, r.EnvFor(server.introduce(r.Session("reader", "cli"))))
		token := strings.TrimSpace(cli.run(t, "eks", "get-token", "--cluster-name", "prod", "--query", "status.token", "--output", "text"))
		spec := cluster.Spec()
		client, err := kube.New(access.APIServer{URL: spec.APIServer, Authorities: spec.Authority}, token)
		check(t, err)
		defer client.Close()
		_, err = client.AWSAuth(t.Context())
		check(t, err)
		_, err = server.call(token, http.MethodGet, "/api/v1/namespaces/kube-system/secrets", nil)
		if !strings.Contains(fmt.Sprint(err), "403") {
			t.Errorf("the reader's roles reach Secrets: %v", err)
		}
	})

	tally := map[string]int{}
	for seed := range uint64(oracleWorlds) {
		world := installWorld(t, server, seed)
		read := readAs("reader")
		if unread := read.Unread(); len(unread) > 0 {
			t.Fatalf("world %d: %s was not read: %s", seed, unread[0], read.WhyUnread(unread[0]))
		}
		if seed < 2 {
			wantSameFromKubectl(t, server, read, []string{"yaml", "json"}[seed])
		}
		var asking errgroup.Group
		asking.SetLimit(4)
		for range oracleRequests {
			request := world.request()
			holders := read.WhoCan(request)
			for range questionsPerRequest {
				q := world.question(request, holders)
				q.countIn(tally)
				asking.Go(func() error { return q.compare(server) })
			}
		}
		if err := asking.Wait(); err != nil {
			t.Fatalf("world %d: %v", seed, err)
		}
	}
	t.Log(tally)
	// Agreement means little unless the questions reach every rule.
	least := map[string]int{
		"asked": 10_000, "allowed": 2000, "denied": 2000, "access-policy": 200, "rbac": 200, "aws-auth": 200, "mapAccounts": 10,
		"named object": 50, "chosen name": 20,
	}
	for _, policy := range poolPolicies {
		least[string(policy)] = 1
	}
	for what, n := range least {
		if tally[what] < n {
			t.Errorf("only %d questions were of the kind %q, want %d", tally[what], what, n)
		}
	}
}

// wantSameFromKubectl checks that the file of --rbac gives what a live read gives.
func wantSameFromKubectl(t *testing.T, server *apiServer, live effective.Snapshot, format string) {
	t.Helper()
	saved := server.kubectl.run(t, "get", "clusterroles,clusterrolebindings,roles,rolebindings", "-A", "-o", format)
	report, filed := &textfile.Report{File: "rbac." + format}, live
	filed.RBAC = rbacfile.Read(report, strings.NewReader(saved))
	if diff := gocmp.Diff(live.Paths(effective.All), filed.Paths(effective.All)); diff != "" || len(report.Problems()) > 0 {
		t.Errorf("kubectl's %s has the problems %v, and differs (-live +file):\n%.3000s", format, report.Problems(), diff)
	}
}

func (w *randomWorld) request() access.Request {
	if w.IntN(12) == 0 {
		return access.Request{Verb: pick(w.Rand, poolVerbs), Path: pick(w.Rand, poolPaths)}
	}
	parts := append(strings.Split(pick(w.Rand, append([]string{"*/*"}, poolResources...)), "/"), "")
	return access.Request{
		Verb: pick(w.Rand, poolVerbs), Group: parts[0], Resource: parts[1], Subresource: parts[2],
		Namespace: pick(w.Rand, append([]string{""}, poolNamespaces...)),
	}
}

// question picks a subject, a session and an object, none of which who-can was told.
func (w *randomWorld) question(r access.Request, holders []effective.Holder) question {
	q, object := question{signsIn: true}, pick(w.Rand, append([]string{""}, poolObjects...))
	if r.Path != "" {
		q.NonResourceAttributes = &authorizationv1.NonResourceAttributes{Verb: r.Verb, Path: r.Path}
	} else {
		q.ResourceAttributes = &authorizationv1.ResourceAttributes{
			Verb: r.Verb, Group: r.Group, Resource: r.Resource, Subresource: r.Subresource, Namespace: r.Namespace, Name: object,
		}
	}
	var is func(effective.Subject) bool
	switch n := w.IntN(10); n {
	case 0:
		q.subject = pick(w.Rand, append([]string{"system:masters", "system:authenticated", "system:monitoring"}, poolGroups...))
		q.User, q.Groups = "nobody", []string{q.subject}
		is = func(s effective.Subject) bool { return s.Kind == effective.Group && s.Name == q.subject }
	case 1, 2:
		q.subject = pick(w.Rand, append([]string{
			"system:kube-controller-manager", "system:serviceaccount:kube-system:deployment-controller", "system:serviceaccount:dev-a:api",
		}, poolUsers...))
		q.User = q.subject
		is = func(s effective.Subject) bool {
			return s.Kind != effective.Group && s.Kind != effective.IAM && s.Username() == q.subject
		}
	default:
		p := access.Principal(pick(w.Rand, poolPrincipals))
		q.subject = string(p)
		q.User, q.Groups, q.signsIn = w.signIn(q.subject, pick(w.Rand, poolSessions))
		// An answer lists a whole account as one subject, which stands for those that have no entry and no mapping.
		byAccount := q.signsIn && len(q.Groups) == 1 && q.User == string(p.InAWSAuth())
		is = func(s effective.Subject) bool {
			listed := access.Principal(s.Name)
			return s.Kind == effective.IAM &&
				(strings.EqualFold(string(listed.InAWSAuth()), string(p.InAWSAuth())) ||
					(byAccount && listed == effective.EveryoneIn("aws", p.Account())))
		}
	}
	for _, h := range holders {
		for _, via := range h.Via {
			fitsObject := len(via.ResourceNames) == 0 || slices.Contains(via.ResourceNames, object)
			fitsSession := !via.ChosenName || via.Username == q.User || slices.Contains(q.Groups, via.Group)
			if is(h.Subject) && (!h.Conditional || via.Conditional()) && fitsObject && fitsSession {
				q.ways = append(q.ways, via)
			}
		}
	}
	return q
}

func (q question) compare(server *apiServer) (err error) {
	allowed := false
	if q.signsIn {
		q.User = cmp.Or(q.User, "nobody")
		allowed, err = server.allows(q.SubjectAccessReviewSpec)
	}
	if err == nil && allowed != (len(q.ways) > 0) {
		return fmt.Errorf("%s, as %q in %q: Kubernetes says %t to %+v%+v, and who-can has the ways %v",
			q.subject, q.User, q.Groups, allowed, q.ResourceAttributes, q.NonResourceAttributes, q.ways)
	}
	return err
}

// countIn counts a question by its answer and, if that rests on a single way, by the rule that decides it.
func (q question) countIn(tally map[string]int) {
	if q.signsIn {
		tally["asked"]++
		tally[map[bool]string{true: "allowed", false: "denied"}[len(q.ways) > 0]]++
	}
	if len(q.ways) != 1 {
		return
	}
	via := q.ways[0]
	for what, applies := range map[string]bool{
		string(via.Door): true, string(via.Policy.Name()): via.Policy != "", "mapAccounts": via.Mapping == "mapAccounts",
		"named object": len(via.ResourceNames) > 0, "chosen name": via.ChosenName,
	} {
		if applies {
			tally[what]++
		}
	}
}
