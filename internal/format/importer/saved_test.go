package importer_test

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"eksdrift/internal/format/importer"
	"eksdrift/internal/format/importer/awsauth"
	"eksdrift/internal/format/importer/eksctl"
	"eksdrift/internal/format/importer/terraform"
)

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for path, format := range map[string]importer.Format{
		"awsauth/testdata/aws-auth.yaml": awsauth.Import,
		"eksctl/testdata/cluster.yaml":   eksctl.Import,
		"terraform/testdata/state.json":  terraform.Import,
	} {
		clean := contents(t, path)
		want, wantSaid := scenario{file: clean, cluster: prod}.run(t, format)
		windows := strings.ReplaceAll(clean, "\n", "\r\n")
		powerShell, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
		if err != nil {
			t.Fatal(err)
		}
		for name, file := range map[string]string{"BOM": "\ufeff" + clean, "CRLF": windows, "UTF-16": powerShell} {
			t.Run(path+" with "+name, func(t *testing.T) {
				if got, said := (scenario{file: file, cluster: prod}).run(t, format); len(got) != 4 || !slices.Equal(got, want) || said != wantSaid {
					t.Errorf("got %q and\n%s\nwant %q and\n%s", got, said, want, wantSaid)
				}
			})
		}
	}
}

// fuzz holds a format to what scenario.run checks: a failure, or else valid desired state.
func fuzz(f *testing.F, format importer.Format, cluster string, seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed, false)
		f.Add(seed, true)
	}
	f.Fuzz(func(t *testing.T, file string, skip bool) {
		scenario{file: file, cluster: cluster, skip: skip}.run(t, format)
	})
}

func FuzzAWSAuth(f *testing.F) {
	fuzz(f, awsauth.Import, prod, contents(f, "awsauth/testdata/aws-auth.yaml"))
}

func FuzzEksctl(f *testing.F) {
	fuzz(f, eksctl.Import, "", contents(f, "eksctl/testdata/cluster.yaml"))
}

func FuzzTerraform(f *testing.F) {
	fuzz(f, terraform.Import, "", contents(f, "terraform/testdata/state.json"), contents(f, "terraform/testdata/plan.json"),
		rawState(rawEntry("module.a", "eu-west-1", "web"), rawAssociation("", "web", "View")))
}
