package access_test

import (
	"strings"
	"testing"

	"eksdrift/internal/model/access"
)

const (
	iam                    = "arn:aws:iam::111122223333:"
	role access.Principal  = iam + "role/team/dev"
	prod access.ClusterARN = "arn:aws:eks:eu-west-1:111122223333:cluster/prod"
	view access.Policy     = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy"
)

// wantParse checks inputs against part of the error each must give; "" is for none.
func wantParse[T ~string](t *testing.T, parse func(string) (T, error), cases map[string]string) {
	t.Helper()
	for input, want := range cases {
		got, err := parse(input)
		if want == "" && (err != nil || string(got) != input) {
			t.Errorf("%q gave %q, %v; want it accepted", input, got, err)
		}
		if want != "" && (err == nil || got != "" || !strings.Contains(err.Error(), want)) {
			t.Errorf("%q gave %q, %v; want an error with %q", input, got, err, want)
		}
	}
}

func TestParsePrincipal(t *testing.T) {
	const notOne = "is not the ARN of an IAM role or user"
	wantParse(t, access.ParsePrincipal, map[string]string{
		iam + "role/a":         "",
		iam + "user/a+b=c,d@e": "",
		iam + "role/a:b/c/d":   "",
		iam + "root":           "",

		"arn:aws-us-gov:iam::012345678901:role/a": "",

		"":                                      notOne,
		iam + "role/":                           notOne,
		iam + "role/a/":                         notOne,
		iam + "role/a\n":                        notOne,
		iam + "role/*":                          notOne,
		iam + "group/a":                         notOne,
		iam + "instance-profile/a":              notOne,
		iam + "role/" + strings.Repeat("a", 65): notOne,

		"arn:aws:iam:eu-west-1:111122223333:role/a":  notOne,
		"arn:aws:iam::12345678901:role/a":            "leading zeros included",
		"arn:aws:sts::111122223333:assumed-role/a/b": "name the role behind it, " + iam + "role/a,",
		"arn:aws:iam::${ACCOUNT}:role/a":             "placeholder",
		"arn:aws:iam::<account>:role/a":              "placeholder",
		iam + "role/{{ .Values.role }}":              "placeholder",
		"ADMIN_ROLE_ARN":                             "placeholder",
	})
}

func TestParseClusterARN(t *testing.T) {
	wantParse(t, access.ParseClusterARN, map[string]string{
		string(prod): "",
		"arn:aws-cn:eks:cn-north-1:111122223333:cluster/a_B-1":   "",
		"arn:aws-eusc:eks:eusc-de-east-1:111122223333:cluster/a": "",
		"prod": "is not the ARN of an EKS cluster",
		"arn:aws:ecs:eu-west-1:111122223333:cluster/a":     "is not the ARN of an EKS cluster",
		"arn:aws:eks:europe:111122223333:cluster/a":        "is not an AWS region",
		"arn:aws:eks:eu-west-1:1111:cluster/a":             "is not an AWS account id",
		"arn:aws:eks:eu-west-1:111122223333:cluster/-a":    "is not a cluster name",
		"arn:aws:eks:eu-west-1:111122223333:cluster/$NAME": "placeholder",
		"arn:aws:eks:us-gov-west-1:111122223333:cluster/a": "begin the ARN with arn:aws-us-gov:",
	})
}

func TestParseEnumerations(t *testing.T) {
	wantParse(t, access.ParseEntryType,
		map[string]string{"STANDARD": "", "HYBRID_LINUX": "", "ec2_linux": "write STANDARD", "": "not an entry type"})
	wantParse(t, access.ParseAuthMode, map[string]string{"API": "", "CONFIG_MAP": "", "api": "write API"})
}

func TestParsePrincipalPattern(t *testing.T) {
	const never = "cannot match"
	wantParse(t, access.ParsePrincipalPattern, map[string]string{
		iam + "role/a": "", iam + "role/a-*": "", iam + "*": "",
		"arn:*:iam::*:role/ci": "", "arn:aws:iam::*:root": "", "arn:aws:iam::1111*:user/*": "",

		"*": never, "role/a-*": never, iam + "roles/*": never, iam + "role/a *": never,
		"arn:aws:iam::1111:role/*": never, "arn:aws:iam:111122223333:role/*": never, "arn:aws:sts::111122223333:assumed-role/a/*": never,

		"arn:aws:iam::${ID}:role/*": "placeholder",
		iam + "group/a":             "is not the ARN",
	})
}

func TestParsePolicy(t *testing.T) {
	wantParse(t, func(s string) (access.Policy, error) { return access.ParsePolicy(s, "aws") }, map[string]string{
		string(view): "",
		"":           "is not an EKS access policy",
		"a/b":        "is not an EKS access policy",
		"${POLICY}":  "placeholder",

		"arn:aws:iam::aws:policy/AmazonEKSClusterPolicy":                "is an IAM policy",
		"arn:aws-cn:eks::aws:cluster-access-policy/AmazonEKSViewPolicy": "not in the cluster's partition",
	})
	if got, _ := access.ParsePolicy("AmazonEKSViewPolicy", "aws-cn"); got != "arn:aws-cn:eks::aws:cluster-access-policy/AmazonEKSViewPolicy" {
		t.Errorf("a name in China became %s", got)
	}
}

func TestClusterARNTakesItsRegionsPartition(t *testing.T) {
	for region, want := range map[access.Region]access.Partition{
		"eu-west-1": "aws", "cn-northwest-1": "aws-cn", "us-gov-east-1": "aws-us-gov", "us-iso-east-1": "aws-iso",
		"us-isob-east-1": "aws-iso-b", "eu-isoe-west-1": "aws-iso-e", "us-isof-south-1": "aws-iso-f",
	} {
		c, err := access.NewClusterARN("012345678901", region, "prod")
		if err != nil || c.Partition() != want || c.Region() != region || c.Account() != "012345678901" || c.Name() != "prod" {
			t.Errorf("%s gave %s, %v", region, c, err)
		}
	}
}

func TestSameName(t *testing.T) {
	for other, want := range map[access.Principal]bool{
		iam + "role/dev": true, iam + "role/x/y/DEV": true, iam + "user/team/dev": false, iam + "role/team": false,
		iam + "root": false, "arn:aws:iam::444455556666:role/team/dev": false,
	} {
		if got := role.SameName(other); got != want {
			t.Errorf("SameName(%s) = %t", other, got)
		}
	}
}

func TestPatternsMatch(t *testing.T) {
	for pattern, want := range map[access.Pattern]bool{
		iam + "role/team/dev": true, iam + "role/dev": true, iam + "role/d*": true, iam + "role/*/dev": true, "arn:*:iam::*:*dev*": true,
		iam + "role/de": false, iam + "role/dev*dev": false, iam + "role/*team": false, iam + "user/*": false, iam + "role/d.v": false,
	} {
		if got := (access.Patterns{pattern}).Match(role); got != want {
			t.Errorf("%s matches: %t", pattern, got)
		}
	}
}

func TestAudience(t *testing.T) {
	for name, want := range map[access.PolicyName]access.Audience{
		"AmazonEKSEditPolicy": access.ForPeople, access.AutoNodePolicy: access.ForServices,
		"AmazonSagemakerHyperpodClusterPolicy": access.ForServices,
		"AmazonEKSClusterInsightsPolicy":       access.ForServiceLinkedRoles, "AmazonEKSNewPolicy": access.ForUnknown,
	} {
		if got := name.In("aws").Audience(); got != want {
			t.Errorf("%s is for %d, want %d", name, got, want)
		}
	}
}

func TestAuthModesGoOneWay(t *testing.T) {
	forth, back := access.AuthConfigMap.StepsTo(access.AuthAPI), access.AuthAPI.StepsTo(access.AuthAPIAndConfigMap)
	if forth != 2 || back != -1 {
		t.Errorf("got %d and %d steps, want 2 and -1", forth, back)
	}
}

func TestActor(t *testing.T) {
	for name, c := range map[string]struct {
		actor access.Actor
		tool  string
		aws   bool
	}{
		"a person is not AWS":              {access.Actor{Principal: role}, "", false},
		"a user agent only names the tool": {access.Actor{Principal: role, UserAgent: "Terraform/1.15 eks.amazonaws.com"}, "Terraform", false},
		"CloudFormation acts for a person": {access.Actor{Principal: role, Service: "cloudformation.amazonaws.com"}, "CloudFormation", false},
		"EKS acts for itself":              {access.Actor{Service: "eks-nodegroup.amazonaws.com"}, "", true},
		"a service-linked role is AWS":     {access.Actor{Principal: iam + "role/aws-service-role/eks.amazonaws.com/x"}, "", true},
	} {
		t.Run(name, func(t *testing.T) {
			if tool, _ := c.actor.Tool(); tool != c.tool || c.actor.IsAWS() != c.aws {
				t.Errorf("got %q and %t", tool, c.actor.IsAWS())
			}
		})
	}
}

func TestCanMean(t *testing.T) {
	const iam = "arn:aws:iam::111122223333:role"
	set := access.PermissionSet("OnCall").Role("aws")
	for _, c := range []struct {
		named, actual access.Principal
		want          bool
	}{
		{iam + "/team/dev", iam + "/DEV", true},
		{"arn:aws:iam::{account}:role/dev", iam + "/dev", true},
		{"arn:aws:iam::444455556666:role/dev", iam + "/dev", false},
		{set, iam + access.SSOPath + "AWSReservedSSO_OnCall_0123456789abcdef", true},
		{set, iam + access.SSOPath + "AWSReservedSSO_Other_0123456789abcdef", false},
		{set, iam + "/OnCall", false},
	} {
		if got := c.named.CanMean(c.actual); got != c.want {
			t.Errorf("%s can mean %s: %t", c.named, c.actual, got)
		}
	}
}
