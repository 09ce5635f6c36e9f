package kube_test

import (
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"

	"eksdrift/internal/aws/iam"
	"eksdrift/internal/kube"
	"eksdrift/internal/model/access"
	"eksdrift/internal/sim/kubesim"
	"eksdrift/internal/sim/unit"
)

func tokenFor(t *testing.T, cluster string) string {
	t.Helper()
	cfg := aws.Config{Region: "eu-west-1", Credentials: credentials.NewStaticCredentialsProvider("KEY", "sandbox", "session/+=")}
	token, err := iam.ClusterToken(t.Context(), cfg, access.ClusterARN("arn:aws:eks:eu-west-1:111122223333:cluster/"+cluster))
	if err != nil {
		t.Fatal(err)
	}
	return token
}

func connect(t *testing.T, server access.APIServer, token string) *kube.Client {
	t.Helper()
	client, err := kube.New(server, token)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	return client
}

func serve(t *testing.T, handler http.HandlerFunc) (*httptest.Server, access.APIServer) {
	t.Helper()
	server := httptest.NewUnstartedServer(handler)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	return server, access.APIServer{URL: server.URL, Authorities: base64.StdEncoding.EncodeToString(authority)}
}

func TestEveryPageIsReadWithATokenForThatCluster(t *testing.T) {
	var service kubesim.Service
	t.Cleanup(service.Close)
	prod := service.Add("prod")
	for i := range 600 {
		prod.Bind("web", fmt.Sprint("binding-", i), "ClusterRole/view", "Group/g")
	}
	server := access.APIServer{URL: prod.URL, Authorities: prod.Authority}
	client := connect(t, server, tokenFor(t, "prod"))
	rbac, err := client.RBAC(t.Context())
	auth, authErr := client.AWSAuth(t.Context())
	if err != nil || authErr != nil {
		t.Fatal(err, authErr)
	}
	unit.Equal(t, "bindings, with the cluster's own five", len(rbac.Bindings), 605)
	unit.Equal(t, "mappings without a ConfigMap", len(auth.Mappings), 0)
	unit.Equal(t, "requests: three pages, three other kinds and aws-auth", prod.Requests(), 7)

	_, err = connect(t, server, tokenFor(t, "staging")).RBAC(t.Context())
	unit.Contains(t, fmt.Sprint(err), "401")
}

func TestNoFailureCountsAsNobodyOrShowsTheToken(t *testing.T) {
	answer := func(status int, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(status)
			fmt.Fprint(w, strings.ReplaceAll(body, "TOKEN", r.Header.Get("Authorization")))
		}
	}
	for want, handler := range map[string]http.HandlerFunc{
		"(401); give their role an access entry":    answer(401, `{"kind": "Status", "message": "TOKEN"}`),
		"(403); apply infra/kubernetes/reader.yaml": answer(403, `{"kind": "Status", "message": "TOKEN"}`),
		"answered 404 Not Found":                    answer(404, "a proxy knows no TOKEN"),
		"answered 429 Too Many Requests; try again": answer(429, ""),
		"answered 307":                                answer(307, ""),
		"did not answer with a whole":                 answer(200, `{"kind": "TOKEN"}`),
		"of at most 32 MiB":                           answer(200, `{"kind": "RoleList", "items": [`),
		"cannot be reached (no answer in 1ms); its e": func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
	} {
		t.Run(want, func(t *testing.T) {
			_, server := serve(t, handler)
			token := tokenFor(t, "prod")
			client := connect(t, server, token)
			if strings.Contains(want, "no answer") {
				client.Patience = time.Millisecond
			}
			rbac, err := client.RBAC(t.Context())
			auth, authErr := client.AWSAuth(t.Context())
			if rbac != nil || auth != nil || strings.Contains(fmt.Sprint(err, authErr), token) {
				t.Fatalf("got %v and %v, with %v and %v", rbac, auth, err, authErr)
			}
			unit.Contains(t, err.Error(), want)
			unit.Contains(t, authErr.Error(), want)
		})
	}
}

func TestTheTokenGoesOnlyToTheClustersOwnServer(t *testing.T) {
	stopped, server := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a request arrived") })
	for _, wrong := range []access.APIServer{{}, {URL: server.URL}, {URL: "http" + server.URL[5:], Authorities: server.Authorities}} {
		if _, err := kube.New(wrong, "token"); err == nil {
			t.Errorf("%+v is accepted", wrong)
		}
	}
	// The certificate names 127.0.0.1, and not this other name of it.
	misnamed := access.APIServer{URL: strings.Replace(server.URL, "127.0.0.1", "localhost", 1), Authorities: server.Authorities}
	_, err := connect(t, misnamed, "token").AWSAuth(t.Context())
	unit.Contains(t, fmt.Sprint(err), "shows a certificate that")

	stopped.Close()
	_, err = connect(t, server, "token").AWSAuth(t.Context())
	unit.Contains(t, fmt.Sprint(err), "run `eksdrift scan` there")
}
