package message

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
)

// FlagStyle says how an AWS CLI command passes usernames, groups and namespaces.
type FlagStyle int

const (
	// JSONFlags always passes the values as JSON, and always names a new entry's type.
	JSONFlags FlagStyle = iota
	// ShortFlags is easier to read and edit. It uses JSON only for values that the AWS CLI could misread.
	ShortFlags
)

// EKSCommand returns the `aws eks` subcommand that makes a step's write, and the flags that
// describe the write. The caller adds the cluster, the region and the principal. The subcommand
// is empty if the step is not a write to an entry.
func EKSCommand(step drift.Step, style FlagStyle) (subcommand string, flags []string) {
	switch step.Call {
	case access.CreateEntry:
		if style == JSONFlags || step.Entry.IsNode() {
			flags = []string{"--type", string(step.Entry.Type)}
		}
		if brief := step.Entry.Brief(); brief.Username != "" || len(brief.Groups) > 0 {
			flags = append(flags, style.identity(step.Entry)...)
		}
		return "create-access-entry", flags
	case access.UpdateEntry:
		return "update-access-entry", style.identity(step.Entry)
	case access.DeleteEntry:
		return "delete-access-entry", nil
	case access.AssociatePolicy:
		return "associate-access-policy", []string{"--policy-arn", string(step.Policy), "--access-scope", style.scope(step.Scope)}
	case access.DisassociatePolicy:
		return "disassociate-access-policy", []string{"--policy-arn", string(step.Policy)}
	case access.UpdateCluster, access.CreateCluster, access.DeleteCluster, access.AssociateProvider, access.DisassociateProvider:
	}
	return "", nil
}

// identity returns the flags for an entry's username and groups. The AWS CLI takes JSON literally.
func (style FlagStyle) identity(entry *access.Entry) (flags []string) {
	brief := entry.Brief()
	if style == JSONFlags || misread.MatchString(brief.Username) || slices.ContainsFunc(brief.Groups, misread.MatchString) {
		username, _ := json.Marshal(entry.Username) // A string always encodes.
		return []string{"--cli-input-json", fmt.Sprintf(`{"username":%s,"kubernetesGroups":%s}`, username, jsonList(entry.Groups))}
	}
	if brief.Username != "" {
		flags = append(flags, "--username", brief.Username)
	}
	if len(brief.Groups) > 0 {
		flags = append(append(flags, "--kubernetes-groups"), brief.Groups...)
	}
	return flags
}

func (style FlagStyle) scope(scope access.Scope) string {
	switch {
	case scope.Cluster:
		return "type=cluster"
	case style == JSONFlags || slices.ContainsFunc(scope.Namespaces, notANamespace.MatchString):
		return fmt.Sprintf(`{"type":"namespace","namespaces":%s}`, jsonList(scope.Namespaces))
	}
	return "type=namespace,namespaces=" + strings.Join(scope.Namespaces, ",")
}

// notANamespace matches the characters that could be syntax in the AWS CLI's shorthand, such as , and =.
var notANamespace = regexp.MustCompile(`[^\w*-]`)

// misread matches the values that the AWS CLI may not take literally: it reads a leading dash as
// a flag, a leading bracket as JSON, and file:// or http:// as content to fetch and send.
var misread = regexp.MustCompile(`^\W|://`)

func jsonList(values []string) []byte {
	encoded, _ := json.Marshal(append([]string{}, values...)) // Strings always encode.
	return encoded
}
