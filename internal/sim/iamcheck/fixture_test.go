package iamcheck_test

import (
	"fmt"
	"strings"
	"testing"

	"eksdrift/internal/model/access"
	"eksdrift/internal/sim/ekssim"
	"eksdrift/internal/sim/rig"
	"eksdrift/internal/sim/sandbox"
)

func start(t *testing.T, options sandbox.Options) *rig.Rig {
	t.Helper()
	options.InMemory = true
	r, err := rig.New(t.Context(), options)
	ok(t, err)
	t.Cleanup(func() { ok(t, r.Close()) })
	return r
}

func atMode(mode string) sandbox.Options {
	return sandbox.Options{Parameters: map[string]string{"MaxMode": mode}}
}

func role(r *rig.Rig, name string) access.Principal { return access.Principal(r.RoleARN(name)) }

func roleIn(account, name string) access.Principal {
	return access.Principal("arn:aws:iam::" + account + ":role/" + name)
}

// seed makes a cluster with every kind of principal and of entry owner, and returns it with a
// file that declares it as it is.
func seed(r *rig.Rig) (*ekssim.Cluster, string) { return seedIn(r, r.Account) }

func seedIn(r *rig.Rig, account string) (*ekssim.Cluster, string) {
	name := func(role string) string { return string(roleIn(account, role)) }
	admin, user := name("platform-admin"), "arn:aws:iam::"+account+":user/auditor"
	c := r.EKS.AddCluster(ekssim.Spec{
		ARN: "arn:aws:eks:" + r.Region + ":" + account + ":cluster/prod", AuthenticationMode: string(access.AuthAPIAndConfigMap), Creator: admin,
	})
	c.PutNodeGroup(ekssim.NodeGroup{Name: "system", Role: name("nodes")})
	c.PutFargateProfile(ekssim.FargateProfile{Name: "jobs", Role: name("pods")})
	c.PutCapability(ekssim.Capability{Name: "ack", Role: name("ack")})
	c.SetPlane(ekssim.Plane{Providers: []ekssim.Provider{{Name: "corp", IssuerURL: "https://id.example.com", ClientID: "eks"}}})
	var file strings.Builder
	fmt.Fprintf(&file, "apiVersion: eksdrift/v1\ncluster: %s\nsettings: {mode: enforce}\nentries:\n"+
		"  - {principal: %q, policies: [{name: AmazonEKSClusterAdminPolicy, scope: cluster}]}\n", c.ARN(), admin)
	viewers := []string{user}
	for i := range 12 { // So many that IAM is listed, not asked for each.
		viewers = append(viewers, name(fmt.Sprint("team-", i)))
	}
	for _, viewer := range viewers {
		c.PutEntry(ekssim.Entry{Principal: viewer, Policies: []ekssim.Association{ekssim.Policy("AmazonEKSViewPolicy")}})
		fmt.Fprintf(&file, "  - {principal: %q, policies: [{name: AmazonEKSViewPolicy, scope: cluster}]}\n", viewer)
	}
	r.IAM.Ensure(name("contractor"))
	return c, file.String()
}

// driftEveryWay makes changes whose repair takes each of EKS's five writes.
func driftEveryWay(t *testing.T, r *rig.Rig, c *ekssim.Cluster) {
	t.Helper()
	account := string(access.ClusterARN(c.ARN()).Account())
	ctx, console := t.Context(), r.Console(access.ClusterARN(c.ARN()))
	ok(t, console.Delete(ctx, roleIn(account, "nodes")))
	ok(t, console.Delete(ctx, access.Principal("arn:aws:iam::"+account+":user/auditor")))
	ok(t, console.Update(ctx, roleIn(account, "team-1"), "", "extra"))
	ok(t, console.Associate(ctx, roleIn(account, "team-2"), "AmazonEKSEditPolicy"))
	ok(t, console.Create(ctx, access.Entry{Principal: roleIn(account, "contractor")}))
}
