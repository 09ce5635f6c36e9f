package access

import (
	"cmp"
	"strings"
)

// Endpoint says from where a cluster's API server can be reached.
type Endpoint struct {
	Public  bool `json:"public"`
	Private bool `json:"private"`
	// Blocks are empty exactly if the endpoint is not public.
	Blocks Blocks `json:"publicCidrs,omitempty"`
}

// NewEndpoint returns an endpoint in normal form. EKS keeps the blocks of an endpoint that is no longer public, where they admit nobody.
func NewEndpoint(public, private bool, blocks Blocks) Endpoint {
	switch {
	case !public:
		blocks = nil
	case len(blocks) == 0:
		blocks = Internet()
	}
	return Endpoint{Public: public, Private: private, Blocks: blocks}
}

// Equal reports whether both admit the same callers.
func (e Endpoint) Equal(other Endpoint) bool {
	return e.Public == other.Public && e.Private == other.Private && e.Blocks.Equal(other.Blocks)
}

// Spec returns the declaration that only this endpoint meets.
func (e Endpoint) Spec() EndpointSpec {
	return EndpointSpec{Public: new(e.Public), Private: new(e.Private), Blocks: e.Blocks}
}

func (e Endpoint) String() string { return e.Spec().String() }

// EndpointSpec is an endpoint as it is declared, or as a call sets it. What is left out is nil.
type EndpointSpec struct {
	Public  *bool  `json:"public,omitempty"`
	Private *bool  `json:"private,omitempty"`
	Blocks  Blocks `json:"publicCidrs,omitempty"`
}

// IsZero reports whether everything is left out.
func (s EndpointSpec) IsZero() bool { return s.Public == nil && s.Private == nil && len(s.Blocks) == 0 }

// Unreachable reports whether both kinds of access are off, which EKS refuses.
func (s EndpointSpec) Unreachable() bool {
	return s.Public != nil && s.Private != nil && !*s.Public && !*s.Private
}

// Check returns why EKS would refuse the endpoint, if it would.
func (s EndpointSpec) Check() error {
	switch {
	case s.Unreachable():
		return Invalid("turn one of them on", "both public and private access are off, which EKS refuses")
	case len(s.Blocks) > MaxBlocks:
		return Invalid("join neighbouring blocks, or remove some", "there are %d blocks, and EKS takes at most %d", len(s.Blocks), MaxBlocks)
	}
	return nil
}

// Over returns an endpoint with what the spec sets laid over it. Blocks that cover the same addresses stay as they are written.
func (s EndpointSpec) Over(e Endpoint) Endpoint {
	if len(s.Blocks) > 0 && !s.Blocks.Equal(e.Blocks) {
		e.Blocks = s.Blocks
	}
	return NewEndpoint(*cmp.Or(s.Public, &e.Public), *cmp.Or(s.Private, &e.Private), e.Blocks)
}

func (s EndpointSpec) String() string {
	var parts []string
	switch {
	case s.Public != nil && *s.Public && len(s.Blocks) > 0:
		parts = append(parts, "public from "+s.Blocks.String())
	case s.Public != nil:
		parts = append(parts, "public "+OnOff(*s.Public))
	case len(s.Blocks) > 0:
		parts = append(parts, "if public, from "+s.Blocks.String())
	}
	if s.Private != nil {
		parts = append(parts, "private "+OnOff(*s.Private))
	}
	return strings.Join(parts, "; ")
}

// OnOff words a switch.
func OnOff(on bool) string {
	if on {
		return "on"
	}
	return "off"
}
