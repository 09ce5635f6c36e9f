package access_test

import (
	"strings"
	"testing"

	"eksdrift/internal/model/access"
)

func blocksOf(t *testing.T, text string) access.Blocks {
	t.Helper()
	blocks, err := access.ReadBlocks(strings.Fields(text))
	if err != nil {
		t.Fatal(err)
	}
	return blocks
}

func TestBlocksAreComparedAsAddresses(t *testing.T) {
	for name, c := range map[string]struct{ a, b, onlyA, onlyB string }{
		"two halves are the whole": {a: "0.0.0.0/1 128.0.0.0/1", b: "0.0.0.0/0"},
		"order and repeats":        {a: "203.0.113.0/24 198.51.100.0/24", b: "198.51.100.0/24 203.0.113.0/24 203.0.113.0/24"},
		"a block inside another":   {a: "198.51.100.0/24 198.51.100.8/32", b: "198.51.100.0/24"},
		"host bits":                {a: "198.51.100.7/24", b: "198.51.100.0/24"},
		"a wider block":            {a: "198.51.100.0/24", b: "198.51.100.0/26", onlyA: "198.51.100.64/26, 198.51.100.128/25"},
		"the families are apart":   {a: "::/0", b: "0.0.0.0/0", onlyA: "::/0", onlyB: "0.0.0.0/0"},
		"none":                     {b: "198.51.100.0/24", onlyB: "198.51.100.0/24"},
	} {
		t.Run(name, func(t *testing.T) {
			a, b := blocksOf(t, c.a), blocksOf(t, c.b)
			if onlyA, onlyB := a.Without(b).String(), b.Without(a).String(); onlyA != c.onlyA || onlyB != c.onlyB {
				t.Errorf("only the first has %q, and only the second %q", onlyA, onlyB)
			}
			if a.Covers(b) != (c.onlyB == "") || a.Equal(b) != (c.onlyA+c.onlyB == "") {
				t.Errorf("Covers is %t, and Equal %t", a.Covers(b), a.Equal(b))
			}
		})
	}
}

// wantFaults checks what parse says of each text: an error that holds the value, or none if that is empty.
func wantFaults[T any](t *testing.T, parse func(string) (T, error), faults map[string]string) {
	t.Helper()
	for text, want := range faults {
		if _, err := parse(text); (err == nil) != (want == "") || (err != nil && !strings.Contains(err.Error(), want)) {
			t.Errorf("%q: got the error %v, want %q", text, err, want)
		}
	}
}

func TestValuesOfAControlPlane(t *testing.T) {
	wantFaults(t, access.ParseBlock, map[string]string{
		"0.0.0.0/0": "", "::/0": "", "198.51.100.7/32": "", "10.0.0.0/7": "",
		"198.51.100.7": "write 198.51.100.7/32", "2001:db8::1": "write 2001:db8::1/128", "198.51.100.7/24": "write 198.51.100.0/24",
		"10.1.0.0/16": "private block", "198.51.100.0/33": "not a CIDR", "::ffff:1.2.3.0/120": "not a CIDR", "": "not a CIDR",
		"${OFFICE}": "placeholder",
	})
	wantFaults(t, access.ParseLogType, map[string]string{
		"controllerManager": "", "controller-manager": "write controllerManager", "all": "write one of api, audit,",
	})
	wantFaults(t, access.ParseIssuer, map[string]string{
		"https://id.example.com": "", "https://id.example.com:8443/realms/a/": "",
		"id.example.com": "not an https URL", "https://": "not an https URL", "https://a/\u202eb": "not an https URL",
		"https://a?b": "a query", "https://me@a": "a user", "https://a/b/.well-known/openid-configuration": "write https://a/b",
	})
	wantFaults(t, access.ParseClientID, map[string]string{
		"api://1 2": "", "": "is empty", "eks ": "a space at one end", "a\x1b[2J": "cannot be seen", "<client id>": "placeholder",
	})
}

func TestSpecOverAnEndpoint(t *testing.T) {
	office, halves := blocksOf(t, "198.51.100.0/24"), blocksOf(t, "0.0.0.0/1 128.0.0.0/1")
	open, closed := access.NewEndpoint(true, false, nil), access.NewEndpoint(false, true, office)
	for want, got := range map[string]access.Endpoint{
		"public from 0.0.0.0/0; private off":       access.EndpointSpec{Blocks: halves}.Over(open),
		"public from 198.51.100.0/24; private off": access.EndpointSpec{Blocks: office}.Over(open),
		"public from 0.0.0.0/0; private on":        access.EndpointSpec{Public: new(true)}.Over(closed),
		"public off; private on":                   access.EndpointSpec{Blocks: office}.Over(closed),
	} {
		if got.String() != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if !closed.Equal(access.NewEndpoint(false, true, halves)) || !open.Equal(access.NewEndpoint(true, false, halves)) || open.Equal(closed) {
		t.Error("endpoints are not compared by whom they admit")
	}
}

func TestDeclaredTellsNoProvidersFromUnread(t *testing.T) {
	var live access.Configuration
	if unread := live.Declared(nil); unread.Providers != nil || unread.Logging == nil {
		t.Errorf("got %#v", unread)
	}
	if none := live.Declared([]access.Provider{}); none.Providers == nil {
		t.Errorf("got %#v", none)
	}
}

func TestUpdateSaysWhatItSets(t *testing.T) {
	update := access.Update{
		Endpoint: access.EndpointSpec{Blocks: access.Internet()}, LogsOff: []access.LogType{access.AuditLog}, DeletionProtection: new(false),
	}
	if got, want := update.String(), "endpoint if public, from 0.0.0.0/0; logs off: audit; deletion protection off"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
