package campaign

import (
	"reflect"
	"slices"
	"time"

	"eksdrift/internal/decide/timing"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/sim/ekssim"
)

// The clusters and their principals. They are few, so that moves often meet.
const (
	clusterPrefix access.ClusterARN = "arn:aws:eks:eu-west-1:111122223333:cluster/"
	// prod may have entries that AWS owns, stage may be rebuilt, and edge starts with no source of its own.
	prod                           = clusterPrefix + "prod"
	stage                          = clusterPrefix + "stage"
	edge                           = clusterPrefix + "edge"
	everyCluster access.ClusterARN = "arn:aws:eks:*:*:cluster/*"

	roles access.Principal = "arn:aws:iam::111122223333:role/"

	admin      = roles + "platform-admin"
	breakGlass = roles + "break-glass"
	dev        = roles + "teams/web-dev"
	deployer   = roles + "deployer"
	nodes      = roles + "nodes"
	capability = roles + "argo-cd"
	terraform  = roles + "ci/terraform"
	// No source declares these. The player acts as contractor, and gives access to intruder.
	contractor = roles + "contractor"
	intruder   = roles + "intruder"
	vendor     = roles + "vendor-agent"
)

// The sources. Each of them may name dev.
const (
	platformSource  desired.SourceName = "platform"
	pipelineSource  desired.SourceName = "terraform"
	fleetSource     desired.SourceName = "fleet"
	adminPolicy     access.PolicyName  = "AmazonEKSAdminPolicy"
	adminViewPolicy access.PolicyName  = "AmazonEKSAdminViewPolicy"
	viewPolicy      access.PolicyName  = "AmazonEKSViewPolicy"
	editPolicy      access.PolicyName  = "AmazonEKSEditPolicy"
	declaredName                       = "dev:{{SessionName}}"
	pipelineSession                    = "apply"
	kubeSystem                         = "kube-system"
)

func people() []access.Principal { return []access.Principal{admin, breakGlass, dev, deployer} }

// everyone lists the principals whose entries eksdrift may have to write.
func everyone() []access.Principal {
	return slices.Concat(people(), decoys(), []access.Principal{nodes, intruder, vendor})
}

func decoys() []access.Principal {
	return []access.Principal{roles + "decoy-1", roles + "decoy-2", roles + "decoy-3"}
}

func allNamespaces() []string { return []string{"web", "dev-*", kubeSystem} }

// randomQuirks sets every field, so that a new one is played both ways without further ado.
func (w *world) randomQuirks() ekssim.Quirks {
	var quirks ekssim.Quirks
	for _, field := range reflect.ValueOf(&quirks).Elem().Fields() {
		if w.oneIn(2) {
			continue
		}
		switch field.Interface().(type) {
		case bool:
			field.SetBool(true)
		case time.Duration:
			// Waits are whole seconds, so no read straddles the moment when a write shows.
			field.SetInt(int64(pick(w, 3*time.Second, timing.Lag) - time.Second/2))
		default:
			// A limit leaves room for the three groups or namespaces that may be declared, and for a stranger's one.
			field.SetInt(4)
		}
	}
	return quirks
}

// populate makes clusters that are as declared, and lets the stack audit them.
func (w *world) populate() {
	for _, p := range append(everyone(), terraform, contractor) {
		w.IAM.Ensure(string(p))
	}
	for _, arn := range []access.ClusterARN{prod, stage, edge} {
		w.addCluster(arn)
	}
	if w.oneIn(4) {
		w.cluster(prod).simulated().PutCapability(ekssim.Capability{Name: "argo", Role: string(capability), Type: "ARGOCD"})
	}
	if w.oneIn(3) {
		w.cluster(prod).toggleNodeGroup()
	}
	w.seedPlanes()
	if w.plot.baseline {
		w.push(w.randomBaseline())
	}
	for _, arn := range []access.ClusterARN{prod, stage} {
		platform := desired.Document{
			Cluster: arn, Source: platformSource, Settings: w.randomSettings(), Entries: []desired.Declaration{adminDeclaration(admin)},
		}
		if w.oneIn(3) {
			platform.Entries = append(platform.Entries, adminDeclaration(breakGlass))
		}
		w.push(platform, desired.Document{
			Cluster: arn, Source: pipelineSource, Entries: []desired.Declaration{w.randomDeclaration(dev)},
			ControlPlane: w.randomSection(w.cluster(arn).simulated().Plane()),
		})
	}
	for _, c := range w.clusters {
		c.seedAsDeclared()
	}
	// Nothing declares this admin of edge, who was there before eksdrift came.
	w.cluster(edge).seed(deployer, rightsIn(new(adminDeclaration(deployer).Entry)))
	w.pass(time.Minute)
}

func (w *world) randomSettings() *desired.Settings {
	settings := &desired.Settings{
		Mode:        pick(w, desired.Enforce, desired.Enforce, desired.Enforce, desired.Enforce, desired.Repair, desired.Alert),
		MaxRemovals: new(pick(w, 1, 3, 10, 10)),
	}
	if w.plot.trusted {
		settings.TrustedWriters = access.Patterns{access.Pattern(terraform)}
	}
	if w.plot.ignore && w.oneIn(2) {
		settings.Ignore = access.Patterns{access.Pattern(pick(w, dev, deployer))}
	}
	return settings
}

func (w *world) randomBaseline() desired.Document {
	doc := desired.Document{
		Cluster: everyCluster, Source: fleetSource, Settings: w.randomSettings(), Entries: []desired.Declaration{adminDeclaration(admin)},
	}
	if w.oneIn(2) {
		doc.Entries = append(doc.Entries, w.randomDeclaration(dev))
	}
	doc.ControlPlane = w.randomSection(hardenedPlane())
	return doc
}

func adminDeclaration(p access.Principal) desired.Declaration {
	policies := map[access.Policy]access.Scope{access.ClusterAdminPolicy.In(p.Partition()): access.ClusterScope()}
	return desired.Declaration{Entry: access.Entry{Principal: p, Policies: policies}, BreakGlass: p == breakGlass}
}

func (w *world) randomDeclaration(p access.Principal) desired.Declaration {
	entry := access.Entry{
		Principal: p, Username: pick(w, "", declaredName), Groups: w.randomGroups(), Policies: map[access.Policy]access.Scope{},
	}
	for range 1 + w.random.IntN(2) {
		entry.Policies[w.randomPolicy().In(p.Partition())] = w.randomScope()
	}
	return desired.Declaration{Entry: entry}
}

func (w *world) randomPolicy() access.PolicyName {
	return pick(w, viewPolicy, viewPolicy, editPolicy, editPolicy, adminViewPolicy, access.ClusterAdminPolicy)
}

func (w *world) randomGroups() []string {
	return pick(w, nil, []string{"developers"}, []string{"auditors", "developers"})
}

func (w *world) randomScope() access.Scope {
	if w.oneIn(2) {
		return access.ClusterScope()
	}
	return access.Namespaces(pick(w, allNamespaces()...), pick(w, allNamespaces()...))
}
