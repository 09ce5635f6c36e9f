// Package kube makes every Kubernetes call. It reads the four kinds of RBAC object and the aws-auth ConfigMap, and nothing else.
package kube

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"eksdrift/internal/model/access"
)

const (
	// DefaultPatience is how long a request may wait for the start of its answer. A private endpoint never gives one.
	DefaultPatience = 6 * time.Second
	// readLimit bounds the read of one part, with all of its pages.
	readLimit = time.Minute
	// maxAnswer is the most bytes that one answer may have.
	maxAnswer = 32 << 20
)

// The refusals, each with its fix. The server's own words are never passed on, since they could repeat the token.
var (
	errUnauthorized = errors.New("the cluster does not know these credentials (401); " +
		"give their role an access entry with the group eksdrift-readers, and apply infra/kubernetes/reader.yaml")
	errForbidden = errors.New("the cluster forbids this read (403); " +
		"apply infra/kubernetes/reader.yaml, and add the group eksdrift-readers to the access entry of these credentials")
	errNotFound = errors.New("the API server has no such object (404)")
)

// Client is one cluster's API server.
type Client struct {
	// Patience takes the place of DefaultPatience.
	Patience time.Duration

	endpoint *url.URL
	token    string
	http     *http.Client
}

// New returns a client that trusts the server's own authorities and no others. The caller must Close it.
func New(server access.APIServer, token string) (*Client, error) {
	endpoint, err := url.Parse(server.URL)
	if err != nil || endpoint.Scheme != "https" {
		return nil, fmt.Errorf("EKS gives %q as the endpoint, which is no HTTPS address; try again once the cluster is active", server.URL)
	}
	authorities := x509.NewCertPool()
	if certificates, err := base64.StdEncoding.DecodeString(server.Authorities); err != nil || !authorities.AppendCertsFromPEM(certificates) {
		return nil, errors.New("EKS gives no certificate authority for the cluster; try again once the cluster is active")
	}
	return &Client{endpoint: endpoint, token: token, http: &http.Client{
		Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: &tls.Config{RootCAs: authorities}},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// Close ends the client's connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// typed is what every answer of Kubernetes has.
type typed struct {
	Kind string `json:"kind"`
}

func (t typed) kind() string { return t.Kind }

// get reads one object of a kind.
func get[T interface{ kind() string }](ctx context.Context, c *Client, kind, path string, query url.Values) (object T, err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	target := c.endpoint.JoinPath(path)
	target.RawQuery = query.Encode()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return object, err
	}
	request.Header = http.Header{"Authorization": {"Bearer " + c.token}, "Accept": {"application/json"}, "User-Agent": {"eksdrift"}}
	patience := cmp.Or(c.Patience, DefaultPatience)
	silence := time.AfterFunc(patience, func() { cancel(fmt.Errorf("no answer in %s", patience)) })
	response, err := c.http.Do(request)
	silence.Stop()
	if err != nil {
		return object, c.unreachable(cmp.Or(context.Cause(ctx), errors.Unwrap(err), err))
	}
	defer response.Body.Close()

	err = json.NewDecoder(io.LimitReader(response.Body, maxAnswer)).Decode(&object)
	switch status := response.StatusCode; {
	case status == http.StatusUnauthorized:
		return object, errUnauthorized
	case status == http.StatusForbidden:
		return object, errForbidden
	case status == http.StatusNotFound && object.kind() == "Status":
		return object, errNotFound
	case status != http.StatusOK:
		return object, fmt.Errorf("%s answered %d %s; try again", c.endpoint.Host, status, http.StatusText(status))
	case err != nil && ctx.Err() != nil:
		return object, context.Cause(ctx)
	case err != nil || object.kind() != kind:
		return object, fmt.Errorf("%s did not answer with a whole %s of at most %d MiB; try again", c.endpoint.Host, kind, maxAnswer>>20)
	}
	return object, nil
}

func (c *Client) unreachable(cause error) error {
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](cause); untrusted {
		return fmt.Errorf("%s shows a certificate that the cluster's authority did not sign; let no proxy inspect that address", c.endpoint.Host)
	}
	return fmt.Errorf("%s cannot be reached (%s); its endpoint may be private or closed to this address, so read from a network that "+
		"reaches it: run `eksdrift scan` there, save files for --rbac and --aws-auth, or give the stack SubnetIds",
		c.endpoint.Host, strings.ReplaceAll(cause.Error(), c.token, "…"))
}
