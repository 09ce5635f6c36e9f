package oidc_test

import (
	"testing"

	"mvdan.cc/sh/v3/shell"

	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/sim/unit"
	"eksdrift/internal/watch"
	"eksdrift/internal/watch/oidc"
)

var (
	key       = drift.Key{Kind: drift.OIDCProvider, Name: "corp"}
	corp      = access.Provider{Name: "corp", IssuerURL: "https://id.example.com", ClientID: "eks"}
	impostor  = access.Provider{Name: "corp", IssuerURL: "https://id.example.net", ClientID: "eks"}
	withClaim = access.Provider{Name: "corp", IssuerURL: corp.IssuerURL, ClientID: "eks", Claims: access.Claims{GroupsClaim: "teams"}}
)

func kind(want []access.Provider) drift.Rules {
	stored := desired.Stored{Cluster: "arn:aws:eks:eu-west-1:111122223333:cluster/prod"}
	return oidc.New(plan.Input{Stored: stored, Desired: desired.State{ControlPlane: access.ControlPlane{Providers: want}}}, nil)
}

func words(f *drift.Finding) (lines []string) {
	if f == nil {
		return nil
	}
	lines = []string{string(f.Severity) + ": " + f.Summary()}
	for _, remedy := range f.Setting.Remedies {
		lines = append(lines, remedy.Command)
	}
	return lines
}

func TestHowProvidersDiffer(t *testing.T) {
	const (
		remove = `aws eks disassociate-identity-provider-config --cluster-name prod ` +
			`--identity-provider-config '{"type":"oidc","name":"corp"}' --region eu-west-1`
		add = `aws eks associate-identity-provider-config --cluster-name prod ` +
			`--oidc '{"identityProviderConfigName":"corp","issuerUrl":"https://id.example.com","clientId":"eks"`
		addBare, addWhole = add + `}' --region eu-west-1`, add + `,"groupsClaim":"teams"}' --region eu-west-1`
		added             = "critical: the OIDC provider corp was added"
	)
	spelt := corp
	spelt.Claims = access.Claims{UsernameClaim: "sub", UsernamePrefix: corp.IssuerURL + "#"}
	none, one := []access.Provider{}, []access.Provider{corp}
	for name, c := range map[string]struct {
		want            []access.Provider
		before, after   *access.Provider
		finding, notice []string
	}{
		"one is added, with nothing declared":   {nil, nil, &corp, nil, []string{added, remove}},
		"one is removed, with nothing declared": {nil, &corp, nil, nil, nil},
		"one is added as declared":              {one, nil, &withClaim, nil, nil},
		"one is added where none is wanted": {
			none, nil, &corp, []string{"critical: the OIDC provider corp is not declared", remove}, []string{added, remove},
		},
		"one is missing":                     {one, nil, nil, []string{"warning: the OIDC provider corp is missing", addBare}, nil},
		"one goes, and comes back as it was": {one, &withClaim, nil, []string{"warning: the OIDC provider corp is missing", addWhole}, nil},
		"one has its defaults filled in":     {one, &corp, &spelt, nil, nil},
		"one comes back with other claims": {
			one, &withClaim, &corp, nil, []string{"critical: the OIDC provider corp was replaced by one with other claims", remove, addWhole},
		},
		"one is replaced under its name": {
			one, &withClaim, &impostor,
			[]string{"critical: the OIDC provider corp has another issuer or client", remove, addWhole}, []string{added, remove, addWhole},
		},
	} {
		t.Run(name, func(t *testing.T) {
			before, after := watch.Encode(c.before), watch.Encode(c.after)
			unit.Equal(t, "finding", words(kind(c.want).Compare(key, before, after)), c.finding)
			var notice []string
			if w := kind(c.want).Weakened(key, before, after); w != nil {
				notice = words(&w.Finding)
			}
			unit.Equal(t, "notice", notice, c.notice)
		})
	}
}

func TestAProvidersNameStaysTextInItsCommand(t *testing.T) {
	hostile := access.Provider{Name: `a'; echo "$(id)`}
	f := kind([]access.Provider{}).Compare(key, "", watch.Encode(&hostile))
	args, err := shell.Fields(f.Setting.Remedies[0].Command, nil)
	unit.Equal(t, "error", err, nil)
	unit.Equal(t, "what a shell passes on", args[6], `{"type":"oidc","name":"a'; echo \"$(id)"}`)
}

func TestWhatACallDoesToAProvider(t *testing.T) {
	k, associate, disassociate := kind(nil), access.Update{Associated: &corp}, access.Update{Disassociated: "corp"}
	for _, update := range []access.Update{associate, disassociate} {
		unit.Equal(t, "about", k.About(access.Change{Sets: &update}), []drift.Key{key})
	}
	unit.Equal(t, "about, without parameters", k.About(access.Change{Call: access.AssociateProvider}), nil)
	unit.Equal(t, "associated", k.Apply(associate, "", watch.Encode(&impostor)), watch.Encode(&corp))
	unit.Equal(t, "associated, with the claims that EKS shows", k.Apply(associate, "", watch.Encode(&withClaim)), watch.Encode(&withClaim))
	unit.Equal(t, "disassociated", k.Apply(disassociate, watch.Encode(&corp), ""), "")
}
