package importer

import (
	"errors"
	"net/netip"

	"eksdrift/internal/model/access"
)

// ParseBlock is access.ParseBlock for another tool's file, which may have bits set beyond the prefix length.
func ParseBlock(s string) (netip.Prefix, error) {
	if block, err := netip.ParsePrefix(s); err == nil {
		s = block.Masked().String()
	}
	return access.ParseBlock(s)
}

// ProviderRow is an OIDC provider as a file has it, unchecked.
type ProviderRow struct {
	Place Place
	access.Provider
}

// Fault notes an error in the control plane. None can be skipped, since what is left would declare something else.
func (l *Log) Fault(at Place, err error) {
	reason := access.AsInvalid(err)
	l.Error(at.Line, at.Name+": "+reason.Cause, reason.Fix)
}

// Providers checks a cluster's OIDC providers as those of a desired-state file are checked, and returns their declaration.
func (l *Log) Providers(rows []ProviderRow) []access.Provider {
	providers := make([]access.Provider, len(rows))
	for i, row := range rows {
		if i == access.MaxProviders {
			l.Fault(row.Place, access.TooManyProviders(len(rows)))
			break
		}
		providers[i] = row.Provider
		_, badName := access.ParseProviderName(string(row.Name))
		_, badIssuer := access.ParseIssuer(row.IssuerURL)
		_, badClient := access.ParseClientID(row.ClientID)
		if err := errors.Join(badName, badIssuer, badClient); err != nil {
			l.Fault(row.Place, err)
			continue
		}
		for _, earlier := range rows[:i] {
			if earlier.Name == row.Name || earlier.IssuerURL == row.IssuerURL {
				l.Fault(row.Place, access.Invalid("keep one of them", "%s has the same name or issuer, and EKS takes each once", earlier.Place.Name))
			}
		}
	}
	return access.NewProviders(providers...)
}
