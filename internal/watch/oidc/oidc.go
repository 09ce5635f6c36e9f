// Package oidc watches a cluster's OIDC identity providers. Each is a way in that no access entry shows.
package oidc

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/watch"
)

// Name is the kind's name.
const Name drift.Watched = "oidc-providers"

// Cluster is the part of EKS that the kind calls.
type Cluster interface {
	Providers(ctx context.Context) ([]access.Provider, error)
}

// New returns the kind.
func New(in plan.Input, eks Cluster) watch.AnyKind {
	return watch.Of(kind{eks: eks, cluster: in.Stored.Cluster, want: in.Desired.ControlPlane.Providers})
}

type kind struct {
	eks     Cluster
	cluster access.ClusterARN
	// want is nil if the providers are not compared.
	want []access.Provider
}

func keyOf(name access.ProviderName) drift.Key {
	return drift.Key{Kind: drift.OIDCProvider, Name: string(name)}
}

func (kind) Name() drift.Watched { return Name }
func (kind) MakesCalls() bool    { return true }
func (k kind) Declared() bool    { return k.want != nil }

func (k kind) Read(ctx context.Context, _ drift.Cluster) (map[drift.Key]*access.Provider, error) {
	live, err := k.eks.Providers(ctx)
	providers := map[drift.Key]*access.Provider{}
	for _, p := range k.want {
		providers[keyOf(p.Name)] = nil
	}
	for _, p := range live {
		providers[keyOf(p.Name)] = &p
	}
	return providers, err
}

func (kind) Show(p *access.Provider) string {
	if p == nil {
		return "no such provider"
	}
	return fmt.Sprintf("issuer %s, client %s", p.IssuerURL, p.ClientID)
}

func (kind) About(call access.Change) []drift.Key {
	switch {
	case call.Sets == nil:
	case call.Sets.Associated != nil:
		return []drift.Key{keyOf(call.Sets.Associated.Name)}
	case call.Sets.Disassociated != "":
		return []drift.Key{keyOf(call.Sets.Disassociated)}
	}
	return nil
}

func (kind) Apply(update access.Update, before, live *access.Provider) *access.Provider {
	added := update.Associated
	for _, known := range []*access.Provider{live, before} {
		// EKS may fill in the claims that a call leaves out.
		if added != nil && same(known, added) && (known.SameClaims(*added) || added.Claims.IsZero()) {
			return known
		}
	}
	return added
}

// declared returns the declaration of a provider, or nil.
func (k kind) declared(key drift.Key) *access.Provider {
	if at := slices.IndexFunc(k.want, func(p access.Provider) bool { return keyOf(p.Name) == key }); at >= 0 {
		return &k.want[at]
	}
	return nil
}

func same(a, b *access.Provider) bool { return (a == nil) == (b == nil) && (a == nil || a.Same(*b)) }

func (k kind) Compare(key drift.Key, before, live *access.Provider) *drift.Finding {
	want := k.declared(key)
	if k.want == nil || same(want, live) {
		return nil
	}
	f := k.finding(key, before, live, want)
	f.Setting.Desired = k.Show(want)
	switch {
	case live == nil:
		f.Severity, f.Setting.Summary = drift.Warning, fmt.Sprintf("the OIDC provider %s is missing", key.Name)
	case want == nil:
		f.Setting.Summary = fmt.Sprintf("the OIDC provider %s is not declared", key.Name)
	default:
		f.Setting.Summary = fmt.Sprintf("the OIDC provider %s has another issuer or client", key.Name)
	}
	return &f
}

// Weakened reports a provider that is added. EKS cannot update a provider, so one that differs from before was added too.
// Other claims can admit other users and groups, and no declaration allows them.
func (k kind) Weakened(key drift.Key, before, after *access.Provider) *drift.Weakening {
	what, overlap := "was added", drift.Whole
	switch {
	case after == nil:
		return nil
	case same(before, after) && !before.SameClaims(*after):
		what, overlap = "was replaced by one with other claims", drift.None
	case same(before, after), same(k.declared(key), after):
		return nil
	}
	f := k.finding(key, before, after, before)
	f.Setting.Summary, f.Setting.Before = fmt.Sprintf("the OIDC provider %s %s", key.Name, what), k.Show(before)
	if overlap == drift.None {
		f.Setting.Before, f.Setting.Live = before.Claims.String(), after.Claims.String()
	}
	return &drift.Weakening{Finding: f, Reason: drift.NeverWritten, Overlap: overlap}
}

// finding returns a critical finding without a summary, whose remedies turn the live provider into another.
func (k kind) finding(key drift.Key, before, live, to *access.Provider) drift.Finding {
	setting := &drift.Setting{Live: k.Show(live)}
	if before != nil {
		setting.Before = k.Show(before)
	}
	if live != nil {
		setting.Remedies = append(setting.Remedies, k.disassociate(*live))
	}
	if to != nil {
		setting.Remedies = append(setting.Remedies, k.associate(*to, before, live != nil))
	}
	return drift.Finding{Key: key, Severity: drift.Critical, Setting: setting}
}

func (k kind) disassociate(p access.Provider) drift.Remedy {
	name, _ := json.Marshal(p.Name) // A string always encodes.
	return watch.Remedy(k.cluster, "remove the provider", "The command cuts off everyone who signs in through that provider.",
		"disassociate-identity-provider-config", "--cluster-name", k.cluster.Name(),
		"--identity-provider-config", fmt.Sprintf(`{"type":"oidc","name":%s}`, name))
}

// associate adds a provider, with its claims if it is the one that was there before.
func (k kind) associate(p access.Provider, before *access.Provider, replaces bool) drift.Remedy {
	does, warning := "add the provider", "Its claims and prefixes are not declared, so add those that its users need to the command."
	if same(before, &p) {
		p, warning = *before, ""
	}
	if replaces {
		does = "add the right provider once that update has ended"
	}
	config, _ := json.Marshal(struct { // Strings always encode.
		Name     access.ProviderName `json:"identityProviderConfigName"`
		Issuer   string              `json:"issuerUrl"`
		ClientID string              `json:"clientId"`
		access.Claims
	}{p.Name, p.IssuerURL, p.ClientID, p.Claims})
	return watch.Remedy(k.cluster, does, warning,
		"associate-identity-provider-config", "--cluster-name", k.cluster.Name(), "--oidc", string(config))
}

// Providers returns the providers in a read, with their claims. It is nil if they were not read.
func Providers(live drift.Live) (providers []access.Provider) {
	for _, survey := range live.Surveys {
		if survey.Kind != Name || !survey.Read {
			continue
		}
		providers = []access.Provider{}
		for _, thing := range survey.Things {
			if p := watch.Decode[access.Provider](thing.Value); p != nil {
				providers = append(providers, *p)
			}
		}
	}
	return providers
}
