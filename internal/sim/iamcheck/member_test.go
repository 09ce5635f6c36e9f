package iamcheck_test

import (
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/members"
	"eksdrift/internal/sim/gateway"
	"eksdrift/internal/sim/iamcheck"
	"eksdrift/internal/sim/orgsim"
	"eksdrift/internal/sim/rig"
)

const member = "444455556666"

// startHub starts a stack with one member, in which the operator is trusted.
func startHub(t *testing.T, hubMode, memberMode string, byOrganization bool) *rig.Rig {
	t.Helper()
	options := atMode(hubMode)
	options.Parameters["Regions"] = "eu-west-1,us-east-1"
	if byOrganization {
		options.Parameters["OrganizationId"] = orgsim.ID
	} else {
		options.Parameters["MemberAccounts"] = member
	}
	r := start(t, options)
	r.Organization.Set("ACTIVE", r.Account, member)
	_, err := r.AddMember(member, r.Region, map[string]string{"MaxMode": memberMode, "OperatorRoleArns": r.Operator.ARN})
	ok(t, err)
	return r
}

func TestTheMemberRolesGrantExactlyWhatTheHubUses(t *testing.T) {
	for name, byOrganization := range map[string]bool{"listed": false, "in the organisation": true} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := startHub(t, "enforce", "enforce", byOrganization)
				exercise(t, r, member)
				for _, denial := range r.Policies.Denials() {
					t.Errorf("a permission is lacking: %v", denial)
				}
				for _, grant := range r.Policies.Unused() {
					forMembers := grant.Action == "sts:AssumeRole" || grant.Action == "events:DescribeRule" ||
						strings.HasPrefix(grant.Action, "organizations:")
					if forMembers || gateway.ARNField(grant.Principal, 4) == member {
						t.Errorf("%+v was never used; remove it, or exercise it here", grant)
					}
				}
			})
		})
	}
}

func TestWhoMayAssumeTheMemberRoles(t *testing.T) {
	const stack, person = members.StackSession, "cli-oncall"
	always := []string{"AuditRole read " + stack, "ReconcileRole read " + stack, "operator read " + person, "operator write " + person}
	for mode, want := range map[string][]string{"alert": always, "repair": append(slices.Clone(always), "ReconcileRole write "+stack)} {
		t.Run("with the hub at "+mode, func(t *testing.T) {
			r := startHub(t, mode, "enforce", false)
			holder(t, r, "operator")
			var got []string
			for _, who := range []string{
				"eksdrift-IntakeRole", "eksdrift-ScheduleRole", "eksdrift-AuditRole", "eksdrift-ReconcileRole", "operator", "developer",
			} {
				// Only the write role minds the session's name.
				own := map[bool]string{true: stack, false: person}[strings.HasPrefix(who, "eksdrift-")]
				for _, try := range [][2]string{{"read", own}, {"write", stack}, {"write", person}} {
					request := iamcheck.Request{
						Action: "sts:AssumeRole", Resource: string(roleIn(member, "eksdrift-"+try[0])),
						Context: iamcheck.Context{iamcheck.SessionName: {try[1]}},
					}
					if r.Policies.Check(r.RoleARN(who), request) == nil {
						got = append(got, strings.TrimPrefix(who, "eksdrift-")+" "+try[0]+" "+try[1])
					}
				}
			}
			if !slices.Equal(access.Set(got), access.Set(want)) {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}

func TestAMembersMaxModeDecidesWhichWritesIAMAllows(t *testing.T) {
	for mode, want := range map[string][]string{
		"repair":  {"associate", "create", "update"},
		"enforce": {"associate", "create", "delete", "disassociate", "update"},
	} {
		r := startHub(t, "enforce", mode, false)
		if got := allowedWritesIn(t, r, member, "eksdrift-read"); got != nil {
			t.Errorf("at %s the read role may %q", mode, got)
		}
		if got := allowedWritesIn(t, r, member, "eksdrift-write"); !slices.Equal(got, want) {
			t.Errorf("at %s the write role may %q, want %q", mode, got, want)
		}
	}
	if _, exists := startHub(t, "enforce", "alert", false).IAM.Lookup(string(roleIn(member, "eksdrift-write"))); exists {
		t.Error("at alert there is a write role")
	}
}
