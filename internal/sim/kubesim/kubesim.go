// Package kubesim stands in for the API servers of simulated clusters, as far as eksdrift reads them. It serves RBAC objects
// and aws-auth over TLS on loopback, to any token that is made as EKS demands. It authorizes nothing: a real API server is
// the judge of that, in the integration tests.
package kubesim

import (
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Service is one server for all clusters, each under a path of its own. It is safe for concurrent use.
type Service struct {
	mu       sync.Mutex
	server   *httptest.Server
	clusters []*Cluster
}

// Add makes the API server of a cluster with a name, and starts to listen if it is the first.
func (s *Service) Add(name string) *Cluster {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.server == nil {
		routes := http.NewServeMux()
		routes.HandleFunc("GET /{cluster}/apis/rbac.authorization.k8s.io/v1/{resource}", s.guarded((*Cluster).list))
		routes.HandleFunc("GET /{cluster}/api/v1/namespaces/kube-system/configmaps/aws-auth", s.guarded((*Cluster).configMap))
		s.server = httptest.NewUnstartedServer(routes)
		// A reader hangs up on its other requests once one is refused, which is no fault.
		s.server.Config.ErrorLog = log.New(io.Discard, "", 0)
		s.server.StartTLS()
	}
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.server.Certificate().Raw})
	c := newCluster(name)
	c.URL, c.Authority = fmt.Sprintf("%s/%d", s.server.URL, len(s.clusters)), base64.StdEncoding.EncodeToString(authority)
	s.clusters = append(s.clusters, c)
	return c
}

// Close stops listening.
func (s *Service) Close() {
	if s.server != nil {
		s.server.Close()
	}
}

// answer is an object or a list, as Kubernetes sends it.
type answer struct {
	Kind     string `json:"kind"`
	Metadata struct {
		Continue string `json:"continue,omitempty"`
	} `json:"metadata"`
	Items []json.RawMessage `json:"items,omitempty"`
	Data  map[string]string `json:"data,omitempty"`
}

var failure = answer{Kind: "Status"}

func (s *Service) guarded(serve func(*Cluster, *http.Request) (int, answer)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		clusters := s.clusters
		s.mu.Unlock()
		n, err := strconv.Atoi(r.PathValue("cluster"))
		if err != nil || n < 0 || n >= len(clusters) {
			http.NotFound(w, r)
			return
		}
		c, status, body := clusters[n], http.StatusUnauthorized, failure
		_, err = AccessKey(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), c.name)
		c.mu.Lock()
		c.requests++
		switch {
		case err != nil:
		case c.refusal != 0:
			status = c.refusal
		default:
			status, body = serve(c, r)
		}
		c.mu.Unlock()
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(body) // The caller may have hung up.
	}
}

func (c *Cluster) list(r *http.Request) (int, answer) {
	kind, known := listKinds[r.PathValue("resource")]
	if !known {
		return http.StatusNotFound, failure
	}
	objects, page := c.objects[kind], answer{Kind: kind + "List"}
	limit, _ := strconv.Atoi(r.FormValue("limit")) // No limit is zero.
	for _, key := range slices.Sorted(maps.Keys(objects)) {
		if key < r.FormValue("continue") {
			continue
		}
		if limit > 0 && len(page.Items) == limit {
			page.Metadata.Continue = key
			break
		}
		page.Items = append(page.Items, objects[key])
	}
	return http.StatusOK, page
}

var listKinds = map[string]string{
	"roles": "Role", "clusterroles": "ClusterRole", "rolebindings": "RoleBinding", "clusterrolebindings": "ClusterRoleBinding",
}

func (c *Cluster) configMap(*http.Request) (int, answer) {
	if c.awsAuth == nil {
		return http.StatusNotFound, failure
	}
	return http.StatusOK, answer{Kind: "ConfigMap", Data: c.awsAuth}
}
