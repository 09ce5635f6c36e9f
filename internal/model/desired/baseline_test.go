package desired_test

import (
	"strings"
	"testing"

	"eksdrift/internal/format/statefile"
)

func TestBaselineFile(t *testing.T) {
	const head = "apiVersion: eksdrift/v1\ncluster: \"arn:aws:eks:*:*:cluster/prod-*\"\n"
	t.Run("is written back as it was read", func(t *testing.T) {
		const file = head + `source: fleet
settings:
  trustedWriters: ["arn:aws:iam::{account}:role/terraform"]
entries:
  - ssoPermissionSet: On_Call
    breakGlass: true
    groups: [oncall]
  - principal: "arn:aws:iam::{account}:role/node"
    type: EC2_LINUX
`
		documents, problems := statefile.Parse("fleet.yaml", strings.NewReader(file))
		var out strings.Builder
		if err := statefile.Render(&out, documents...); err != nil || len(problems) > 0 || out.String() != file {
			t.Errorf("got %v, %v:\n%s", problems, err, &out)
		}
	})
	for name, c := range map[string]struct{ file, want string }{
		"a node role of one account for the clusters of all": {
			head + "entries: [{principal: 'arn:aws:iam::111122223333:role/node', type: EC2_LINUX}]", "{account}",
		},
		"both a principal and a permission set": {
			head + "entries: [{principal: 'arn:aws:iam::111122223333:role/a', ssoPermissionSet: A}]", "keep one",
		},
		"a role's name for a permission set": {head + "entries: [{ssoPermissionSet: AWSReservedSSO_A_01}]",
			"not the name of a permission set"},
		"a wildcard in a principal": {head + "entries: [{principal: 'arn:aws:iam::{account}:role/dev-*'}]",
			"not the ARN"},
		"a pattern over partitions": {"apiVersion: eksdrift/v1\ncluster: 'arn:*:eks:*:*:cluster/*'\nentries: []",
			"partition"},
	} {
		t.Run("refuses "+name, func(t *testing.T) {
			_, problems := statefile.Parse("fleet.yaml", strings.NewReader(c.file))
			if !problems.Failed() || !strings.Contains(problems.Err().Error(), c.want) {
				t.Errorf("got %v, want an error with %q", problems, c.want)
			}
		})
	}
}
