package importer_test

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"eksdrift/internal/format/importer"
	"eksdrift/internal/format/statefile"
	"eksdrift/internal/model/access"
)

const (
	prod = "arn:aws:eks:eu-west-1:111122223333:cluster/prod"
	role = "arn:aws:iam::111122223333:role/"
)

// account locates clusters in account 111122223333, and knows the principals that it holds.
type account []access.Principal

func (account) Locate(_ context.Context, name string, region access.Region) (access.ClusterARN, error) {
	return access.NewClusterARN("111122223333", cmp.Or(region, "eu-west-1"), name)
}

func (account) Caller() access.Principal { return role + "operator" }

func (a account) Spelling(_ context.Context, p access.Principal) (access.Principal, bool, error) {
	for _, known := range a {
		if known.SameName(p) {
			return known, true, nil
		}
	}
	return "", false, nil
}

// scenario is an import, and what it must give.
type scenario struct {
	file, cluster string
	skip          bool
	// iam is nil offline.
	iam importer.IAM
	// want has a line for each cluster, as REGION/NAME, and for each entry. It is empty if the import fails.
	want []string
	// says are patterns that the messages must match.
	says []string
}

// run returns the result in the form of want, and the messages. Whatever is imported must be
// valid desired state.
func (s scenario) run(t testing.TB, format importer.Format) (lines []string, said string) {
	t.Helper()
	target, err := importer.ParseTarget(s.cluster)
	if err != nil {
		t.Fatal(err)
	}
	job := importer.Job{Log: importer.NewLog("in"), Target: target, Clusters: account{}, IAM: s.iam}
	job.Log.SkipInvalid = s.skip
	all, err := job.Run(t.Context(), format, strings.NewReader(s.file))
	for _, problem := range job.Log.Problems() {
		said += problem.String() + "\n"
	}
	if err != nil {
		said += err.Error()
	}
	if failed := err != nil || job.Log.Errors() > 0; failed != (len(all) == 0) {
		t.Fatalf("there are %d documents after:\n%s", len(all), said)
	}
	for _, one := range all {
		var text strings.Builder
		if err := statefile.Render(&text, one.Document); err != nil {
			t.Fatal(err)
		}
		if _, problems := statefile.Parse("out", strings.NewReader(text.String())); problems.Failed() || one.Settings != nil {
			t.Fatalf("the result is not fit to push: %v\n%s", problems.Err(), &text)
		}
		lines = append(lines, fmt.Sprintf("%s/%s", one.Cluster.Region(), one.Cluster.Name()))
		for _, entry := range one.Entries {
			lines = append(lines, fmt.Sprintf("%s: %s", entry.Principal.Resource(), &entry.Entry))
		}
	}
	return lines, said
}

func check(t *testing.T, format importer.Format, scenarios map[string]scenario) {
	t.Helper()
	for name, s := range scenarios {
		t.Run(name, func(t *testing.T) {
			lines, said := s.run(t, format)
			if got, want := strings.Join(lines, "\n"), strings.Join(s.want, "\n"); got != want {
				t.Errorf("got:\n%s\nwant:\n%s\nmessages:\n%s", got, want, said)
			}
			for _, pattern := range s.says {
				if !regexp.MustCompile(pattern).MatchString(said) {
					t.Errorf("no message matches %s:\n%s", pattern, said)
				}
			}
			if strings.Contains(said, "hunter2") {
				t.Errorf("a message holds a secret:\n%s", said)
			}
		})
	}
}

func contents(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func list(items ...string) []string { return items }

const clusterAdmin = "AmazonEKSClusterAdminPolicy (cluster)"
