package access_test

import (
	"strings"
	"testing"

	"eksdrift/internal/model/access"
	"eksdrift/internal/sim/unit"
)

func TestANameMeansOnePrincipalOrOnePermissionSet(t *testing.T) {
	const (
		here, there = "arn:aws:iam::111122223333:", "arn:aws:iam::444455556666:"
		sso         = "role/aws-reserved/sso.amazonaws.com/AWSReservedSSO_"
	)
	known := []access.Principal{
		here + "role/teams/web", here + "role/web", here + "role/deploy", there + "role/deploy", here + "role/kim", here + "user/kim",
		here + sso + "Dev_0000000000000000", there + sso + "Dev_1111111111111111",
		here + sso + "Ops_0000000000000000", here + sso + "Ops_1111111111111111",
		access.PermissionSet("Dev").Role("aws"),
	}
	for text, want := range map[string][]access.Principal{
		"WEB": {here + "role/teams/web"},
		"arn:aws:sts::111122223333:assumed-role/web/ci": {here + "role/teams/web"},
		"user/kim": {here + "user/kim"},
		"Dev":      {here + sso + "Dev_0000000000000000", there + sso + "Dev_1111111111111111"},
		"nobody":   nil,
	} {
		name, err := access.ParseName(text)
		found, amongErr := name.Among(known)
		if err != nil || amongErr != nil {
			t.Fatal(text, err, amongErr)
		}
		unit.Equal(t, text, found, want)
	}
	for _, text := range []string{"deploy", "kim", "Ops"} {
		if _, err := (access.Name{Text: text}).Among(known); err == nil {
			t.Errorf("%s is not refused", text)
		}
	}
	for _, text := range []string{"", "two words", "$ROLE", "arn:aws:iam::1:role/short", "group/admins"} {
		if _, err := access.ParseName(text); err == nil {
			t.Errorf("%q is taken for a name", text)
		}
	}
}

func TestPathsAndNamesEndAtIAMsLimits(t *testing.T) {
	for _, c := range []struct {
		path, name int
		valid      bool
	}{{512, 64, true}, {513, 64, false}, {512, 65, false}} {
		resource := "role/" + strings.Repeat("p", c.path-2) + "/" + strings.Repeat("n", c.name)
		_, arnErr := access.ParsePrincipal("arn:aws:iam::111122223333:" + resource)
		_, nameErr := access.ParseName(resource)
		if (arnErr == nil) != c.valid || (nameErr == nil) != c.valid {
			t.Errorf("%+v: got %v and %v", c, arnErr, nameErr)
		}
	}
}
