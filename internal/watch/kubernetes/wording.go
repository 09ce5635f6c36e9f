package kubernetes

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/effective"
	"eksdrift/internal/model/plain"
)

// logSlack is added to the end of a search of the audit log, since a read has the time at which it began.
const logSlack = 5 * time.Minute

func (kind) Show(t *thing) string {
	var ways []string
	for _, via := range t.Via {
		ways = append(ways, via.String())
	}
	text := cmp.Or(strings.Join(ways, "; "), "neither a mapping nor an entry admits its nodes")
	if len(t.Members) > 0 {
		text += "; open to " + access.Join(t.Members)
	}
	return text
}

func (k kind) finding(t thing) drift.Finding {
	f := drift.Finding{Key: t.Key(), Severity: drift.Critical, Setting: &drift.Setting{
		Summary: summary(t), Desired: "no powerful access", Live: k.Show(&t), Hint: k.hint(t), Principals: t.Members,
	}}
	switch {
	case t.LostNodes:
		f.Setting.Desired = "a mapping to the group " + effective.Nodes
	case len(t.Had) > 0:
		f.Setting.Desired = "no more than to " + t.Had.String()
	}
	if t.Reserved {
		f.Severity = drift.Warning
	}
	if t.Subject.Kind == effective.IAM {
		f.Setting.Principals = []access.Principal{access.Principal(t.Subject.Name)}
	}
	if !t.Gone {
		f.Setting.Remedies = k.edits(t)
	}
	if t.Logged && t.AsOf.IsZero() {
		f.Setting.Remedies = append(f.Setting.Remedies, k.logSearch(t))
	}
	return f
}

func summary(t thing) string {
	who, door := t.Subject.Words(), "RBAC"
	if p := access.Principal(t.Subject.Name); t.Subject.Kind == effective.IAM {
		who, door = p.Name(), "aws-auth"
		if p == effective.EveryoneIn(p.Partition(), p.Account()) {
			who = "everyone in account " + string(p.Account())
		}
	}
	text := fmt.Sprintf("%s can now %s, through %s", who, t.Powers.String(), door)
	switch {
	case len(t.Powers) == 0:
		text = fmt.Sprintf("the node role %s has lost its aws-auth mapping", who)
	case t.LostNodes:
		text += ", and is no longer mapped as a node role"
	}
	if t.Gone {
		text += " (a later read no longer shows that)"
	}
	return text
}

func (k kind) logGroup() string { return "/aws/eks/" + k.cluster.Name() + "/cluster" }

func (k kind) hint(t thing) string {
	if !t.AsOf.IsZero() {
		return fmt.Sprintf("This follows from a change of the entries or the orders, which `eksdrift history` shows, and from Kubernetes "+
			"as it was read at %s. `eksdrift scan` reads it again.", t.AsOf.UTC().Format(time.RFC3339))
	}
	text := fmt.Sprintf("The actor is unknown, since CloudTrail has no calls to Kubernetes. The edit lies between %s and %s",
		t.After.UTC().Format(time.RFC3339), t.Seen.UTC().Format(time.RFC3339))
	if t.Logged {
		text += ", and the audit log in " + k.logGroup() + " names its author."
	} else {
		text += ". The audit log in " + k.logGroup() + " would name its author, but is off."
	}
	if t.Subject.Kind == effective.IAM && len(t.Powers) > 0 {
		text += " Deleting a principal's access entry also revives its mapping; `eksdrift history` shows that."
	}
	return text
}

// edits returns the commands that open what has changed. `aws eks update-kubeconfig` names a context after its cluster's ARN.
func (k kind) edits(t thing) (remedies []drift.Remedy) {
	edit := func(purpose, object string, namespaces ...string) {
		command := []string{"kubectl", "--context", string(k.cluster), "edit", object}
		if len(namespaces) > 0 {
			command = append(command, "--namespace", namespaces[0])
		}
		remedies = append(remedies, drift.Remedy{Purpose: purpose, Command: plain.Command(command...)})
	}
	if t.Subject.Kind == effective.IAM {
		edit("To correct the mapping", "configmap/aws-auth", access.SystemNamespace)
		return remedies
	}
	for _, via := range t.Via {
		if kind, name, isBinding := strings.Cut(via.Binding, "/"); isBinding {
			edit("To take the subject out of the binding", strings.ToLower(kind)+"/"+name, via.Scope.Namespaces...)
		}
	}
	return slices.Compact(remedies)
}

func (k kind) logSearch(t thing) drift.Remedy {
	about := `$.objectRef.apiGroup = "rbac.authorization.k8s.io"`
	if t.Subject.Kind == effective.IAM {
		about = `$.objectRef.name = "aws-auth"`
	}
	milliseconds := func(at time.Time) string { return strconv.FormatInt(at.UnixMilli(), 10) }
	return drift.Remedy{Purpose: "To see who did it, in account " + string(k.cluster.Account()), Command: plain.Command(
		"aws", "logs", "filter-log-events", "--log-group-name", k.logGroup(), "--log-stream-name-prefix", "kube-apiserver-audit",
		"--start-time", milliseconds(t.After), "--end-time", milliseconds(t.Seen.Add(logSlack)), "--region", string(k.cluster.Region()),
		"--filter-pattern", `{ `+about+` && ($.verb = "create" || $.verb = "update" || $.verb = "patch" || $.verb = "delete") }`,
	)}
}
