package access

// Config is how a cluster admits anyone at all. What is not known is zero.
type Config struct {
	Mode AuthMode
	// CreatorAdmin says whether EKS makes whoever creates the cluster an admin.
	CreatorAdmin *bool
	AutoMode     bool
}

// Check returns the reason for which EKS would refuse to create a cluster so, or nil.
func (c Config) Check() *InvalidError {
	const fix = "choose the authentication mode API or API_AND_CONFIG_MAP"
	switch {
	case c.Mode != AuthConfigMap:
	case c.CreatorAdmin != nil && !*c.CreatorAdmin:
		return Invalid(fix, "EKS refuses the authentication mode CONFIG_MAP unless the cluster's creator becomes an admin")
	case c.AutoMode:
		return Invalid(fix, "EKS refuses Auto Mode in the authentication mode CONFIG_MAP")
	}
	return nil
}

// CheckEntries returns the reason for which EKS would refuse any entry on the cluster, or nil.
func (c Config) CheckEntries() *InvalidError {
	if c.Mode != AuthConfigMap {
		return nil
	}
	return Invalid("move the cluster to API_AND_CONFIG_MAP first, as `eksdrift migrate` does",
		"EKS refuses every entry and association while the authentication mode is CONFIG_MAP")
}

// LocksOut reports whether a cluster that is created so has no admin but those that its entries make.
func (c Config) LocksOut() bool { return c.CreatorAdmin != nil && !*c.CreatorAdmin && c.Check() == nil }
