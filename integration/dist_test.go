//go:build integration

package integration

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"debug/elf"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"eksdrift/internal/sim/sandbox"
)

const releaseVersion = "v0.0.0-test"

// releaseFile returns the path of a file that `make dist` has put into a folder.
func releaseFile(dist, name string) string {
	return filepath.Join(dist, "eksdrift_"+releaseVersion+"_"+name)
}

func TestDist(t *testing.T) {
	t.Parallel()
	dist := t.TempDir()
	for _, earlier := range []string{"template.yaml", "infra.tar.gz", "function_audit.zip"} {
		check(t, os.WriteFile(filepath.Join(dist, "eksdrift_v0.0.0-earlier_"+earlier), nil, 0o600))
	}
	developer(t, "make").run(t, "dist", "DIST="+dist, "VERSION="+releaseVersion, "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH)

	// Terraform spends a minute in the provider's fixed waits, so the other checks run meanwhile.
	var deploying sync.WaitGroup
	defer deploying.Wait()
	deploying.Go(func() {
		t.Run("Terraform deploys a hub and a member", func(t *testing.T) { checkDeployWithTerraform(t, dist) })
	})

	t.Run("every file has its checksum, and no earlier release is left", func(t *testing.T) {
		files, err := filepath.Glob(filepath.Join(dist, "eksdrift_*"))
		check(t, err)
		var want strings.Builder
		for _, path := range files {
			fmt.Fprintf(&want, "%x  %s\n", sha256.Sum256([]byte(readFile(t, path))), filepath.Base(path))
		}
		if got := readFile(t, filepath.Join(dist, "checksums.txt")); got != want.String() {
			t.Errorf("checksums.txt:\n%swant:\n%s", got, &want)
		}
	})

	functions, err := os.ReadDir(inCheckout(t, "functions"))
	check(t, err)
	for _, function := range functions {
		t.Run(function.Name()+" is a static arm64 bootstrap", func(t *testing.T) {
			checkFunctionZip(t, releaseFile(dist, "function_"+function.Name()+".zip"))
		})
	}

	t.Run("the archive's CLI works outside the checkout", func(t *testing.T) {
		tar := isolated(t, "tar")
		tar.run(t, "-xzf", releaseFile(dist, runtime.GOOS+"_"+runtime.GOARCH+".tar.gz"))
		path := filepath.Join(tar.dir, "eksdrift")
		if got := isolated(t, path).run(t, "version"); !strings.Contains(got, releaseVersion) {
			t.Errorf("version is %q, want %s", got, releaseVersion)
		}
		if got := isolated(t, path).run(t, "completion", "bash"); !strings.Contains(got, "complete -o") {
			t.Errorf("the completion script registers nothing:\n%s", got)
		}
		checkFirstUse(t, path)
	})

	t.Run("the template passes cfn-lint", func(t *testing.T) {
		python(t).run(t, "-c", cfnLint, releaseFile(dist, "template.yaml"))
	})
	t.Run("the template differs from template.yaml only in its code", func(t *testing.T) { checkSameStack(t, dist) })
	t.Run("the AWS CLI deploys the stack", func(t *testing.T) { checkDeployWithTheCLI(t, dist) })
}

func TestInstallFromAClone(t *testing.T) {
	t.Parallel()
	clone, bin := t.TempDir(), t.TempDir()
	developer(t, "git").run(t, "clone", "--quiet", "file://"+inCheckout(t, "."), clone)
	developer(t, "make", "GOBIN="+bin).run(t, "-C", clone, "install")
	check(t, os.RemoveAll(clone))
	checkFirstUse(t, filepath.Join(bin, "eksdrift"))
}

func checkFunctionZip(t *testing.T, path string) {
	t.Helper()
	archive, err := zip.OpenReader(path)
	check(t, err)
	defer func() { check(t, archive.Close()) }()
	if len(archive.File) != 1 || archive.File[0].Mode()&0o001 == 0 {
		t.Fatalf("want one file that anyone may run, got %d, the first with mode %s", len(archive.File), archive.File[0].Mode())
	}
	content, err := fs.ReadFile(archive, "bootstrap")
	check(t, err)
	binary, err := elf.NewFile(bytes.NewReader(content))
	check(t, err)
	if binary.Machine != elf.EM_AARCH64 {
		t.Errorf("built for %s", binary.Machine)
	}
	if slices.ContainsFunc(binary.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		t.Error("it needs a dynamic loader")
	}
}

// checkFirstUse imports a cluster and plans against it, with nothing deployed.
func checkFirstUse(t *testing.T, path string) {
	t.Helper()
	r, cluster := startRig(t, sandbox.Options{Scope: sandbox.NoStack})
	cli := isolated(t, path, r.Env()...)
	cli.write(t, "prod.yaml", cli.run(t, "import", "live", "--cluster", "prod"))
	cli.run(t, "plan", "-f", "prod.yaml")

	cluster.RemoveEntry(admin)
	const findingsRemain = 2
	if got := cli.expect(t, findingsRemain, "plan", "-f", "prod.yaml", "-o", "json"); !strings.Contains(got, `"missing-entry"`) {
		t.Errorf("the plan does not miss the deleted entry:\n%s", got)
	}
}
