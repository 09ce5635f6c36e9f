package app

import (
	"context"
	"slices"
	"sync"

	"eksdrift/internal/aws/eks"
	"eksdrift/internal/aws/iam"
	"eksdrift/internal/kube"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/effective"
	"eksdrift/internal/watch"
)

// Kubernetes says what a fleet's readers read besides EKS. The zero value is nothing.
type Kubernetes struct {
	// Live has the cluster's API server asked for the parts that Files lacks.
	Live  bool
	Files effective.Content
}

// kubernetes returns what reads aws-auth and RBAC with the credentials that read the cluster's entries, or nil.
func (f *Fleet) kubernetes(client *eks.Client) watch.KubernetesReader {
	if f.Kubernetes == (Kubernetes{}) {
		return nil
	}
	return func(ctx context.Context, cluster drift.Cluster) *effective.Snapshot {
		s := &effective.Snapshot{
			Cluster: cluster.ARN, Created: cluster.Created, AuthMode: cluster.AuthMode, Reads: map[effective.Part]effective.Read{},
		}
		var live []effective.Part
		for _, part := range []effective.Part{effective.RBACPart, effective.AWSAuthPart} {
			if f.Kubernetes.Files.Has(part) {
				s.Content, s.Reads[part] = s.With(part, f.Kubernetes.Files), effective.Read{File: true}
			} else if f.Kubernetes.Live && s.Needs(part) {
				live = append(live, part)
			}
		}
		if len(live) == 0 {
			return s
		}
		at := f.Clock.Now()
		content, failures := f.readKubernetes(ctx, cluster, live)
		for i, part := range live {
			read := effective.Read{At: at}
			if failures[i] != nil {
				read.Failure = failures[i].Error()
			}
			s.Content, s.Reads[part] = s.With(part, content), read
		}
		if content.AWSAuth != nil {
			// If EKS does not say, a node role's mapping counts as lost even when its nodes were retired.
			if found, err := client.Owners(ctx, cluster); err == nil {
				content.AWSAuth.NodeRoles = drift.NodeRoles(found.Owners)
				content.AWSAuth.FargateUnknown = slices.Contains(found.OwnersDenied, drift.FargateProfiles)
			}
		}
		return s
	}
}

// readKubernetes reads some parts side by side, and returns an error or nil for each.
func (f *Fleet) readKubernetes(ctx context.Context, cluster drift.Cluster, parts []effective.Part) (content effective.Content, _ []error) {
	var client *kube.Client
	token, err := iam.ClusterToken(ctx, f.configFor(cluster.ARN.Account(), cluster.ARN.Region(), reading), cluster.ARN)
	if err == nil {
		client, err = kube.New(cluster.API, token)
	}
	if err == nil {
		defer client.Close()
	}
	failures := make([]error, len(parts))
	var reads sync.WaitGroup
	for i, part := range parts {
		reads.Go(func() {
			switch {
			case err != nil:
				failures[i] = err
			case part == effective.RBACPart:
				content.RBAC, failures[i] = client.RBAC(ctx)
			default:
				content.AWSAuth, failures[i] = client.AWSAuth(ctx)
			}
		})
	}
	reads.Wait()
	return content, failures
}
