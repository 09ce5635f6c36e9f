package textfile_test

import (
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"eksdrift/internal/format/textfile"
	"eksdrift/internal/model/plain"
)

// show spells nodes on one line.
func show(nodes ...*textfile.Node) string {
	var parts []string
	for _, n := range nodes {
		switch {
		case n.IsNull():
			parts = append(parts, "~")
		case n.Kind == textfile.Scalar:
			parts = append(parts, n.Text)
		case n.Kind == textfile.List:
			parts = append(parts, "["+show(n.Items...)+"]")
		default:
			var fields []string
			for _, field := range n.Fields {
				fields = append(fields, field.Key+"="+show(field.Value))
			}
			parts = append(parts, "{"+strings.Join(fields, " ")+"}")
		}
	}
	return strings.Join(parts, " ")
}

func read(name string, r io.Reader, limit textfile.Size) ([]*textfile.Node, textfile.Problems) {
	report := &textfile.Report{File: name}
	documents := report.Read(r, limit)
	return documents, report.Problems()
}

func inUTF16(order binary.AppendByteOrder, s string) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune(s)) {
		out = order.AppendUint16(out, unit)
	}
	return string(out)
}

func inUTF32(order binary.AppendByteOrder, s string) string {
	var out []byte
	for _, r := range s {
		out = order.AppendUint32(out, uint32(r))
	}
	return string(out)
}

func nested(levels int, inner string) string {
	return strings.Repeat("[", levels) + inner + strings.Repeat("]", levels)
}

func TestHoweverSavedAFileReadsTheSame(t *testing.T) {
	const yaml, json = "a: é😀\nb:\n  - 1\n", "{\"a\": \"\\u00e9\\ud83d\\ude00\",\n\t\"b\": [\n\t\t1]}\n"
	for name, save := range map[string]func(string) string{
		"UTF-8":                func(s string) string { return s },
		"UTF-8 with a mark":    func(s string) string { return "\ufeff" + s },
		"CRLF":                 func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"CR":                   func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
		"an end-of-file mark":  func(s string) string { return s + "\x1a" },
		"UTF-16LE with a mark": func(s string) string { return inUTF16(binary.LittleEndian, "\ufeff"+s) },
		"UTF-16BE with a mark": func(s string) string { return inUTF16(binary.BigEndian, "\ufeff"+s) },
		"two marks":            func(s string) string { return "\ufeff\ufeff" + s },
		"CRLF converted twice": func(s string) string { return strings.ReplaceAll(s, "\n", "\r\r\n") },
	} {
		t.Run(name, func(t *testing.T) {
			for _, text := range []string{yaml, json} {
				docs, problems := read("f", strings.NewReader(save(text)), textfile.MiB)
				if got := show(docs...); got != "{a=é😀 b=[1]}" || len(problems) > 0 {
					t.Fatalf("read %s with %v", got, problems)
				}
				if key, item := docs[0].LineOf("b"), docs[0].Get("b").Items[0].Line; key != 2 || item != 3 {
					t.Errorf("the key is on line %d and its item on %d, want 2 and 3", key, item)
				}
			}
		})
	}
}

func TestOtherEncodingsAreRefusedWithTheFix(t *testing.T) {
	const text = "a: 1\n"
	const want = "f:1: this is not UTF-8 or UTF-16 text (UTF-16 needs its byte-order mark); save the file as UTF-8"
	for name, file := range map[string]string{
		"UTF-16LE without a mark": inUTF16(binary.LittleEndian, text),
		"UTF-16BE without a mark": inUTF16(binary.BigEndian, text),
		"UTF-32LE with a mark":    inUTF32(binary.LittleEndian, "\ufeff"+text),
		"UTF-32BE with a mark":    inUTF32(binary.BigEndian, "\ufeff"+text),
		"UTF-32BE without a mark": inUTF32(binary.BigEndian, text),
	} {
		docs, problems := read("f", strings.NewReader(file), textfile.MiB)
		if docs != nil || fmt.Sprint(problems.Err()) != want {
			t.Errorf("%s: read %d documents with %v", name, len(docs), problems)
		}
	}
}

func TestRead(t *testing.T) {
	for name, c := range map[string]struct{ file, text, want string }{
		"scalars are as written":          {"f", "a: [012345678901, 0x10, 1e3, no, 1.10, 'null']", "{a=[012345678901 0x10 1e3 no 1.10 null]}"},
		"JSON numbers are as written":     {"f", `{"a": [111122223333, 1.10, true, null, "\/"]}`, "{a=[111122223333 1.10 true ~ /]}"},
		"nulls are null":                  {"f", "a:\nb: ~\nc: null", "{a=~ b=~ c=~}"},
		"empty documents are skipped":     {"f", "---\n# none\n---\na: 1\n...\n---\nb: 2\n---\n", "{a=1} {b=2}"},
		"joined files lose their marks":   {"f", "\ufeffa: 1\n\ufeff---\nb: 2", "{a=1} {b=2}"},
		"a List gives its items":          {"f", "kind: List\nitems: [{a: 1}, {b: 2}]", "{a=1} {b=2}"},
		"a JSON array gives its items":    {"f", `[{"a": 1}, {"b": 2}]`, "{a=1} {b=2}"},
		"JSON values may follow on":       {"f", "{\"a\": 1}\n{\"b\": 2}", "{a=1} {b=2}"},
		"markers may part JSON values":    {"f", "{\"a\": 1}\n---\n{\"b\": 2}", "{a=1} {b=2}"},
		"a version may be declared":       {"f", "%YAML 1.2\n---\na: 1\n...\n%YAML 1.1\n---\nb: 2", "{a=1} {b=2}"},
		"flow style is YAML":              {"f", "{a: 1,}", "{a=1}"},
		"a YAML file may begin like JSON": {"f.yaml", `{"a": b} # c`, "{a=b}"},
		"a YAML file may hold JSON":       {"f.yaml", "{\n\t\"a\": \"\\/\"}\n{\"b\": 2}", "{a=/} {b=2}"},
		"a JSON file may hold YAML":       {"f.json", "a: 1", "{a=1}"},
		"UTF-8 may hold U+FFFD":           {"f", "a: \ufffd", "{a=\ufffd}"},
		"aliases are resolved":            {"f", "a: &x [1]\nb: *x", "{a=[1] b=[1]}"},
		"own and earlier keys win merges": {"f", "a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {<<: [*a, *b], x: 3}",
			"{a={x=1 y=1} b={y=2 z=2} c={x=3 y=1 z=2}}"},
		"YAML may nest to the limit": {"f", "a: " + nested(99, "1"), "{a=" + nested(99, "1") + "}"},
		"JSON may nest to the limit": {"f", `{"a": ` + nested(99, "1") + "}", "{a=" + nested(99, "1") + "}"},
	} {
		t.Run(name, func(t *testing.T) {
			docs, problems := read(c.file, strings.NewReader(c.text), textfile.MiB)
			if got := show(docs...); got != c.want || len(problems) > 0 {
				t.Errorf("read %s with %v, want %s", got, problems, c.want)
			}
		})
	}
}

func TestReadRefuses(t *testing.T) {
	const plainText = "check the indentation here, use plain spaces and hyphens"
	var bomb strings.Builder
	bomb.WriteString("a0: &a0 lol\n")
	for i := 1; i < 40; i++ {
		fmt.Fprintf(&bomb, "a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9))
	}
	for name, c := range map[string]struct{ text, want string }{
		"an empty file":          {"", "f: the file is empty"},
		"only comments":          {"# a\n---\n", "f: the file is empty"},
		"an empty List":          {"kind: List\nitems:", "f: the file is empty"},
		"a List cut short":       {"kind: List", "f:1: the List has no list of `items`"},
		"an oversized file":      {strings.Repeat("#", 1<<20+1), "f: the file is larger than the limit of 1 MiB"},
		"an alias bomb":          {bomb.String(), "f:7: aliases expand the file past the limit of 1 MiB"},
		"an alias inside itself": {"a: &a\n  b: *a", "f:2: the alias *a is inside its own anchor"},
		"an unknown alias": {"a: 1\nb: *dev\nc: 2",
			"f:2: this is not valid YAML: unknown anchor 'dev' referenced; put a value that begins with * in quotes"},
		"deep YAML":                {"a: " + nested(100, ""), "f:1: values are nested deeper than the limit of 100"},
		"very deep YAML":           {"a: " + nested(20000, ""), "f:1: values are nested deeper than the limit of 100"},
		"deep JSON":                {`{"a":` + nested(100, "") + "}", "f:1: values are nested deeper than the limit of 100"},
		"depth built from aliases": {"a: &a " + nested(60, "") + "\nb: " + nested(60, "*a"), "f:2: values are nested deeper"},
		"a repeated YAML key":      {"a: 1\nb: 2\na: 3", `f:3: the key "a" is already on line 1`},
		"a repeated JSON key":      {"{\"a\": 1,\n\"a\": 1}", `f:2: the key "a" is already on line 1`},
		"a merge of a scalar":      {"a:\n  <<: 1", "f:2: `<<` merges mappings"},
		"another tool's tag":       {"a: !Ref Role", "f:1: the tag !Ref"},
		"an unquoted template":     {"a: {{SessionName}}", "f:1: a key is a mapping; put a value that begins with {{ in quotes"},
		"typographic quotes":       {"a: “dev”", "f:1: “dev” is in typographic quotes"},
		"tabs in YAML": {"a:\n\t- b",
			"f:2: this is not valid YAML: found character that cannot start any token; indent with plain spaces"},
		"a slip far down a list": {"x: 1\na:\n  - b: 1\n  - b: 2\n   c: 3\n  - b: 4", "f:5: this is not valid YAML"},
		"a Markdown fence": {"```yaml\na: 1\n```", "f:1: this is not valid YAML: found character that cannot start any token; " +
			"indent with plain spaces, not tabs, and remove or quote text that begins with `"},
		"a no-break space": {"a:\u00a01\nb: 2",
			"f:2: this is not valid YAML: mapping values are not allowed in this context; " + plainText},
		"a typographic dash": {"a:\n- b\n– c\nd: 1", "f:3: this is not valid YAML: could not find expected ':'; " + plainText},
		"kubectl describe": {"Name:  a\nNamespace:  b\n\nData\n====\nc:\n",
			"f:4: this is not valid YAML: could not find expected ':'; " + plainText},
		"an open quote":            {"a: 1\nb: \"x\nc: 2\n", "f:2: this is not valid YAML"},
		"JSON cut short":           {"{\"a\": [\n1,", "f:2: the JSON ends in the middle"},
		"a comment in JSON":        {"{\"a\": [\"x\",\n// y\n\"z\"]}", "f:2: this is not valid JSON"},
		"JSON cut after a key":     {"{\"a\": 1}\n{\"b\"", "f:2: the JSON ends in the middle"},
		"a trailing comma in JSON": {"{\"a\": [\n1,]}", "f:2: this is not valid JSON"},
		"text after JSON":          {"{\"a\": 1}\n}", "f:2: this is not valid JSON"},
		"Latin-1":                  {"a: 1\nb: \xe9", "f:2: this is not UTF-8 or UTF-16 text"},
		"UTF-16 cut short":         {inUTF16(binary.LittleEndian, "\ufeffa: 12")[:11], "f:1: this is not UTF-8 or UTF-16 text"},
		"a binary file":            {"PK\x03\x04\x00\x00", "f:1: this is not UTF-8 or UTF-16 text"},
	} {
		t.Run(name, func(t *testing.T) {
			docs, problems := read("f", strings.NewReader(c.text), textfile.MiB)
			if docs != nil || len(problems) != 1 || !strings.HasPrefix(problems.Err().Error(), c.want) {
				t.Errorf("read %d documents with %v, want only %s", len(docs), problems, c.want)
			}
		})
	}
}

func TestOversizedFileIsRefusedUnread(t *testing.T) {
	name := filepath.Join(t.TempDir(), "big")
	if err := os.WriteFile(name, []byte("0123456789"), 0o600); err != nil {
		t.Fatal(err)
	}
	file, err := os.Open(name)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = file.Close() })
	if _, problems := read(name, file, 9); !problems.Failed() {
		t.Error("ten bytes passed a limit of nine")
	}
	if rest, _ := io.ReadAll(file); len(rest) != 10 {
		t.Errorf("%d of ten bytes are left unread", len(rest))
	}
}

func TestEmbedded(t *testing.T) {
	for name, c := range map[string]struct {
		text, want string
		lastLine   int
	}{
		"a block keeps the file's lines":   {"x: 1\nv: |\n  - a\n  - 012\n", "[a 012]", 4},
		"a quoted string is on one line":   {"x: 1\nv: \"- a\\n- b\\n\"", "[a b]", 2},
		"JSON may be inside":               {"v: |\n  [{\"a\": 1},\n   {\"b\": 2}]", "[{a=1} {b=2}]", 3},
		"a list written directly is given": {"v:\n- a", "[a]", 2},
	} {
		t.Run(name, func(t *testing.T) {
			report := &textfile.Report{File: "f"}
			got := report.Embedded(report.Read(strings.NewReader(c.text), textfile.MiB)[0].Get("v"), textfile.MiB)
			if show(got) != c.want || got.Items[len(got.Items)-1].Line != c.lastLine || report.Errors() > 0 {
				t.Errorf("read %s with %v, want %s ending on line %d", show(got), report.Problems(), c.want, c.lastLine)
			}
		})
	}
}

func TestNearest(t *testing.T) {
	known := []string{"principal", "type", "groups", "policies", "breakGlass"}
	for word, want := range map[string]string{
		"principle": "principal", "principalArn": "principal", "break_glass": "breakGlass", "Groups": "groups",
		"policy": "policies", "tpye": "type", "tags": "", "": "", "description": "",
	} {
		if got, ok := plain.Nearest(word, known); got != want || ok != (want != "") {
			t.Errorf("Nearest(%q) = %q, want %q", word, got, want)
		}
	}
}

func TestReportKeepsProblemsShortSortedAndInert(t *testing.T) {
	report := &textfile.Report{File: "a\nb"}
	report.Error(9, strings.Repeat("é", 5000), "fix")
	report.Warn(2, "\x1b[2J", "fix")
	report.Warn(2, "\x1b[2J", "fix")
	got := report.Problems()
	if len(got) != 2 || got[0].String() != `a\nb:2: warning: \x1b[2J; fix` || len(got[1].Cause) > 1000 {
		t.Errorf("got %v", got)
	}
	if warnings := got.Only(textfile.Warning); warnings.Failed() || warnings.Err() != nil {
		t.Error("a warning counts as a failure")
	}
}
