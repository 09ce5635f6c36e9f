package plain_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"eksdrift/internal/model/plain"
)

func TestText(t *testing.T) {
	for name, c := range map[string]struct{ in, want string }{
		"ordinary text is kept":          {`dev:{{SessionName}} "a" \n`, `dev:{{SessionName}} "a" \n`},
		"other scripts are kept":         {"Zoë 開発 مرحبا \ufffd", "Zoë 開発 مرحبا \ufffd"},
		"joined emoji are kept":          {"👩\u200d💻", "👩\u200d💻"},
		"line breaks are shown":          {"a\r\nSubject: b\u2028\u0085", `a\r\nSubject: b\u2028\u0085`},
		"ANSI sequences are shown":       {"\x1b[2J\u009b31m\a\t\x7f", `\x1b[2J\u009b31m\a\t\x7f`},
		"direction overrides are shown":  {"a\u202eb\u2066", `a\u202eb\u2066`},
		"invisible characters are shown": {"ad\u200bmin\ufeff", `ad\u200bmin\ufeff`},
		"invalid bytes are shown":        {"a\xff\xc3", `a\xff\xc3`},
	} {
		t.Run(name, func(t *testing.T) {
			if got := plain.Text(c.in); got != c.want || plain.Text(got) != got {
				t.Errorf("Text(%q) = %q, then %q; want %q", c.in, got, plain.Text(got), c.want)
			}
		})
	}
}

func TestCommand(t *testing.T) {
	for name, c := range map[string]struct {
		args []string
		want string
	}{
		"ARNs need no quotes":          {[]string{"eksdrift", "--for", "arn:aws:iam::1:role/a+b@c"}, "eksdrift --for arn:aws:iam::1:role/a+b@c"},
		"an empty argument is kept":    {[]string{"a", ""}, "a ''"},
		"shell syntax is quoted":       {[]string{"a", "dev-*", "$(id)", "~", "=a", "it's"}, `a 'dev-*' '$(id)' '~' '=a' "it's"`},
		"history is not expanded":      {[]string{"a", "!!", "it's!"}, `a $'!!' $'it\047s!'`},
		"a line break stays on a line": {[]string{"a", "b\n'c"}, `a $'b\012\047c'`},
		"the program is no assignment": {[]string{"a=b", "c=d"}, "'a=b' 'c=d'"},
		"no arguments make no command": {nil, ""},
	} {
		t.Run(name, func(t *testing.T) {
			if got := plain.Command(c.args...); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestShellReadsCommandBack(t *testing.T) {
	bash, err := exec.LookPath("bash")
	if err != nil {
		t.Skip("bash is not installed")
	}
	args := []string{"", "a b", "it's", `"$HOME" \n`, "`echo x`; echo y", "a\n1\\'\x1b[0m\n", "\xff\u202e", "{a,b}", "#", "Zoë", "it's!"}
	out, err := exec.CommandContext(t.Context(), bash, "-c", plain.Command(append([]string{"printf", `%s\0`}, args...)...)).Output()
	if err != nil {
		t.Fatal(err)
	}
	if got := strings.Split(strings.TrimSuffix(string(out), "\x00"), "\x00"); !slices.Equal(got, args) {
		t.Errorf("the shell read %q, want %q", got, args)
	}
}

func TestJSONEscapesWhatTextWouldShow(t *testing.T) {
	var out strings.Builder
	if err := plain.JSON(&out, []string{"é<\n\u009b\u202e\U000e0041"}); err != nil {
		t.Fatal(err)
	}
	if want := "[\n  " + `"é<\n\u009b\u202e\udb40\udc41"` + "\n]\n"; out.String() != want {
		t.Errorf("got %s, want %s", &out, want)
	}
}
