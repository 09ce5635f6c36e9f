package explain

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"eksdrift/internal/model/access"
)

// Denial is an error of AWS's own, which no cluster has had a part in.
type Denial struct {
	// Caller, Action and Resource are empty if the error does not name them.
	Caller, Action, Resource string
	// Reason is how IAM came to deny the call, such as "with an explicit deny in a service control policy".
	Reason string
}

var (
	deniedByIAM    = regexp.MustCompile(`not authorized to (?:perform|access)|\bAccessDenied(Exception)?\b`)
	deniedCaller   = regexp.MustCompile(`(?:User|Principal):? "?(arn:[^\s"]+)`)
	deniedAction   = regexp.MustCompile(`to perform:? "?([\w-]+:\w+)`)
	deniedCall     = regexp.MustCompile(`when calling the (\w+) operation|operation error \w+: (\w+)`)
	deniedResource = regexp.MustCompile(`on resource:? "?([^\s"]*[^\s".,])`)
	deniedReason   = regexp.MustCompile(`MultiFactorAuthentication|with an explicit deny[\w -]*|because no [\w -]+ allows`)
)

// parseDenial returns the denial in an error, or nil.
func parseDenial(message string) *Denial {
	message = unwrapped(message)
	if !deniedByIAM.MatchString(message) || !strings.Contains(message, " ") {
		return nil
	}
	group := func(form *regexp.Regexp) string { return cmp.Or(append(form.FindStringSubmatch(message), "")[1:]...) }
	return &Denial{
		Caller: group(deniedCaller), Action: cmp.Or(group(deniedAction), group(deniedCall)), Resource: group(deniedResource),
		Reason: strings.TrimSpace(deniedReason.FindString(message)),
	}
}

// Explain says who has to allow the call. The cluster is empty if it is known only by its name.
func (d Denial) Explain(cluster access.ClusterARN) Explanation {
	action := cmp.Or(d.Action, "the call")
	a := Answer{Cause: IAMDenied, Summary: "IAM refused " + action, Fix: &Fix{}}
	if name, err := access.ParseName(d.Caller); err == nil {
		a.Principal = name.Principal
	}
	if d.Resource != "" {
		a.Summary += " on " + d.Resource
	}
	a.Summary += ", so Kubernetes was never asked, and no access entry can help"
	switch {
	case d.Reason == "MultiFactorAuthentication":
		a.Fix.Advice = "Check the profile's mfa_serial, and give a code that has not been used."
	case strings.HasPrefix(d.Reason, "with"):
		a.Fix.Advice = fmt.Sprintf("IAM refused it %s, which no allow overrides. Have whoever keeps that policy exempt the caller.", d.Reason)
	case strings.Contains(action, "AssumeRole"):
		a.Fix.Advice = fmt.Sprintf("Name the caller in the role's trust policy, and allow %s on the role in the caller's own policy. "+
			"If the kubeconfig has --role-arn and the caller is that role already, remove the flag.", action)
	case d.Reason != "":
		a.Fix.Advice = fmt.Sprintf("IAM refused it %s the action. Allow %s there.", d.Reason, action)
	default:
		a.Fix.Advice = fmt.Sprintf("Unless the error gives another reason, allow %s in an IAM policy of the caller.", action)
	}
	return Explanation{Cluster: cluster, Identity: d.Caller, Answers: []Answer{a}, Unseen: []string{}}
}
