package storm

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"eksdrift/internal/decide/alert"
	"eksdrift/internal/decide/guard"
	"eksdrift/internal/decide/ledger"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
)

// Finding is one update of a finding, as a cluster's message tells it.
type Finding struct {
	drift.Key
	Cluster  access.ClusterARN `json:"cluster"`
	ID       alert.ID          `json:"id"`
	Status   alert.Status      `json:"status"`
	Severity drift.Severity    `json:"severity"`
	Closes   drift.Severity    `json:"closes,omitempty"`
	Cause    drift.Cause       `json:"cause"`
	Guard    guard.Name        `json:"guard,omitempty"`
	Summary  string            `json:"summary"`
	Reason   string            `json:"reason"`
	Desired  *access.Entry     `json:"desired,omitempty"`
	Before   *access.Entry     `json:"before,omitempty"`
	After    *access.Entry     `json:"after,omitempty"`
	Setting  *drift.Setting    `json:"setting,omitempty"`
	// First is set on an open finding that no earlier message has reported.
	First bool `json:"-"`
}

// Unreported lists the findings that some updates open, and that the ledger from before those updates had not reported.
func Unreported(before ledger.Ledger, updates []alert.Update) (first []alert.ID) {
	reported := map[alert.ID]bool{}
	for _, f := range before.Findings() {
		reported[f.ID] = f.Told != nil
	}
	if outage := before.Outage; outage != nil {
		reported[outage.ID] = outage.Told
	}
	for _, w := range before.Watches {
		if w.Gap != nil {
			reported[w.Gap.ID] = w.Gap.Told
		}
	}
	for _, u := range updates {
		if u.Status == alert.Open && !reported[u.ID] {
			first = append(first, u.ID)
		}
	}
	return first
}

// Origin is a fingerprint of who is behind a finding: the actor, whoever pushed or gave the order, or else the guard.
type Origin string

// Subject is what an origin's findings are about. An origin and a subject together are a cause.
type Subject struct {
	// Kind is empty where findings of all kinds are one cause.
	Kind drift.Kind `json:"kind,omitempty"`
	// Name is a thing's name, or the part of a principal that is the same in every account.
	Name string `json:"name,omitempty"`
}

// Origin returns who is behind the finding.
func (f Finding) Origin() Origin {
	who := string(f.Guard)
	switch {
	case f.ofIdentityCenter():
		return Origin(access.Fingerprint("IAM Identity Center"))
	case f.Cause.Change != nil:
		actor := f.Cause.Change.Actor
		who = identity(cmp.Or(actor.ARN, string(actor.Principal), actor.Service, string(f.Cause.Change.ID)))
	case f.Cause.By != "":
		who = identity(f.Cause.By)
	}
	return Origin(access.Fingerprint(string(f.Cause.Kind), who))
}

// Subject returns what the finding is about.
func (f Finding) Subject() Subject {
	name := cmp.Or(f.Name, ssoSuffix.ReplaceAllString(f.Principal.Name(), "$1"))
	if f.Kind == drift.AWSAuthAccess {
		name = ssoSuffix.ReplaceAllString(access.Principal(f.Name).Name(), "$1")
	}
	if f.ofIdentityCenter() {
		return Subject{Name: name}
	}
	if f.isNotice() || f.Kind == drift.ExtraAssociation {
		// One call makes any of these kinds, by whether the cluster declares the principal and by what a read happens to show.
		return Subject{Kind: drift.UndeclaredEntry, Name: name}
	}
	return Subject{Kind: f.Kind, Name: name}
}

// isNotice reports whether the finding is a page about undeclared powerful access that no comparison shows.
func (f Finding) isNotice() bool {
	return f.Kind == alert.KindTransient || f.Kind == alert.KindUnjudged
}

// ofIdentityCenter reports whether the finding is about a permission set's role, and no call or order explains it. When
// Identity Center makes such a role anew, the old entry and the new one make findings of several kinds, which meet several
// guards and may name whoever last pushed to each cluster. All of those are one cause.
func (f Finding) ofIdentityCenter() bool {
	_, isSet := f.Principal.PermissionSet()
	return isSet && f.Cause.Change == nil && f.Cause.Kind != drift.OrderCause
}

var (
	// ssoSuffix is the end of a permission set's role name, which differs between accounts.
	ssoSuffix = regexp.MustCompile(`^(AWSReservedSSO_.+)_[0-9a-f]{16}$`)
	// timedSession is a session that an SDK has named after the time, and that so tells nobody apart.
	timedSession = regexp.MustCompile(`^(aws-go-sdk|botocore-session)-\d+$`)
)

// identity names a caller. One person or pipeline enters many accounts, so a session is known by
// its role's name and its own. Two people who share a role stay apart.
func identity(arn string) string {
	role, isSession := access.SessionRole(arn)
	if !isSession {
		return arn
	}
	session := arn[strings.LastIndexByte(arn, '/')+1:]
	return ssoSuffix.ReplaceAllString(role.Name(), "$1") + "/" + timedSession.ReplaceAllString(session, "$1")
}

// ends reports whether the update only ends a finding that was reported as open.
func (f Finding) ends() bool { return f.Closes != "" || f.Status == alert.Resolved }

// Urgency is what a message asks of on-call.
type Urgency struct {
	Severity drift.Severity `json:"severity"`
	// Open is set if a person is needed.
	Open bool `json:"open,omitempty"`
	// Powerful is set if the principal has, or had, powerful access that is not declared.
	Powerful bool `json:"powerful,omitempty"`
}

func (f Finding) urgency() Urgency {
	undeclared := func(e *access.Entry) bool {
		return slices.ContainsFunc(e.PolicyList(), func(p access.Policy) bool {
			return p.Powerful(e.Scope(p)) && !p.Powerful(f.Desired.Scope(p))
		})
	}
	powerful := f.isNotice() || undeclared(f.Before) || undeclared(f.After)
	return Urgency{Severity: f.Severity, Open: f.Status == alert.Open, Powerful: powerful}
}

// covers reports whether someone who was told of one urgency would learn nothing worse from another.
func (u Urgency) covers(other Urgency) bool {
	return u.Severity.Compare(other.Severity) >= 0 && (u.Open || !other.Open) && (u.Powerful || !other.Powerful)
}
