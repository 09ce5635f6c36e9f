package hcl_test

import (
	"strings"
	"testing"

	"eksdrift/internal/format/hcl"
	"eksdrift/internal/model/access"
)

func TestProviderKeepsItsClaimsAndIsInert(t *testing.T) {
	got := hcl.Provider("arn:aws:eks:eu-west-1:111122223333:cluster/1st", access.Provider{
		Name: "a\"\n${b}", IssuerURL: "https://id.example.com", ClientID: "eks",
		Claims: access.Claims{GroupsClaim: "groups", RequiredClaims: map[string]string{"hd": "example.com", "${k}": "v"}},
	})
	for _, want := range []string{
		`"_1st_a____b__`, `= "a\"\n$${b}"`, `groups_claim                  = "groups"`,
		"required_claims = {\n      \"$${k}\" = \"v\"\n      \"hd\"    = \"example.com\"\n    }", `id = "1st:a\"\n$${b}"`,
	} {
		if !strings.Contains(got, want) {
			t.Errorf("%s is not in:\n%s", want, got)
		}
	}
}
