package explain

import (
	"fmt"
	"time"

	"eksdrift/internal/model/control"
	"eksdrift/internal/model/plain"
)

// withRevocation returns the answer of a revoked principal, which must not be advised how to get back in.
func (f Facts) withRevocation(a Answer, signsIn bool, order control.Signature) Answer {
	revoked := fmt.Sprintf("%s revoked it at %s", order.By, order.At.UTC().Format(time.RFC3339))
	if order.Reason != "" {
		revoked += " (" + order.Reason + ")"
	}
	cluster := string(f.Live.Cluster.ARN)
	a.Revoked = &order
	switch {
	case !signsIn:
		a.Cause, a.Summary = Revoked, revoked
		if a.Unsure {
			a.Summary += "; aws-auth was not read, and may still admit it"
		}
		a.Fix = &Fix{
			Advice:   "None is needed while the principal is meant to stay out. To end the revocation, first ask whoever gave it.",
			Commands: []string{plain.Command("eksdrift", "revoke", string(a.Principal), "--lift", "--cluster", cluster)},
		}
	case a.Entry != nil:
		a.Notes = append(a.Notes, revoked+", and yet it has an entry.")
		a.Fix = &Fix{
			Advice: "Take the entry away.", Commands: []string{plain.Command("eksdrift", "revoke", string(a.Principal), "--cluster", cluster)},
		}
	default:
		a.Notes = append(a.Notes, revoked+", and yet aws-auth admits it.")
		a.Fix = &Fix{
			Advice:   "Take it out of aws-auth, which eksdrift never writes.",
			Commands: []string{plain.Command("kubectl", "--context", cluster, "edit", "configmap/aws-auth", "--namespace", "kube-system")},
		}
	}
	return a
}
