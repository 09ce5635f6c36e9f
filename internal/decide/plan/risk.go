package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"eksdrift/internal/decide/doors"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/desired"
)

// Risk is a part of a push that gives powerful access, or lets more of that pass.
type Risk struct {
	Cluster   access.ClusterARN `json:"cluster"`
	Principal access.Principal  `json:"principal,omitempty"`
	Summary   string            `json:"summary"`
}

// FollowsFrom reports whether the risk is what a baseline's risk comes to on one cluster.
func (r Risk) FollowsFrom(baseline Risk) bool {
	return baseline.Principal.CanMean(r.Principal) &&
		strings.ReplaceAll(baseline.Summary, string(access.AnyAccount), string(r.Cluster.Account())) == r.Summary
}

// RisksOf returns the risks of a change of desired state. Groups and usernames are judged by what is stored of RBAC.
func RisksOf(change desired.Change, rbac doors.State) (risks []Risk) {
	add := func(p access.Principal, format string, args ...any) {
		risks = append(risks, Risk{Cluster: change.Next.Cluster, Principal: p, Summary: fmt.Sprintf(format, args...)})
	}
	before, after := change.Before.Settings, change.After.Settings
	for _, pattern := range after.TrustedWriters.Beyond(before.TrustedWriters) {
		add("", "trustedWriters gains %s", pattern)
	}
	for _, pattern := range after.Ignore.Beyond(before.Ignore) {
		add("", "ignore gains %s", pattern)
	}
	for _, c := range change.Entries {
		for _, policy := range c.NewlyPowerful() {
			add(c.Principal, "gains %s (%s)", policy.Name(), c.After.Scope(policy))
		}
		for _, subject := range rbac.Empowering(c.After, c.Before) {
			add(c.Principal, "gains %s, to which RBAC gives powerful access", subject.Words())
		}
	}
	return risks
}

// CaveatsOf says what RisksOf could not judge of a change, and which of its entries an order keeps from taking effect.
func CaveatsOf(change desired.Change, rbac doors.State, controls control.Controls) (caveats []string) {
	var subjects []string
	for _, c := range access.Filter(change.Entries, func(c desired.EntryChange) bool { return c.After != nil }) {
		before, after := cmp.Or(c.Before.Brief(), &access.Entry{}), c.After.Brief()
		subjects = append(subjects, access.Filter(after.Groups, func(g string) bool { return !slices.Contains(before.Groups, g) })...)
		if after.Username != before.Username && after.Username != "" {
			subjects = append(subjects, after.Username)
		}
		if controls.Revokes(c.Principal) {
			caveats = append(caveats, fmt.Sprintf("%s is revoked, so it gets no access until that is lifted", c.Principal))
		}
	}
	if len(subjects) > 0 && rbac.Holders == nil {
		caveats = append(caveats, fmt.Sprintf("no read of RBAC is stored, so it is not known what these may do: %s", access.List(subjects)))
	}
	return caveats
}
