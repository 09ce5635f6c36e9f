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
	both, onlyAdmin := []effective.Mapping{kim, admin}, []effective.Mapping{admin}
	type data = map[string]string
	for name, c := range map[string]struct {
		data   data
		want   []effective.Mapping
		faults int
	}{
		"no ConfigMap":             {nil, nil, 0},
		"roles come last":          {data{"mapRoles": "- {rolearn: web, groups: [system:masters]}", "mapUsers": "- userarn: kim"}, both, 0},
		"odd keys hide nothing":    {data{"mapRoles": "- {RoleARN: x, RoleARN: web, note: 1, GROUPS: [system:masters]}"}, onlyAdmin, 0},
		"JSON":                     {data{"mapRoles": `[{"rolearn": "web", "groups": ["system:masters"]}]`}, onlyAdmin, 0},
		"a faulty field hides one": {data{"mapRoles": "- {rolearn: web, username: [1], groups: [system:masters]}"}, onlyAdmin, 1},
		"a faulty list hides one":  {data{"mapRoles": "- a: [", "mapUsers": "- userarn: kim"}, []effective.Mapping{kim}, 1},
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
