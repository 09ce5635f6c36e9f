package drift

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"eksdrift/internal/model/access"
)

// Kind is a kind of finding.
type Kind string

// The kinds of finding.
const (
	MissingEntry       Kind = "missing-entry"
	MissingAssociation Kind = "missing-association"
	ExtraAssociation   Kind = "extra-association"
	ScopeChanged       Kind = "scope-changed"
	IdentityChanged    Kind = "identity-changed"
	TypeChanged        Kind = "type-changed"
	UndeclaredEntry    Kind = "undeclared-entry"
	AuthenticationMode Kind = "authentication-mode"
	PrincipalGone      Kind = "principal-gone"
	PrincipalRecreated Kind = "principal-recreated"
	NoAdmin            Kind = "no-admin"
	EndpointAccess     Kind = "endpoint-access"
	Logging            Kind = "logging"
	DeletionProtection Kind = "deletion-protection"
	OIDCProvider       Kind = "oidc-provider"
	AWSAuthAccess      Kind = "aws-auth-access"
	RBACAccess         Kind = "rbac-access"
)

// Kinds lists the kinds of finding.
func Kinds() []Kind {
	return []Kind{
		MissingEntry, MissingAssociation, ExtraAssociation, ScopeChanged, IdentityChanged, TypeChanged,
		UndeclaredEntry, AuthenticationMode, PrincipalGone, PrincipalRecreated, NoAdmin,
		EndpointAccess, Logging, DeletionProtection, OIDCProvider, AWSAuthAccess, RBACAccess,
	}
}

// PlaneKinds lists the kinds of finding about the section `controlPlane`.
func PlaneKinds() []Kind { return []Kind{EndpointAccess, Logging, DeletionProtection, OIDCProvider} }

// InKubernetes reports whether findings of the kind are about aws-auth or RBAC.
func (k Kind) InKubernetes() bool { return k == AWSAuthAccess || k == RBACAccess }

// FromIAM reports whether findings of the kind rest on what IAM says.
func (k Kind) FromIAM() bool { return k == PrincipalGone || k == PrincipalRecreated }

// Severity says how urgently a person should look.
type Severity string

// The severities.
const (
	Info     Severity = "info"
	Warning  Severity = "warning"
	Critical Severity = "critical"
)

// Compare orders severities from Info to Critical.
func (s Severity) Compare(other Severity) int {
	order := []Severity{Info, Warning, Critical}
	return cmp.Compare(slices.Index(order, s), slices.Index(order, other))
}

// Key tells one of a cluster's findings from the others.
type Key struct {
	Kind      Kind             `json:"kind"`
	Principal access.Principal `json:"principal,omitempty"`
	Policy    access.Policy    `json:"policy,omitempty"`
	// Name tells apart the things of a kind that has several, such as OIDC providers.
	Name string `json:"name,omitempty"`
}

// Compare orders keys by principal, kind, policy and name.
func (k Key) Compare(other Key) int {
	return cmp.Or(
		cmp.Compare(k.Principal, other.Principal), cmp.Compare(k.Kind, other.Kind),
		cmp.Compare(k.Policy, other.Policy), cmp.Compare(k.Name, other.Name),
	)
}

// Label names a thing that is no entry, as in "oidc-provider corp".
func (k Key) Label() string { return strings.TrimSpace(string(k.Kind) + " " + k.Name) }

// Concerns reports whether a finding is about a policy, or about a whole entry with whatever policies it holds.
func (k Key) Concerns(p access.Policy) bool {
	return k.Policy == p || k.Kind == MissingEntry || k.Kind == UndeclaredEntry || k.Kind == TypeChanged
}

// Finding is one way in which a cluster differs from what is wanted.
type Finding struct {
	Key
	Severity Severity `json:"severity"`
	// Want and Live are the principal's whole entries; nil is no entry.
	Want *access.Entry `json:"desired,omitempty"`
	Live *access.Entry `json:"live,omitempty"`
	// WantMode and LiveMode are set on findings about the authentication mode.
	WantMode access.AuthMode `json:"desiredMode,omitempty"`
	LiveMode access.AuthMode `json:"liveMode,omitempty"`
	Detail   string          `json:"detail,omitempty"`
	// Setting is set on findings about the control plane, aws-auth and RBAC.
	Setting *Setting `json:"setting,omitempty"`
}

// Summary says what is wrong in a few words, without naming the principal.
func (f Finding) Summary() string {
	summary := string(f.Kind)
	switch policy := f.Policy.Name(); f.Kind {
	case MissingEntry:
		summary = "the access entry is missing"
	case MissingAssociation:
		summary = fmt.Sprintf("%s is missing", policy)
	case ExtraAssociation:
		summary = fmt.Sprintf("%s is not declared", policy)
	case ScopeChanged:
		summary = fmt.Sprintf("the scope of %s differs", policy)
	case IdentityChanged:
		summary = "the username or groups differ"
	case TypeChanged:
		summary = fmt.Sprintf("the entry's type is %s, not %s", f.Live.Type, f.Want.Type)
	case UndeclaredEntry:
		summary = "the access entry is not declared"
	case AuthenticationMode:
		summary = fmt.Sprintf("the authentication mode is %s, not %s", f.LiveMode, f.WantMode)
	case PrincipalGone:
		summary = "the principal does not exist in IAM"
	case PrincipalRecreated:
		summary = "the principal was deleted and recreated in IAM"
	case NoAdmin:
		summary = "no working access entry holds cluster admin"
	case EndpointAccess, Logging, DeletionProtection, OIDCProvider, AWSAuthAccess, RBACAccess:
	}
	if f.Setting != nil {
		summary = f.Setting.Summary
	}
	if f.Detail != "" {
		summary += " (" + f.Detail + ")"
	}
	return summary
}

// LiveIs reports whether an entry agrees with the live one in the part that the finding is about.
func (f Finding) LiveIs(e *access.Entry) bool {
	switch {
	case f.Policy != "":
		return f.Live.Scope(f.Policy).Equal(e.Scope(f.Policy))
	case f.Kind == IdentityChanged:
		return f.Live.SameIdentity(e)
	}
	return f.Live.Equal(e)
}

// Sides words what is wanted and what is live, as far as the finding concerns them.
func (f Finding) Sides() (want, live string) {
	side := func(e *access.Entry) string {
		switch {
		case f.Policy != "" && e.Scope(f.Policy).IsZero():
			return "no " + string(f.Policy.Name())
		case f.Policy != "":
			return fmt.Sprintf("%s (%s)", f.Policy.Name(), e.Scope(f.Policy))
		case f.Kind == IdentityChanged:
			return fmt.Sprintf("username %s; groups %s", e.Username, cmp.Or(strings.Join(e.Groups, ", "), "none"))
		}
		return e.String()
	}
	if f.Setting != nil {
		return f.Setting.Desired, f.Setting.Live
	}
	if f.Principal == "" {
		return string(f.WantMode), string(f.LiveMode)
	}
	return side(f.Want), side(f.Live)
}

// NoteKind is a kind of advice. Notes leave a cluster clean.
type NoteKind string

// The kinds of note.
const (
	SingleAdmin         NoteKind = "single-admin"
	AWSAuthUnchecked    NoteKind = "aws-auth-unchecked"
	PrincipalUnverified NoteKind = "principal-unverified"
	// BaselineOnly marks a cluster whose other principals were not judged.
	BaselineOnly NoteKind = "baseline-only"
	// NotChecked names a kind of thing that could not be read.
	NotChecked NoteKind = "not-checked"
	// Scanned gives the age of what is known of aws-auth and RBAC, where only people read those.
	Scanned NoteKind = "kubernetes-scanned"
	// PowerfulDoor names a subject to which aws-auth or a binding gives powerful access.
	PowerfulDoor NoteKind = "powerful-access"
	// OwnersUnknown names the kinds of owner whose read was denied.
	OwnersUnknown NoteKind = "owners-unknown"
	// EntryInDoubt names an entry that will not work as meant, even if it is as declared.
	EntryInDoubt NoteKind = "entry-in-doubt"
	// FilesOnly marks a plan that leaves the stored sources out.
	FilesOnly NoteKind = "files-only"
)

// Note is advice about a cluster.
type Note struct {
	Kind      NoteKind         `json:"kind"`
	Principal access.Principal `json:"principal,omitempty"`
	Message   string           `json:"message"`
	// Watched is the kind that was not checked.
	Watched Watched `json:"-"`
}

// AWSAuthCaveat says how aws-auth changes the meaning of a finding, or returns "" if it does not.
func AWSAuthCaveat(mode access.AuthMode, kind Kind) string {
	switch {
	case mode != access.AuthAPIAndConfigMap:
		return ""
	case kind == MissingEntry:
		return "Without an entry, any aws-auth mapping of this principal applies; creating the entry masks it."
	case kind == UndeclaredEntry:
		return "This entry masks any aws-auth mapping of the principal; deleting it revives that mapping."
	}
	return ""
}
