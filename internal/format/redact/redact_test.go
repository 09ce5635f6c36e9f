package redact_test

import (
	"encoding/json"
	"testing"

	"eksdrift/internal/format/redact"
)

func TestJSON(t *testing.T) {
	for name, c := range map[string]struct{ in, want string }{
		"an ARN keeps its form":          {`"arn:aws:sts::111122223333:assumed-role/dev/ann@a.org"`, `"arn:aws:sts::x:assumed-role/x/x@x.x"`},
		"and so does an encoded one":     {`"arn%3Aaws%3Aiam%3A%3A111122223333%3Arole%2Fa%C3%A9"`, `"arn%3Aaws%3Aiam%3A%3Ax%3Arole%2Fxxx"`},
		"a call keeps its name":          {`{"call": "DeleteAccessEntry", "read": false}`, `{"call": "DeleteAccessEntry", "read": false}`},
		"an address is masked":           {`["203.0.113.10", "2001:db8::1"]`, `["x.x.x.x", "x:x::x"]`},
		"a number may be an account":     {`{"account": 111122223333, "at": -1.5e9}`, `{"account": 0, "at": 0}`},
		"a key may be an identity":       {`{"arn:aws:iam::111122223333:user/ann": null}`, `{"arn:aws:iam::x:user/x": null}`},
		"escapes hide no word":           {`"Zo\u00eb\tsaid \"José\""`, `"xxxx \"x\""`},
		"a record inside a string stays": {`{"body": "{\"name\":\"prod\"}"}`, `{"body": "{\"x\":\"x\"}"}`},
	} {
		t.Run(name, func(t *testing.T) {
			if got := redact.JSON([]byte(c.in)); string(got) != c.want || !json.Valid(got) {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}
