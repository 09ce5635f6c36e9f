package terraform_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"eksdrift/internal/format/importer"
	"eksdrift/internal/format/importer/terraform"
	"eksdrift/internal/format/textfile"
	"eksdrift/internal/model/access"
)

const prod = "arn:aws:eks:eu-west-1:111122223333:cluster/prod"

func open(t testing.TB, path string) *os.File {
	t.Helper()
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = file.Close() })
	return file
}

func TestPlanExposesItsChanges(t *testing.T) {
	file, problems := terraform.Read("plan.json", open(t, "testdata/plan.json"))
	want := []terraform.Change{{
		Address: "aws_eks_access_entry.admin", PreviousAddress: "aws_eks_access_entry.creator", Line: 2, Kind: terraform.EntryKind,
		Actions: []terraform.Action{terraform.Create, terraform.Delete}, Reason: "replace_because_cannot_update",
		Before: &terraform.Values{Cluster: "prod", ClusterARN: prod, Region: "eu-west-1", Principal: "arn:aws:iam::111122223333:role/admin"},
		After: &terraform.Values{Cluster: "prod", ClusterARN: prod, Region: "eu-west-1",
			Origin: terraform.Origin{Address: "aws_eks_access_entry.admin", Attribute: "principal_arn"}, Groups: []string{"ops"}, Configured: true,
			Unknown: []terraform.Attribute{terraform.PrincipalARN, terraform.Groups}},
	}, {
		Address: "aws_eks_access_policy_association.web", Line: 9, Kind: terraform.AssociationKind,
		Actions: []terraform.Action{terraform.Update}, Importing: true, ImportID: "prod#web#view",
		After: &terraform.Values{Cluster: "prod", Scope: access.Namespaces("web"), Unknown: []terraform.Attribute{terraform.AccessScope}},
	}, {
		Address: "aws_eks_cluster.this", Line: 13, Kind: terraform.ClusterKind, Actions: []terraform.Action{terraform.Create},
		After: &terraform.Values{Cluster: "test", Region: "us-east-1", AuthMode: access.AuthAPI, CreatorAdmin: new(false), Configured: true},
	}}
	if diff := cmp.Diff(want, file.Changes, cmpopts.IgnoreFields(terraform.Change{}, "Waits")); diff != "" || len(problems) > 0 {
		t.Errorf("problems %v, changes (-want +got):\n%s", problems, diff)
	}
}

func TestNothingElseIsKept(t *testing.T) {
	file, _ := terraform.Read("state.json", open(t, "testdata/state.json"))
	if kept := fmt.Sprintf("%+v", file); len(file.Resources) != 3 || strings.Contains(kept, "hunter2") {
		t.Errorf("kept %s", kept)
	}
}

func TestOversizedFileIsRefusedUnread(t *testing.T) {
	path := filepath.Join(t.TempDir(), "huge.json")
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Truncate(path, int64(terraform.MaxFileSize)+1); err != nil {
		t.Fatal(err)
	}
	if _, problems := terraform.Read(path, open(t, path)); !strings.Contains(fmt.Sprint(problems), "limit of 256 MiB") {
		t.Errorf("the problems are %v", problems)
	}
}

// writeState writes a state of 100 MiB: 3,000 entries with a policy each, among small resources.
func writeState(w io.Writer) error {
	const eks = `{"address": "%[1]s.r%[2]d", "mode": "managed", "type": "%[1]s",
		"values": {"cluster_name": "prod", "principal_arn": "arn:aws:iam::111122223333:role/r%[2]d", %[3]s}},`
	other := `{"address": "aws_instance.a", "mode": "managed", "type": "aws_instance", "values": {` +
		`"rules": [` + strings.Repeat(`{"port": 443, "cidrs": ["10.0.0.0/8"], "note": "a \"quoted\" word"}, `, 12) + "null]}}"
	out := bufio.NewWriter(w)
	fmt.Fprint(out, `{"format_version": "1.0", "values": {"root_module": {"child_modules": [{"resources": [`)
	for i := range access.MaxEntries {
		fmt.Fprintf(out, eks, terraform.EntryKind, i, `"type": "STANDARD"`)
		fmt.Fprintf(out, eks, terraform.AssociationKind, i, `"policy_arn": "AmazonEKSViewPolicy", "access_scope": [{"type": "cluster"}]`)
	}
	for range int(100*textfile.MiB) / len(other) {
		fmt.Fprintln(out, other+",")
	}
	fmt.Fprint(out, other+"]}]}}}")
	return out.Flush()
}

// BenchmarkImport also reports all the memory that the process has had from the system, which
// bounds its peak.
func BenchmarkImport(b *testing.B) {
	state, err := os.Create(filepath.Join(b.TempDir(), "state.json"))
	if err != nil {
		b.Fatal(err)
	}
	if err := errors.Join(writeState(state), state.Close()); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		job := importer.Job{Log: importer.NewLog("state"), Target: importer.Target{ARN: prod, Name: "prod"}}
		all, err := job.Run(b.Context(), terraform.Import, open(b, state.Name()))
		if err != nil || len(all) != 1 || len(all[0].Entries) != access.MaxEntries {
			b.Fatalf("got %d documents, error %v, problems %v", len(all), err, job.Log.Problems())
		}
	}
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	b.ReportMetric(float64(memory.Sys)/float64(textfile.MiB), "peak-MiB")
}
