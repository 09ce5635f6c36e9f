package eks_test

import (
	"context"
	"testing"

	"github.com/google/go-cmp/cmp"

	"eksdrift/internal/aws/awserr"
	"eksdrift/internal/aws/eks"
	"eksdrift/internal/model/access"
	"eksdrift/internal/sim/ekssim"
	"eksdrift/internal/sim/gateway"
	"eksdrift/internal/sim/rig"
	"eksdrift/internal/sim/sandbox"
)

const prod = "arn:aws:eks:eu-west-1:111122223333:cluster/prod"

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// start returns a client that reaches a simulated cluster over HTTP. Lists come in descending order.
func start(t *testing.T, spec ekssim.Spec) (*rig.Rig, *ekssim.Cluster, *eks.Client) {
	t.Helper()
	r, err := rig.New(t.Context(), sandbox.Options{Scope: sandbox.NoStack, Quirks: ekssim.Quirks{ReverseLists: true}})
	ok(t, err)
	t.Cleanup(func() { ok(t, r.Close()) })
	spec.ARN = prod
	account := func(context.Context) (access.Account, error) { return sandbox.DefaultAccount, nil }
	return r, r.EKS.AddCluster(spec), eks.New(r.Config(r.Operator), prod, account)
}

func TestAConfigurationIsReadInNormalForm(t *testing.T) {
	blocks := []string{"198.51.100.0/24", "203.0.113.9/24"}
	for name, c := range map[string]struct {
		spec     ekssim.Spec
		endpoint string
		logs     string
	}{
		"the defaults":    {endpoint: "public from 0.0.0.0/0; private off"},
		"those with IPv6": {spec: ekssim.Spec{IPv6: true}, endpoint: "public from 0.0.0.0/0, ::/0; private off"},
		"narrow, logged and protected": {
			spec: ekssim.Spec{Plane: ekssim.Plane{
				Endpoint: ekssim.Endpoint{Public: true, Private: true, Blocks: blocks}, Logs: []string{"audit", "api"}, DeletionProtection: true,
			}},
			endpoint: "public from 198.51.100.0/24, 203.0.113.0/24; private on", logs: "api, audit",
		},
		"blocks that a private endpoint has kept": {
			spec:     ekssim.Spec{Plane: ekssim.Plane{Endpoint: ekssim.Endpoint{Private: true, Blocks: blocks}}},
			endpoint: "public off; private on",
		},
	} {
		t.Run(name, func(t *testing.T) {
			_, _, client := start(t, c.spec)
			cluster, err := client.Describe(t.Context())
			ok(t, err)
			got := cluster.Configuration
			if got.Endpoint.String() != c.endpoint || access.Join(got.Logging) != c.logs ||
				got.DeletionProtection != c.spec.Plane.DeletionProtection {
				t.Errorf("got %+v, want %q and the logs %q", got, c.endpoint, c.logs)
			}
			if !got.Endpoint.Public && len(got.Endpoint.Blocks) > 0 {
				t.Errorf("a private endpoint has the blocks %s", got.Endpoint.Blocks)
			}
		})
	}
}

func TestAnUnreadableBlockIsNotTakenForAnother(t *testing.T) {
	_, _, client := start(t, ekssim.Spec{Plane: ekssim.Plane{Endpoint: ekssim.Endpoint{Blocks: []string{"office"}}}})
	if cluster, err := client.Describe(t.Context()); err == nil {
		t.Errorf("got %+v, want an error", cluster.Configuration)
	}
}

func TestAProviderIsReadFromTheStartOfItsAdditionToTheEndOfItsRemoval(t *testing.T) {
	r, _, client := start(t, ekssim.Spec{})
	ctx := t.Context()
	want := func(providers ...access.Provider) {
		t.Helper()
		before := r.Gateway.Count(gateway.Tally{})
		got, err := client.Providers(ctx)
		ok(t, err)
		if diff := cmp.Diff(append([]access.Provider{}, providers...), got); diff != "" {
			t.Errorf("-want +got:\n%s", diff)
		}
		if calls := r.Gateway.Count(gateway.Tally{}) - before; calls != 1+len(providers) {
			t.Errorf("reading %d providers took %d calls", len(providers), calls)
		}
	}
	corp := access.Provider{Name: "corp", IssuerURL: "https://id.example.com", ClientID: "eks", Claims: access.Claims{
		UsernameClaim: "email", UsernamePrefix: "user:", GroupsClaim: "groups", GroupsPrefix: "group:",
		RequiredClaims: map[string]string{"tenant": "platform"},
	}}
	want()
	ok(t, r.Console(prod).AssociateProvider(ctx, corp))
	want(corp)
	ok(t, r.Clock.Sleep(ctx, ekssim.ProviderDuration))
	want(corp)
	ok(t, r.Console(prod).DisassociateProvider(ctx, "corp"))
	want(corp)
	ok(t, r.Clock.Sleep(ctx, ekssim.ProviderDuration))
	want()
}

func withProviders() ekssim.Spec {
	return ekssim.Spec{Plane: ekssim.Plane{Providers: []ekssim.Provider{
		{Name: "corp", IssuerURL: "https://id.example.com", ClientID: "eks"},
		{Name: "partner", IssuerURL: "https://id.example.net", ClientID: "eks"},
	}}}
}

func TestAProviderThatGoesAfterTheListingIsLeftOut(t *testing.T) {
	r, cluster, client := start(t, withProviders())
	r.Gateway.SetHook(func(call *gateway.Call, _ func() error) error {
		if call.Action == "DescribeIdentityProviderConfig" {
			cluster.SetPlane(ekssim.Plane{Providers: withProviders().Plane.Providers[:1]})
		}
		return nil
	})
	got, err := client.Providers(t.Context())
	if err != nil || len(got) != 1 || got[0].Name != "corp" {
		t.Errorf("got %v, %v; want corp alone", got, err)
	}
}

func TestADeniedReadOfProvidersGivesNone(t *testing.T) {
	for _, action := range []string{"ListIdentityProviderConfigs", "DescribeIdentityProviderConfig"} {
		r, _, client := start(t, withProviders())
		r.Gateway.SetHook(func(call *gateway.Call, _ func() error) error {
			if call.Action == action {
				return gateway.Denied(call)
			}
			return nil
		})
		if got, err := client.Providers(t.Context()); got != nil || !awserr.Denied(err) {
			t.Errorf("without %s: got %v, %v; want only a denial", action, got, err)
		}
	}
}
