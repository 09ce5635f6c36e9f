package access

import (
	"net/netip"
	"slices"
	"strings"

	"go4.org/netipx"
)

// MaxBlocks is how many blocks EKS takes for a public endpoint.
const MaxBlocks = 40

// Blocks are the address blocks from which a public endpoint can be reached. They are compared as the addresses that they cover.
type Blocks []netip.Prefix

// Internet returns what EKS takes no blocks to mean.
func Internet() Blocks { return Blocks{netip.PrefixFrom(netip.IPv4Unspecified(), 0)} }

// NewBlocks returns blocks in their normal form: sorted, each once, and without host bits.
func NewBlocks(prefixes ...netip.Prefix) Blocks {
	var blocks Blocks
	for _, prefix := range prefixes {
		blocks = append(blocks, prefix.Masked())
	}
	slices.SortFunc(blocks, netip.Prefix.Compare)
	return slices.Compact(blocks)
}

// ReadBlocks returns the blocks that EKS or CloudTrail reports.
func ReadBlocks(texts []string) (Blocks, error) {
	prefixes := make([]netip.Prefix, len(texts))
	for i, text := range texts {
		prefix, err := netip.ParsePrefix(text)
		if err != nil {
			return nil, err
		}
		prefixes[i] = prefix
	}
	return NewBlocks(prefixes...), nil
}

// ParseBlock checks a block that a person declares.
func ParseBlock(s string) (netip.Prefix, error) {
	if err := CheckPlaceholder(s); err != nil {
		return netip.Prefix{}, err
	}
	if address, err := netip.ParseAddr(s); err == nil {
		return netip.Prefix{}, Invalid("write "+netip.PrefixFrom(address, address.BitLen()).String(), "%q is an address, not a block", s)
	}
	block, err := netip.ParsePrefix(s)
	switch {
	case err != nil, block.Addr().Is4In6():
		return netip.Prefix{}, Invalid("write an address and a prefix length, such as 198.51.100.0/24", "%q is not a CIDR block", s)
	case block != block.Masked():
		return netip.Prefix{}, Invalid("write "+block.Masked().String()+", or a longer prefix", "%q has bits set beyond its prefix length", s)
	case block.Addr().IsPrivate() && netipx.PrefixLastIP(block).IsPrivate():
		return netip.Prefix{}, Invalid("write the public addresses that its traffic leaves from, or use the private endpoint",
			"%q is a private block, which EKS refuses for a public endpoint", s)
	}
	return block, nil
}

// Without returns the fewest blocks that cover the addresses which others do not cover.
func (b Blocks) Without(others Blocks) Blocks {
	var builder netipx.IPSetBuilder
	for _, block := range b {
		builder.AddPrefix(block)
	}
	for _, block := range others {
		builder.RemovePrefix(block)
	}
	set, _ := builder.IPSet() // Only an invalid prefix is an error, and Blocks holds none.
	return set.Prefixes()
}

// Covers reports whether the blocks hold every address of others.
func (b Blocks) Covers(others Blocks) bool { return len(others.Without(b)) == 0 }

// Equal reports whether both cover the same addresses.
func (b Blocks) Equal(others Blocks) bool { return b.Covers(others) && others.Covers(b) }

// Texts returns each block as EKS takes it.
func (b Blocks) Texts() []string {
	texts := make([]string, len(b))
	for i, block := range b {
		texts[i] = block.String()
	}
	return texts
}

func (b Blocks) String() string { return strings.Join(b.Texts(), ", ") }
