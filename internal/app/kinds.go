package app

import (
	"eksdrift/internal/aws/awserr"
	"eksdrift/internal/aws/eks"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/watch"
	"eksdrift/internal/watch/authmode"
	"eksdrift/internal/watch/controlplane"
	"eksdrift/internal/watch/entries"
	"eksdrift/internal/watch/oidc"
)

// withKinds returns a reader of a cluster's entries and of every other kind of watched thing.
func withKinds(reader entries.Reader, client *eks.Client) watch.Reader {
	return watch.Reader{Reader: reader, Denied: awserr.Denied, Kinds: func(in plan.Input) []watch.AnyKind {
		return []watch.AnyKind{
			authmode.New(in),
			controlplane.New(in),
			oidc.New(in, client),
		}
	}}
}
