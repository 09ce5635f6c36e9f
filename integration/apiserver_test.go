//go:build integration

package integration

import (
	"bytes"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"sync"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"

	"eksdrift/internal/sim/ekssim"
	"eksdrift/internal/sim/gateway"
	"eksdrift/internal/sim/kubesim"
	"eksdrift/internal/sim/rig"
)

const rootToken = "root"

// apiServer is a real kube-apiserver for a simulated cluster. A webhook plays the part of EKS: it checks a caller's
// token, and signs the caller in with the username and groups of its access entry.
type apiServer struct {
	url     string
	client  *http.Client
	kubectl program

	rig     *rig.Rig
	cluster *ekssim.Cluster
	// callers holds each caller by its access key.
	callers sync.Map
}

func startAPIServer(t *testing.T, r *rig.Rig, cluster *ekssim.Cluster) *apiServer {
	t.Helper()
	s, address, store := &apiServer{rig: r, cluster: cluster}, freeAddress(t), freeAddress(t)
	s.url = "https://" + address
	webhook := httptest.NewServer(http.HandlerFunc(s.reviewToken))
	t.Cleanup(webhook.Close)
	isolated(t, tool(t, "kubernetes/bin/etcd")).serve(t, store, "--data-dir=data", "--listen-client-urls=http://"+store,
		"--advertise-client-urls=http://"+store, "--listen-peer-urls=http://"+freeAddress(t))

	server := isolated(t, tool(t, "kubernetes/bin/kube-apiserver"))
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	check(t, err)
	server.write(t, "accounts.key", string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})))
	server.write(t, "tokens.csv", rootToken+",root,root,system:masters\n")
	server.write(t, "webhook.yaml", kubeconfig("eks", webhook.URL, "", ""))
	_, port, err := net.SplitHostPort(address)
	check(t, err)
	server.serve(t, address, "--etcd-servers=http://"+store, "--secure-port="+port, "--bind-address=127.0.0.1",
		"--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none", "--cert-dir=.", "--service-cluster-ip-range=10.0.0.0/24",
		"--service-account-issuer=https://localhost", "--service-account-key-file=accounts.key",
		"--service-account-signing-key-file=accounts.key", "--authorization-mode=RBAC", "--token-auth-file=tokens.csv",
		"--authentication-token-webhook-config-file=webhook.yaml", "--authentication-token-webhook-version=v1")

	certificates, authorities := readFile(t, filepath.Join(server.dir, "apiserver.crt")), x509.NewCertPool()
	authorities.AppendCertsFromPEM([]byte(certificates))
	s.client = &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: authorities}, MaxIdleConnsPerHost: 8}}
	t.Cleanup(s.client.CloseIdleConnections)
	eventually(t, "the API server is ready", func() bool {
		_, err := s.call(rootToken, http.MethodGet, "/readyz", nil)
		return err == nil
	})
	eventually(t, "kube-system exists", func() bool {
		_, err := s.call(rootToken, http.MethodGet, "/api/v1/namespaces/kube-system", nil)
		return err == nil
	})
	authority := base64.StdEncoding.EncodeToString([]byte(certificates))
	cluster.SetAPIServer(s.url, authority)
	s.kubectl = isolated(t, tool(t, "kubernetes/bin/kubectl"), "KUBECONFIG=config")
	s.kubectl.write(t, "config", kubeconfig(cluster.ARN(), s.url, authority, rootToken))
	s.kubectl.run(t, "apply", "-f", inCheckout(t, "infra/kubernetes/reader.yaml"))
	return s
}

func kubeconfig(name, url, authority, token string) string {
	return fmt.Sprintf(`{"apiVersion": "v1", "kind": "Config", "current-context": %[1]q,
		"clusters": [{"name": "it", "cluster": {"server": %[2]q, "certificate-authority-data": %[3]q}}],
		"users": [{"name": "it", "user": {"token": %[4]q}}],
		"contexts": [{"name": %[1]q, "context": {"cluster": "it", "user": "it"}}]}`, name, url, authority, token)
}

// introduce lets the webhook know a caller, as STS would.
func (s *apiServer) introduce(caller gateway.Caller) gateway.Caller {
	s.callers.Store(s.rig.Gateway.AccessKey(caller), caller)
	return caller
}

func (s *apiServer) reviewToken(w http.ResponseWriter, r *http.Request) {
	var review authenticationv1.TokenReview
	if json.NewDecoder(r.Body).Decode(&review) != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	key, _ := kubesim.AccessKey(review.Spec.Token, s.cluster.Name())
	if caller, known := s.callers.Load(key); known {
		entry, admitted := s.cluster.Entry(caller.(gateway.Caller).ARN)
		review.Status.Authenticated, review.Status.User = admitted, authenticationv1.UserInfo{Username: entry.Username, Groups: entry.Groups}
	}
	_ = json.NewEncoder(w).Encode(review)
}

// call makes a request, and fails unless it succeeds.
func (s *apiServer) call(token, method, path string, body any) ([]byte, error) {
	var encoded bytes.Buffer
	if body != nil {
		if err := json.NewEncoder(&encoded).Encode(body); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequest(method, s.url+path, &encoded)
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}}
	response, err := s.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode >= http.StatusMultipleChoices {
		return nil, fmt.Errorf("%s %s: %s: %s", method, path, response.Status, answer)
	}
	return answer, err
}

func (s *apiServer) must(t *testing.T, method, path string, body any) {
	t.Helper()
	_, err := s.call(rootToken, method, path, body)
	check(t, err)
}

// allows asks the server's own authorizer.
func (s *apiServer) allows(question authorizationv1.SubjectAccessReviewSpec) (bool, error) {
	review := authorizationv1.SubjectAccessReview{Spec: question}
	answer, err := s.call(rootToken, http.MethodPost, "/apis/authorization.k8s.io/v1/subjectaccessreviews", review)
	if err == nil {
		err = json.Unmarshal(answer, &review)
	}
	return review.Status.Allowed, err
}

// setAWSAuth replaces the ConfigMap.
func (s *apiServer) setAWSAuth(t *testing.T, data map[string]string) {
	t.Helper()
	const configMaps = "/api/v1/namespaces/kube-system/configmaps"
	s.must(t, http.MethodDelete, configMaps+"?fieldSelector=metadata.name%3Daws-auth", nil)
	s.must(t, http.MethodPost, configMaps, map[string]any{"metadata": map[string]string{"name": "aws-auth"}, "data": data})
}
