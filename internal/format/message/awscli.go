package message

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
)

// EKSCommand returns the `aws eks` subcommand that makes a step's write, and the flags that
// describe the write. The caller adds the cluster, the region and the principal. The subcommand
// is empty if the step is not a write to an entry.
func EKSCommand(step drift.Step) (subcommand string, flags []string) {
	switch step.Call {
	case access.CreateEntry:
		return "create-access-entry", createFlags(step.Entry)
	case access.UpdateEntry:
		// EKS resets any field that an update omits, so both are always sent.
		return "update-access-entry", identityJSON(step.Entry)
	case access.DeleteEntry:
		return "delete-access-entry", nil
	case access.AssociatePolicy:
		scope := "type=cluster"
		if !step.Scope.Cluster {
			scope = fmt.Sprintf(`{"type":"namespace","namespaces":%s}`, jsonList(step.Scope.Namespaces))
		}
		return "associate-access-policy", []string{"--policy-arn", string(step.Policy), "--access-scope", scope}
	case access.DisassociatePolicy:
		return "disassociate-access-policy", []string{"--policy-arn", string(step.Policy)}
	case access.UpdateCluster, access.CreateCluster, access.DeleteCluster:
	}
	return "", nil
}

func createFlags(entry *access.Entry) (flags []string) {
	e := entry.Brief()
	if e.Type != "" {
		flags = append(flags, "--type", string(e.Type))
	}
	if misread.MatchString(e.Username) || slices.ContainsFunc(e.Groups, misread.MatchString) {
		return append(flags, identityJSON(entry)...)
	}
	if e.Username != "" {
		flags = append(flags, "--username", e.Username)
	}
	if len(e.Groups) > 0 {
		flags = append(append(flags, "--kubernetes-groups"), e.Groups...)
	}
	return flags
}

// misread matches the values that the AWS CLI may not take literally: it reads a leading dash as
// a flag, a leading bracket as JSON, and file:// or http:// as content to fetch and send.
var misread = regexp.MustCompile(`^\W|://`)

// identityJSON passes the username and groups as JSON, which the AWS CLI takes literally.
func identityJSON(e *access.Entry) []string {
	username, _ := json.Marshal(e.Username) // A string always encodes.
	return []string{"--cli-input-json", fmt.Sprintf(`{"username":%s,"kubernetesGroups":%s}`, username, jsonList(e.Groups))}
}

func jsonList(values []string) []byte {
	encoded, _ := json.Marshal(append([]string{}, values...)) // Strings always encode.
	return encoded
}
