package awsauth_test

import (
	"testing"

	"eksdrift/internal/format/importer/awsauth"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/effective"
	"eksdrift/internal/sim/unit"
)

func TestALiveConfigMapIsUnderstoodAsTheAuthenticatorDoes(t *testing.T) {
	kim := effective.Mapping{Row: "mapUsers[0]", ARN: "kim"}
	admin := effective.Mapping{Row: "mapRoles[0]", ARN: "web", Groups: []string{"system:masters"}}
	for name, c := range map[string]struct {
		data   map[string]string
		want   []effective.Mapping
		faults int
	}{
		"no ConfigMap":             {nil, nil, 0},
		"roles come last":          {map[string]string{"mapRoles": "- {rolearn: web, groups: [system:masters]}", "mapUsers": "- userarn: kim"}, []effective.Mapping{kim, admin}, 0},
		"odd keys hide nothing":    {map[string]string{"mapRoles": "- {RoleARN: x, RoleARN: web, note: 1, GROUPS: [system:masters]}"}, []effective.Mapping{admin}, 0},
		"JSON":                     {map[string]string{"mapRoles": `[{"rolearn": "web", "groups": ["system:masters"]}]`}, []effective.Mapping{admin}, 0},
		"a faulty field hides one": {map[string]string{"mapRoles": "- {rolearn: web, username: [1], groups: [system:masters]}"}, []effective.Mapping{admin}, 1},
		"a faulty list hides one":  {map[string]string{"mapRoles": "- a: [", "mapUsers": "- userarn: kim"}, []effective.Mapping{kim}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			auth := awsauth.OfData(c.data)
			unit.Equal(t, "mappings", auth.Mappings, c.want)
			unit.Equal(t, "faults", len(auth.Faults), c.faults)
			unit.Equal(t, "after a round trip", awsauth.OfEffective(auth).Effective().Mappings, c.want)
		})
	}
	accounts := awsauth.OfData(map[string]string{"mapAccounts": "- 012345670123\n- '111122223333'"}).Accounts
	unit.Equal(t, "accounts", accounts, []access.Account{"012345670123", "111122223333"})
}
