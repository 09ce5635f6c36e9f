package statefile_test

import (
	"fmt"
	"strings"
	"testing"

	"eksdrift/internal/format/statefile"
	"eksdrift/internal/format/textfile"
)

func TestTooManyValuesAreRefusedUnparsed(t *testing.T) {
	for name, text := range map[string]string{
		"in flow style":  entryHead + "  groups: [" + strings.Repeat("a,", textfile.MaxValues) + "a]",
		"in block style": strings.Repeat("- {}\n", textfile.MaxValues/2+1),
		"as documents":   strings.Repeat("---\n", textfile.MaxValues+1),
		"in JSON":        `{"entries": [` + strings.Repeat("0,", textfile.MaxValues) + "0]}",
	} {
		t.Run(name, func(t *testing.T) {
			_, problems := parseText(text)
			wantProblems(t, problems, "f: the file has more values than the limit of 2,000,000")
		})
	}
}

func TestTheFirstProblemsAreListedAndTheRestCounted(t *testing.T) {
	const many = 1500
	file := func(name, line string) statefile.Input {
		return statefile.Input{Name: name, Reader: strings.NewReader(entryHead + "  groups:\n" + strings.Repeat(line, many))}
	}
	_, problems := statefile.ParseAll(file("warnings", "  - a, b\n"), file("first", "  -\n"), file("second", "  -\n"))
	// The second and third file also declare the first one's source again.
	wantErrors := 2 * (many + 1)
	if len(problems) != textfile.MaxProblems+2 || problems.Count(textfile.Error) != wantErrors || problems.Count(textfile.Warning) != many {
		t.Fatalf("got %d problems, for %d errors and %d warnings",
			len(problems), problems.Count(textfile.Error), problems.Count(textfile.Warning))
	}
	wantProblems(t, problems[textfile.MaxProblems-1:], "first:104: an item of `groups` is empty",
		fmt.Sprintf("first: %d more errors are not shown", wantErrors-textfile.MaxProblems), "warnings: warning: 1500 more warnings")
}

// BenchmarkSources parses sources that all declare one principal, which is where a merge could be quadratic.
func BenchmarkSources(b *testing.B) {
	for _, sources := range []int{1000, 10000} {
		var file strings.Builder
		for i := range sources {
			fmt.Fprintf(&file, "---\n%s  groups: [g%d]\n  policies: [{name: AmazonEKSViewPolicy, namespaces: [n%[2]d]}]\nsource: s%[2]d\n",
				entryHead, i)
		}
		b.Run(fmt.Sprint(sources), func(b *testing.B) {
			for b.Loop() {
				if documents, problems := parseText(file.String()); len(documents) != sources {
					b.Fatal(problems)
				}
			}
		})
	}
}
