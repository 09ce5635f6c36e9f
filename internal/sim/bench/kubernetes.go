package bench

import (
	"fmt"

	"eksdrift/internal/decide/past"
	"eksdrift/internal/engine/record"
	"eksdrift/internal/sim/ekssim"
	"eksdrift/internal/sim/kubesim"
)

// addKubernetes gives a cluster an API server. Its bindings lie in the teams' namespaces, and every fifth has a role of its own.
func (f *Fleet) addKubernetes(cluster *ekssim.Cluster, size Size) {
	server := f.AddKubernetes(cluster)
	f.servers = append(f.servers, server)
	server.PutRole("", "developer", kubesim.Rule("get,list,watch", "", "pods,pods/log,services,configmaps,secrets"),
		kubesim.Rule("get,list,watch,create,patch,delete", "apps", "deployments,deployments/scale,statefulsets"))
	for i := range size.Bindings {
		team, name, role := fmt.Sprintf("team-%04d", i%size.Entries), fmt.Sprintf("app-%05d", i), "ClusterRole/developer"
		if i%5 == 0 {
			role = "Role/" + name
			server.PutRole(team, name, kubesim.Rule("get,update", "coordination.k8s.io", "leases"), kubesim.Rule("get", "", "secrets", name))
		}
		server.Bind(team, name, role, "Group/"+team, "ServiceAccount/"+team+"/"+name, "User/"+name+"@example.com")
	}
}

// Scan reads and records every cluster as `eksdrift scan` does.
func (f *Fleet) Scan() *Fleet {
	f.t.Helper()
	f.Fleet.Kubernetes.Live = true
	for i := range f.Clusters {
		now := f.Clock.Now()
		live, readErr := f.Fleet.Reader(f.ARN(i)).Entries(f.t.Context())
		state, err := f.Store.Load(f.t.Context(), f.ARN(i))
		f.must(err)
		_, err = record.Recorder{Store: f.Store, Clock: f.Clock}.Record(f.t.Context(), state, live.Access(f.ARN(i), now, readErr), past.Person)
		f.must(err)
	}
	return f
}

// kubernetesRequests counts the requests that the clusters' API servers have had.
func (f *Fleet) kubernetesRequests() (n int) {
	for _, server := range f.servers {
		n += server.Requests()
	}
	return n
}
