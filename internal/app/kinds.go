package app

import (
	"eksdrift/internal/aws/awserr"
	"eksdrift/internal/aws/eks"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/watch"
	"eksdrift/internal/watch/authmode"
	"eksdrift/internal/watch/controlplane"
	"eksdrift/internal/watch/entries"
	"eksdrift/internal/watch/kubernetes"
	"eksdrift/internal/watch/oidc"
)

// withKinds returns a reader of a cluster's entries and of every other kind of watched thing.
func (f *Fleet) withKinds(reader entries.Reader, client *eks.Client) watch.Reader {
	kinds := func(in plan.Input) []watch.AnyKind {
		return append([]watch.AnyKind{
			authmode.New(in),
			controlplane.New(in),
			oidc.New(in, client),
		}, kubernetes.New(in)...)
	}
	return watch.Reader{Reader: reader, Denied: awserr.Denied, Kinds: kinds, Kubernetes: f.kubernetes(client)}
}
