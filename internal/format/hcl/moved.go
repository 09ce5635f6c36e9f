package hcl

// Moved returns the block that gives a resource a new address without replacing it. Addresses
// are written as they are given, so they must come from Address or from Terraform.
func Moved(from, to string) string {
	return block("moved", attributes("  ", attribute{"from", from}, attribute{"to", to}))
}
