package access_test

import (
	"slices"
	"strings"
	"testing"
	"unicode"

	"eksdrift/internal/model/access"
)

// fuzzName checks that whatever a parser accepts is printable ASCII, is accepted again
// unchanged, and is sound by the parser's own rule.
func fuzzName[T ~string](f *testing.F, parse func(string) (T, error), sound func(T) bool, seeds ...string) {
	for _, seed := range append(seeds, "", "arn:", "${var.name}") {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		name, err := parse(text)
		if err != nil {
			return
		}
		again, err := parse(string(name))
		unprintable := strings.ContainsFunc(string(name), func(r rune) bool { return r <= ' ' || r >= unicode.MaxASCII })
		if err != nil || again != name || unprintable || !sound(name) {
			t.Fatalf("%q was accepted as %q, and that as %q, %v", text, name, again, err)
		}
	})
}

func FuzzParsePrincipal(f *testing.F) {
	fuzzName(f, access.ParsePrincipal, func(p access.Principal) bool { return p.Name() != "" && p.SameName(p.WithoutPath()) },
		"arn:aws:iam::111122223333:role/teams/web-dev", "arn:aws-cn:iam::111122223333:root", "arn:aws:sts::111122223333:assumed-role/dev/oncall")
}

func FuzzParsePrincipalPattern(f *testing.F) {
	fuzzName(f, access.ParsePrincipalPattern, func(p access.Pattern) bool { return p.Match(strings.ReplaceAll(string(p), "*", "x")) },
		"arn:aws:iam::111122223333:role/teleport-*", "arn:*:iam::*:user/*", "arn:aws:iam::111122223333:role/ci")
}

func FuzzParseClusterARN(f *testing.F) {
	fuzzName(f, access.ParseClusterARN, func(c access.ClusterARN) bool {
		rebuilt, err := access.NewClusterARN(c.Account(), c.Region(), c.Name())
		return err == nil && rebuilt == c
	}, "arn:aws:eks:eu-west-1:111122223333:cluster/prod", "arn:aws-us-gov:eks:us-gov-west-1:111122223333:cluster/a_b",
		"arn:aws:eks:eu-west-1:111122223333:cluster/a/b")
}

func FuzzParsePolicy(f *testing.F) {
	parse := func(s string) (access.Policy, error) { return access.ParsePolicy(s, "aws") }
	fuzzName(f, parse, func(p access.Policy) bool { return p.Name().In("aws") == p },
		"AmazonEKSViewPolicy", "arn:aws:eks::aws:cluster-access-policy/AmazonEKSEditPolicy", "arn:aws:iam::aws:policy/AdministratorAccess")
}

func FuzzParseAccount(f *testing.F) {
	fuzzName(f, access.ParseAccount, func(a access.Account) bool { return len(a) == 12 && strings.Trim(string(a), "0123456789") == "" },
		"011122223333")
}

func FuzzParseRegion(f *testing.F) {
	fuzzName(f, access.ParseRegion, func(r access.Region) bool {
		cluster, err := access.NewClusterARN("111122223333", r, "prod")
		return err == nil && cluster.Region() == r
	}, "eu-west-1", "cn-north-1", "eusc-de-east-1")
}

func FuzzParseAuthMode(f *testing.F) {
	fuzzName(f, access.ParseAuthMode, func(m access.AuthMode) bool { return slices.Contains(access.AuthModes(), m) }, "API", "config_map")
}

func FuzzParseEntryType(f *testing.F) {
	fuzzName(f, access.ParseEntryType, func(t access.EntryType) bool { return slices.Contains(access.EntryTypes(), t) }, "STANDARD",
		"ec2_linux")
}
