package preflight_test

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"slices"
	"testing"

	"eksdrift/internal/advise/preflight"
	"eksdrift/internal/format/importer/terraform"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
)

func readPlan(t *testing.T, name string) terraform.File {
	t.Helper()
	text, err := os.ReadFile("../../../../shared/corpus/terraform/" + name)
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip("the corpus is absent")
	}
	plan, problems := terraform.Read(name, bytes.NewReader(text))
	if err := errors.Join(err, problems.Err()); err != nil {
		t.Fatal(err)
	}
	return plan
}

func TestPlansThatTerraformWrote(t *testing.T) {
	applied := readPlan(t, "plan-nochange.json")
	records := map[access.Principal]drift.Record{}
	for _, r := range applied.Resources {
		if r.Kind == terraform.EntryKind {
			records[r.Principal] = drift.Record{Entry: new(r.Entry()).Normal()}
		}
	}
	cluster := applied.Resources[0].ClusterARN
	check := func(plan terraform.File, records map[access.Principal]drift.Record) preflight.Report {
		parts, rest := preflight.Split(plan)
		if len(parts) != 1 || len(rest.Unchecked) > 0 {
			t.Fatalf("got %d clusters and %q, want one cluster", len(parts), rest.Unchecked)
		}
		live := drift.Live{Cluster: drift.Cluster{ARN: cluster, AuthMode: access.AuthAPI}, Records: records}
		return preflight.Check(parts[0], preflight.Facts{Cluster: cluster, Live: live})
	}
	first := readPlan(t, "plan-create.json")

	t.Run("a plan without changes is clear", func(t *testing.T) {
		if report := check(applied, records); report.State != preflight.Clear || len(report.Unchecked) > 0 {
			t.Errorf("got %+v", report)
		}
	})
	t.Run("the first plan is clear but for its unknown principal", func(t *testing.T) {
		report := check(first, nil)
		if report.State != preflight.Clear ||
			!slices.Contains(report.Unchecked, "aws_eks_access_entry.ci: its principal is unknown until apply") {
			t.Errorf("got %+v", report)
		}
	})
	t.Run("the first plan conflicts once its entries exist", func(t *testing.T) {
		problems := access.Filter(check(first, records).Problems, func(p preflight.Problem) bool { return p.Kind == preflight.EntryExists })
		if len(problems) != len(records)-1 {
			t.Errorf("got %+v, want a conflict for each of the %d known principals", problems, len(records)-1)
		}
	})
}
