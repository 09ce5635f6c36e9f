package report

import (
	"slices"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/watch/oidc"
)

// Plane is a cluster's control plane at its last whole read.
type Plane struct {
	access.Configuration
	Providers []Text
	// ProvidersRead tells no providers from providers that were not checked.
	ProvidersRead bool
}

func (r Reading) plane() *Plane {
	live := r.Seen.Cluster.Configuration
	if !live.Endpoint.Public && !live.Endpoint.Private {
		return nil // Every cluster has one of them, so this read is from before control planes were watched.
	}
	p := &Plane{Configuration: live}
	for _, survey := range access.Filter(r.Seen.Surveys, func(s drift.Survey) bool { return s.Kind == oidc.Name }) {
		p.ProvidersRead = survey.Read
		for _, thing := range access.Filter(survey.Things, func(t drift.Thing) bool { return t.Value != "" }) {
			p.Providers = append(p.Providers, Text(thing.Name+": "+thing.Text))
		}
	}
	return p
}

// Open reports whether the endpoint admits the whole internet.
func (p Plane) Open() bool { return p.Endpoint.Blocks.Covers(access.Internet()) }

// Audited reports whether the audit log is on.
func (p Plane) Audited() bool { return slices.Contains(p.Logging, access.AuditLog) }

// Logs lists the logs that are on.
func (p Plane) Logs() Text { return Text(access.Join(p.Logging)) }
