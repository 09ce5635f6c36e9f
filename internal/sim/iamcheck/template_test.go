package iamcheck_test

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"eksdrift"
	"eksdrift/internal/aws/awserr"
	"eksdrift/internal/model/access"
	"eksdrift/internal/sim/ekssim"
	"eksdrift/internal/sim/gateway"
	"eksdrift/internal/sim/rig"
	"eksdrift/internal/sim/sandbox"
)

// exercise takes the stack down every path that needs a permission of its own. It belongs in a
// synctest bubble: on a slow machine, storing its largest finding could outlast a real timeout.
func exercise(t *testing.T, r *rig.Rig, account string) {
	t.Helper()
	ctx := t.Context()
	c, file := seedIn(r, account)
	console := r.Console(access.ClusterARN(c.ARN()))
	ok(t, r.Push(ctx, file))
	ok(t, r.Advance(ctx, 2*time.Minute))

	driftEveryWay(t, r, c)
	ok(t, console.SetAuthMode(ctx, access.AuthAPI))
	ok(t, r.Advance(ctx, 5*time.Minute))

	// The last admin loses its role, which a listing of IAM cannot show; then every admin is sought.
	r.IAM.Delete(string(roleIn(account, "platform-admin")))
	ok(t, console.Delete(ctx, roleIn(account, "platform-admin")))
	ok(t, r.Advance(ctx, 70*time.Minute))

	// A finding too large for one item, whose alert is left for schedule to send.
	r.Gateway.SetHook(func(call *gateway.Call, _ func() error) error {
		if call.Service == "sns" && call.Caller.Function == "reconcile" {
			return gateway.Throttled(call)
		}
		return nil
	})
	ok(t, r.Push(ctx, strings.Replace(file, "mode: enforce", "mode: alert", 1)))
	ok(t, r.Advance(ctx, time.Minute))
	ok(t, console.Update(ctx, roleIn(account, "team-3"), "", incompressibleGroups()...))
	ok(t, r.Settle(ctx))
	ok(t, console.Update(ctx, roleIn(account, "team-3"), ""))
	ok(t, r.Advance(ctx, 5*time.Minute))
	r.Gateway.SetHook(nil)

	// An event waits in the inbox while SQS is down, and another among the dead letters while the table is down.
	for service, lasts := range map[string]time.Duration{"sqs": time.Minute, "dynamodb": 40 * time.Minute} {
		r.Gateway.SetHook(func(call *gateway.Call, _ func() error) error {
			if call.Service == service && call.Caller.Function != "" {
				return gateway.ServerError(call)
			}
			return nil
		})
		ok(t, console.Update(ctx, roleIn(account, "team-3"), "", service))
		_ = r.Advance(ctx, lasts) // The functions fail meanwhile.
		r.Gateway.SetHook(nil)
		ok(t, r.Advance(ctx, 10*time.Minute))
	}

	// A deletion that only the audit notices, and that DescribeCluster reports vaguely.
	r.EKS.SetQuirks(ekssim.Quirks{NoClusterIsClientError: true})
	r.EKS.RemoveCluster(c.ARN())
	ok(t, r.Advance(ctx, 70*time.Minute))

	// An audit that was still on its way drops the cluster by itself.
	_, err := r.Invoke(ctx, "audit", fmt.Appendf(nil, `{"Records":[{"body":%q}]}`, `{"version":1,"cluster":"`+c.ARN()+`"}`))
	ok(t, err)
}

func incompressibleGroups() []string {
	groups := make([]string, 10_000)
	for i := range groups {
		groups[i] = fmt.Sprintf("%x", sha256.Sum256([]byte(strconv.Itoa(i))))[:63]
	}
	return groups
}

func TestTheRolesGrantExactlyWhatTheFunctionsUse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, atMode("enforce"))
		exercise(t, r, r.Account)
		for _, denial := range r.Policies.Denials() {
			t.Errorf("template.yaml lacks a permission: %v", denial)
		}
		for _, grant := range r.Policies.Unused() {
			t.Errorf("%s, statement %s: %s on %s was never used; remove it, or exercise it here",
				gateway.LastSegment(grant.Principal), grant.Sid, grant.Action, grant.Resource)
		}
	})
}

func TestAMisspeltActionIsBothDeniedAndUnused(t *testing.T) {
	options := atMode("enforce")
	options.Template = strings.Replace(eksdrift.Template(), "eks:UpdateAccessEntry", "eks:UpdateAccessEntries", 1)
	r := start(t, options)
	c, file := seed(r)
	ok(t, r.Push(t.Context(), file))
	ok(t, r.Advance(t.Context(), 2*time.Minute))
	driftEveryWay(t, r, c)
	ok(t, r.Settle(t.Context()))
	if denials := r.Policies.Denials(); len(denials) == 0 || denials[0].Action != "eks:UpdateAccessEntry" {
		t.Errorf("got the denials %v, want one of eks:UpdateAccessEntry", denials)
	}
	if unused := fmt.Sprint(r.Policies.Unused()); !strings.Contains(unused, "eks:UpdateAccessEntries") {
		t.Errorf("got the unused grants %s, want the misspelt one among them", unused)
	}
}

func TestAStackDoesNotDeployWithoutWhatLambdaItselfNeeds(t *testing.T) {
	for _, action := range []string{"sqs:ReceiveMessage", "logs:PutLogEvents", "sts:AssumeRole"} {
		_, err := rig.New(t.Context(), sandbox.Options{InMemory: true, Template: strings.ReplaceAll(eksdrift.Template(), action, action+"s")})
		if err == nil || !strings.Contains(err.Error(), "not authorized to perform: "+action) {
			t.Errorf("without %s: got %v", action, err)
		}
	}
}

// allowedWrites tries each EKS write with a role's credentials, and names those that IAM let through.
func allowedWrites(t *testing.T, r *rig.Rig, roleName string) []string {
	t.Helper()
	return allowedWritesIn(t, r, r.Account, roleName)
}

func allowedWritesIn(t *testing.T, r *rig.Rig, account, roleName string) []string {
	t.Helper()
	c, _ := seedIn(r, account)
	ctx, as := t.Context(), r.Editor(access.ClusterARN(c.ARN()), gateway.Caller{ARN: string(roleIn(account, roleName)), Session: "test"})
	var allowed []string
	for write, err := range map[string]error{
		"associate":       as.Associate(ctx, roleIn(account, "team-0"), "AmazonEKSEditPolicy"),
		"create":          as.Create(ctx, access.Entry{Principal: roleIn(account, "contractor")}),
		"delete":          as.Delete(ctx, roleIn(account, "team-1")),
		"disassociate":    as.Disassociate(ctx, roleIn(account, "team-2"), "AmazonEKSViewPolicy"),
		"update":          as.Update(ctx, roleIn(account, "team-3"), "", "extra"),
		"change mode":     as.SetAuthMode(ctx, access.AuthAPI),
		"delete cluster":  as.DeleteCluster(ctx),
		"change endpoint": as.SetEndpoint(ctx, access.EndpointSpec{Private: new(true)}),
		"change logs":     as.SetLogging(ctx, true, access.AuditLog),
		"protect":         as.SetDeletionProtection(ctx, true),
		"add provider":    as.AssociateProvider(ctx, access.Provider{Name: "other", IssuerURL: "https://id.example.net", ClientID: "eks"}),
		"remove provider": as.DisassociateProvider(ctx, "corp"),
	} {
		if !awserr.Denied(err) {
			ok(t, err)
			allowed = append(allowed, write)
		}
	}
	slices.Sort(allowed)
	return allowed
}

func TestMaxModeDecidesWhichWritesIAMAllows(t *testing.T) {
	for mode, want := range map[string][]string{
		"alert":   nil,
		"repair":  {"associate", "create", "update"},
		"enforce": {"associate", "create", "delete", "disassociate", "update"},
	} {
		t.Run(mode, func(t *testing.T) {
			r := start(t, atMode(mode))
			for _, function := range []string{"Intake", "Schedule", "Audit"} {
				if got := allowedWrites(t, r, "eksdrift-"+function+"Role"); got != nil {
					t.Errorf("%s may %q", function, got)
				}
			}
			if diff := cmp.Diff(want, allowedWrites(t, r, "eksdrift-ReconcileRole")); diff != "" {
				t.Errorf("reconcile's writes, -want +got:\n%s", diff)
			}
		})
	}
}

func TestOnlyAllowedPoliciesCanBeAssociated(t *testing.T) {
	const prefix = "arn:aws:eks::aws:cluster-access-policy/"
	options := atMode("enforce")
	options.Parameters["AllowedPolicyArns"] = prefix + "AmazonEKSViewPolicy," + prefix + "AmazonEKSEditPolicy"
	r := start(t, options)
	c, _ := seed(r)
	as := r.Editor(access.ClusterARN(c.ARN()), r.Session("eksdrift-ReconcileRole", "test"))
	ok(t, as.Associate(t.Context(), role(r, "team-0"), "AmazonEKSEditPolicy"))
	if err := as.Associate(t.Context(), role(r, "team-0"), access.ClusterAdminPolicy); !awserr.Denied(err) {
		t.Errorf("associating the admin policy: got %v, want a denial", err)
	}
}

func TestANodeEntryNeedsPassRoleToEC2(t *testing.T) {
	options := atMode("repair")
	options.Template = strings.Replace(eksdrift.Template(), "PassedToService: ec2.", "PassedToService: eks.", 1)
	r := start(t, options)
	c, _ := seed(r)
	as := r.Editor(access.ClusterARN(c.ARN()), r.Session("eksdrift-ReconcileRole", "test"))
	for _, kind := range []access.EntryType{"EC2_LINUX", "EC2_WINDOWS"} {
		if err := as.Create(t.Context(), access.Entry{Principal: role(r, "contractor"), Type: kind}); !awserr.Denied(err) {
			t.Errorf("%s: got %v, want a denial", kind, err)
		}
	}
	ok(t, as.Create(t.Context(), access.Entry{Principal: role(r, "contractor"), Type: "FARGATE_LINUX"}))
}
