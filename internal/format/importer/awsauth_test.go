package importer_test

import (
	"strings"
	"testing"

	"eksdrift/internal/format/importer/awsauth"
)

// mapRoles returns a ConfigMap whose rows begin on line 5.
func mapRoles(rows ...string) string {
	return "kind: ConfigMap\nmetadata: {name: aws-auth}\ndata:\n  mapRoles: |\n    - " + strings.Join(rows, "\n    - ") + "\n"
}

func mapping(name, username, groups string) string {
	return `{rolearn: "` + role + name + `", username: "` + username + `", groups: [` + groups + `]}`
}

func TestAWSAuth(t *testing.T) {
	const ec2, session = "system:node:{{EC2PrivateDNSName}}", "system:node:{{SessionName}}"
	const user = "arn:aws:iam::111122223333:user/"
	web, justWeb := mapping("web", "web", "dev"), list("eu-west-1/prod", "role/web: username web; groups dev")
	scenarios := map[string]scenario{
		"node mappings become node types": {
			file: mapRoles(mapping("a", ec2, "system:nodes"), mapping("b", ec2, "system:nodes, eks:kube-proxy-windows"),
				mapping("c", session, "system:nodes, system:node-proxier"), mapping("d", session, "system:bootstrappers, system:nodes"),
				mapping("e", ec2, "system:nodes, system:node-proxier")),
			want: list("eu-west-1/prod", "role/a: type EC2_LINUX", "role/b: type EC2_WINDOWS", "role/c: type FARGATE_LINUX",
				"role/d: type HYBRID_LINUX", "role/e: type EC2_LINUX")},
		"a node with more access is refused":  {file: mapRoles(mapping("a", ec2, "system:nodes, system:masters")), says: list("further groups")},
		"a node without its group is refused": {file: mapRoles(mapping("a", ec2, "dev")), says: list("not the group system:nodes")},
		"IAM restores path and case": {file: mapRoles(mapping("WEB", "web", "dev")), iam: account{role + "team/web"},
			want: list("eu-west-1/prod", "role/team/web: username web; groups dev")},
		"a spelling with the path lends only its path": {file: mapRoles(web, mapping("team/web", "web", "system:masters")),
			want: list("eu-west-1/prod",
				"role/team/web: username web; groups dev"), says: list(`mapRoles\[1\]: left out, since it gives nothing today`)},
		"only the last mapping counts": {file: mapRoles(mapping("WEB", "other", "system:masters"), web), iam: account{role + "web"},
			want: justWeb, says: list(`mapRoles\[0\]: left out, since mapRoles\[1\]`)},
		"mapRoles comes before mapUsers": {file: mapRoles(web) + "  mapUsers: |\n    - {userarn: '" + role + "web', groups: [system:masters]}\n",
			want: justWeb, says: list(`mapUsers\[0\]: left out, since mapRoles\[0\]`)},
		"skipping the last mapping revives no other": {file: mapRoles(web, mapping("a", "", "system:masters"),
			mapping("a", "{{AccessKeyID}}", "")), skip: true,
			want: justWeb, says: list(`skipped mapRoles\[2\]`)},
		"a role with its path gives nothing": {file: mapRoles(web, mapping("team/ops", "", "system:masters")),
			want: justWeb, says: list("write " + role + "ops if it should")},
		"a user needs its path": {
			file: "data:\n  mapUsers: |\n    - {userarn: '" + user + "ann', groups: [a]}\n    - {userarn: '" + user + "staff/bob', groups: [b]}\n",
			iam:  account{user + "staff/ann", user + "staff/bob"},
			want: list("eu-west-1/prod", "user/staff/bob: groups b"), says: list("write " + user + "staff/ann if it should")},
		"offline, paths are warned of":        {file: mapRoles(web), want: justWeb, says: list("path of role/web is not restored")},
		"offline, an SSO role needs its path": {file: mapRoles(mapping("AWSReservedSSO_Dev_1", "", "dev")), says: list("lacks its path")},
		"a role that IAM lacks is invalid": {file: mapRoles(web, mapping("gone", "", "")), iam: account{role + "web"},
			says: list(":6: .*IAM has no")},
		"a role that IAM lacks can be skipped": {file: mapRoles(web, mapping("gone", "", "")), iam: account{role + "web"}, skip: true,
			want: justWeb, says: list(`skipped mapRoles\[1\]`)},
		"another account's role is not looked up": {file: strings.ReplaceAll(mapRoles(web), "111122223333", "444455556666"), iam: account{},
			want: justWeb, says: list("another account")},
		"a service-linked role is named": {file: mapRoles(web, mapping("AWSServiceRoleForBatch", "aws-batch", "")), want: justWeb,
			says: list("service-linked")},
		"the account template has one value": {file: mapRoles(mapping("web", "{{AccountID}}:{{SessionName}}", "system:authenticated")),
			want: list("eu-west-1/prod", "role/web: username 111122223333:{{SessionName}}")},
		"other templates are refused":    {file: mapRoles(mapping("web", "{{AccessKeyID}}", "")), says: list("template")},
		"a session name needs its colon": {file: mapRoles(mapping("web", "{{SessionName}}", "")), says: list("needs a colon")},
		"a misspelt key is refused":      {file: strings.Replace(mapRoles(web), "groups", "group", 1), says: list(`did you mean "groups"`)},
		"a misspelt list is refused": {file: strings.Replace(mapRoles(web), "mapRoles", "mapRole", 1), skip: true,
			says: list(`did you mean "mapRoles"`)},
		"an empty row is refused":       {file: mapRoles(web, ""), says: list("empty")},
		"skipping every row is refused": {file: mapRoles("{username: a}"), skip: true, says: list("nobody has access")},
		"a file cut short is refused":   {file: "kind: ConfigMap\ndata:\n", says: list("no `data`")},
		"a file cut between rows is refused": {file: "apiVersion: v1\ndata:\n  mapRoles: |\n    - " + web + "\n", skip: true,
			says: list("no `kind`.*cut short")},
		"a list cut short is refused":  {file: "kind: ConfigMap\ndata:\n  mapRoles: |\n", says: list("no list")},
		"an empty list maps nobody":    {file: "kind: ConfigMap\ndata:\n  mapRoles: \"[]\"\n", want: list("eu-west-1/prod")},
		"a list that is a variable":    {file: "kind: ConfigMap\ndata:\n  mapRoles: ${ROLES}\n", says: list("placeholder")},
		"an empty file is refused":     {says: list("empty")},
		"another ConfigMap is refused": {file: "kind: ConfigMap\nmetadata: {name: coredns}\ndata: {}\n", says: list("kubectl")},
		"a kind that differs is named": {file: strings.Replace(mapRoles(web), "ConfigMap", "configmap", 1),
			says: list(`:1: the kind is "configmap"`)},
		"a name that differs is named": {file: strings.Replace(mapRoles(web), "aws-auth", "aws_auth", 1),
			says: list(`:2: the name is "aws_auth"`)},
		"a typographic dash is named": {file: mapRoles("rolearn: " + role + "web\n      groups:\n        – dev"),
			says: list(":7: .*typographic dash")},
		"other objects are passed over": {file: "kind: Secret\ndata: {a: hunter2}\n---\n" + mapRoles(web) + "  mapUsers:\n", want: justWeb},
		"two of it are refused":         {file: mapRoles(web) + "---\n" + mapRoles(web), says: list("already on line 1")},
		"a List in JSON": {want: justWeb,
			file: `{"kind": "List", "items": [{"kind": "ConfigMap", "data": {"mapRoles": "- rolearn: ` +
				role + `web\n  username: web\n  groups: [dev]\n"}}]}`},
		"a username that swallowed a group": {file: mapRoles("rolearn: " + role + "web\n      username: web\n        - dev"),
			want: list("eu-west-1/prod", "role/web: username web - dev"), says: list(`:6: warning: mapRoles\[0\]: "web - dev" is read as one name`)},
		"groups parted by a comma": {file: mapRoles(mapping("web", "", `"dev,system:masters"`)),
			want: list("eu-west-1/prod", "role/web: groups dev,system:masters"), says: list(`:5: warning: .*is read as one name`)},
		"an account keeps its zero": {file: mapRoles(web) + "  mapAccounts: |\n    - 012345678901\n", want: justWeb,
			says: list("account 012345678901")},
	}
	for name, s := range scenarios {
		s.cluster = prod
		scenarios[name] = s
	}
	check(t, awsauth.Import, scenarios)
}
