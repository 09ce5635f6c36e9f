package access

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode"
)

// ControlPlane is what is declared of a cluster's control plane. What is left out is nil, and is not compared.
type ControlPlane struct {
	Endpoint EndpointSpec `json:"endpoint,omitzero"`
	// Logging holds, sorted, the types that must be on. Others may be on too.
	Logging            []LogType `json:"logging,omitzero"`
	DeletionProtection *bool     `json:"deletionProtection,omitempty"`
	// Providers holds, sorted by name, the only OIDC providers that the cluster may have. Empty but not nil means none.
	Providers []Provider `json:"oidcProviders,omitzero"`
}

// IsZero reports whether nothing is declared.
func (c ControlPlane) IsZero() bool {
	return c.Endpoint.IsZero() && c.Logging == nil && c.DeletionProtection == nil && c.Providers == nil
}

// Configuration is the part of a live control plane that comes with the cluster's description.
type Configuration struct {
	Endpoint Endpoint `json:"endpoint"`
	// Logging holds, sorted, the types that are on.
	Logging            []LogType `json:"logging,omitempty"`
	DeletionProtection bool      `json:"deletionProtection,omitempty"`
}

// Declared returns the declaration of a live control plane. providers is nil if they were not read.
func (c Configuration) Declared(providers []Provider) ControlPlane {
	plane := ControlPlane{Endpoint: c.Endpoint.Spec(), Logging: append([]LogType{}, c.Logging...), DeletionProtection: &c.DeletionProtection}
	if providers != nil {
		plane.Providers = NewProviders(providers...)
	}
	return plane
}

// LogType is one of the control plane's logs.
type LogType string

// The logs that say who got in, and what they did.
const (
	AuditLog         LogType = "audit"
	AuthenticatorLog LogType = "authenticator"
)

// LogTypes lists the control plane's logs.
func LogTypes() []LogType {
	return []LogType{"api", AuditLog, AuthenticatorLog, "controllerManager", "scheduler"}
}

// ParseLogType checks the name of a log.
func ParseLogType(s string) (LogType, error) {
	fix := "write one of " + Join(LogTypes())
	for _, known := range LogTypes() {
		if s == string(known) {
			return known, nil
		}
		if strings.EqualFold(strings.NewReplacer("-", "", "_", "").Replace(s), string(known)) {
			fix = "write " + string(known)
		}
	}
	return "", Invalid(fix, "%q is not a log type", s)
}

// ProviderName names an OIDC provider within its cluster.
type ProviderName string

// MaxProviders is how many OIDC providers EKS takes for a cluster.
const MaxProviders = 10

// TooManyProviders returns the error for a number above MaxProviders.
func TooManyProviders(n int) error {
	return Invalid("remove some", "there are %d OIDC providers, and EKS takes at most %d", n, MaxProviders)
}

// ParseProviderName checks the name of an OIDC provider.
func ParseProviderName(s string) (ProviderName, error) {
	return ProviderName(s), checkProviderText("name", s)
}

// ParseClientID checks the client id of an OIDC provider.
func ParseClientID(s string) (string, error) { return s, checkProviderText("client id", s) }

// checkProviderText refuses only what cannot be meant, since EKS documents no form for a name or a client id.
func checkProviderText(what, s string) error {
	switch {
	case s == "":
		return Invalid("fill it in", "the provider's %s is empty", what)
	case s != strings.TrimSpace(s), strings.ContainsFunc(s, invisible):
		return Invalid("type it again", "the provider's %s %q has a space at one end, or a character that cannot be seen", what, s)
	}
	return CheckPlaceholder(s)
}

func invisible(r rune) bool { return !unicode.IsPrint(r) }

// Provider is an OIDC identity provider, whose users a cluster admits.
type Provider struct {
	Name      ProviderName `json:"name"`
	IssuerURL string       `json:"issuerUrl"`
	ClientID  string       `json:"clientId"`
	// Claims are read, so that a provider can be put back as it was. They are not declared.
	Claims Claims `json:"claims,omitzero"`
}

// Claims say how a provider's tokens become Kubernetes users and groups.
type Claims struct {
	UsernameClaim  string            `json:"usernameClaim,omitempty"`
	UsernamePrefix string            `json:"usernamePrefix,omitempty"`
	GroupsClaim    string            `json:"groupsClaim,omitempty"`
	GroupsPrefix   string            `json:"groupsPrefix,omitempty"`
	RequiredClaims map[string]string `json:"requiredClaims,omitempty"`
}

// IsZero reports whether every claim is left to its default.
func (c Claims) IsZero() bool {
	return c.UsernameClaim+c.UsernamePrefix+c.GroupsClaim+c.GroupsPrefix == "" && len(c.RequiredClaims) == 0
}

func (c Claims) String() string {
	text, _ := json.Marshal(c) // Strings always encode.
	return "claims " + string(text)
}

// NewProviders returns providers as they are declared: sorted by name, without their claims, and never nil.
func NewProviders(providers ...Provider) []Provider {
	declared := make([]Provider, len(providers))
	for i, p := range providers {
		declared[i] = Provider{Name: p.Name, IssuerURL: p.IssuerURL, ClientID: p.ClientID}
	}
	slices.SortFunc(declared, func(a, b Provider) int { return cmp.Compare(a.Name, b.Name) })
	return declared
}

// Same reports whether both have one name, issuer and client.
func (p Provider) Same(other Provider) bool {
	return p.Name == other.Name && p.IssuerURL == other.IssuerURL && p.ClientID == other.ClientID
}

// SameClaims reports whether both turn the same tokens into the same users and groups. EKS may fill in the defaults on a read.
func (p Provider) SameClaims(other Provider) bool {
	spelt := func(p Provider) string {
		c, prefix := p.Claims, p.IssuerURL+"#"
		if c.UsernameClaim == "email" {
			prefix = "-"
		}
		c.UsernameClaim, c.UsernamePrefix = cmp.Or(c.UsernameClaim, "sub"), cmp.Or(c.UsernamePrefix, prefix)
		return c.String()
	}
	return spelt(p) == spelt(other)
}

func (p Provider) String() string {
	return fmt.Sprintf("%s (issuer %s, client %s)", p.Name, p.IssuerURL, p.ClientID)
}

// ParseIssuer checks the URL of an OIDC issuer.
func ParseIssuer(s string) (string, error) {
	if err := CheckPlaceholder(s); err != nil {
		return "", err
	}
	switch issuer, err := url.Parse(s); {
	case err != nil, !strings.HasPrefix(s, "https://"), issuer.Hostname() == "",
		strings.ContainsRune(s, ' '), strings.ContainsFunc(s, invisible):
		return "", Invalid("write the issuer as its tokens' iss claim has it, such as https://id.example.com", "%q is not an https URL", s)
	case issuer.User != nil, strings.ContainsAny(s, "?#"):
		return "", Invalid("leave those out", "the issuer %q has a user, a query or a fragment", s)
	case strings.Contains(s, "/.well-known/"):
		base, _, _ := strings.Cut(s, "/.well-known/")
		return "", Invalid("write "+base, "%q is an issuer's discovery document", s)
	}
	return s, nil
}
