package campaign

import (
	"reflect"
	"time"

	"eksdrift/internal/decide/timing"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/sim/ekssim"
)

// The cluster and its principals. They are few, so that moves often meet.
const (
	prod  access.ClusterARN = "arn:aws:eks:eu-west-1:111122223333:cluster/prod"
	roles access.Principal  = "arn:aws:iam::111122223333:role/"

	admin      = roles + "platform-admin"
	breakGlass = roles + "break-glass"
	dev        = roles + "teams/web-dev"
	deployer   = roles + "deployer"
	nodes      = roles + "nodes"
	capability = roles + "argo-cd"
	terraform  = roles + "ci/terraform"
)

// The sources. Two of them may name dev.
const (
	platformSource  desired.SourceName = "platform"
	pipelineSource  desired.SourceName = "terraform"
	viewPolicy      access.PolicyName  = "AmazonEKSViewPolicy"
	editPolicy      access.PolicyName  = "AmazonEKSEditPolicy"
	declaredName                       = "dev:{{SessionName}}"
	pipelineSession                    = "apply"
)

func people() []access.Principal { return []access.Principal{admin, breakGlass, dev, deployer} }

// everyone lists the principals whose entries eksdrift may have to write.
func everyone() []access.Principal { return append(people(), nodes) }

func allNamespaces() []string { return []string{"web", "dev-*", "ops"} }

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
			field.SetInt(int64(len(allNamespaces())))
		}
	}
	return quirks
}

// populate makes a cluster that is as declared, and lets the stack audit it.
func (w *world) populate() {
	w.cluster = w.EKS.AddCluster(ekssim.Spec{
		ARN: string(prod), AuthenticationMode: pick(w, ekssim.API, ekssim.APIAndConfigMap), NoServiceRole: w.oneIn(2),
	})
	for _, p := range everyone() {
		w.IAM.Ensure(string(p))
	}
	if w.oneIn(4) {
		w.cluster.PutCapability(ekssim.Capability{Name: "argo", Role: string(capability), Type: "ARGOCD"})
	}
	if w.oneIn(3) {
		w.toggleNodeGroup()
	}
	documents := []desired.Document{
		{Cluster: prod, Source: platformSource, Settings: w.randomSettings(), Entries: []desired.Declaration{adminDeclaration(admin)}},
		{Cluster: prod, Source: pipelineSource, Entries: []desired.Declaration{w.randomDeclaration(dev)}},
	}
	if w.oneIn(3) {
		documents[0].Entries = append(documents[0].Entries, adminDeclaration(breakGlass))
	}
	for _, doc := range documents {
		for _, e := range doc.Entries {
			entry := ekssim.Entry{Principal: string(e.Principal), Username: e.Username, Groups: e.Groups}
			for _, policy := range e.PolicyList() {
				entry.Policies = append(entry.Policies, ekssim.Policy(string(policy), e.Scope(policy).Namespaces...))
			}
			w.cluster.PutEntry(entry)
		}
	}
	w.push(documents...)
	w.pass(time.Minute)
}

func (w *world) randomSettings() *desired.Settings {
	settings := &desired.Settings{
		Mode:        pick(w, desired.Enforce, desired.Enforce, desired.Enforce, desired.Enforce, desired.Repair, desired.Alert),
		MaxRemovals: new(pick(w, 1, 3, 10, 10)),
	}
	if w.seed%4 != 0 { // By the seed, so that every push of a history agrees.
		settings.TrustedWriters = access.Patterns{access.Pattern(terraform)}
	}
	return settings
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
	return pick(w, viewPolicy, editPolicy, editPolicy, access.ClusterAdminPolicy)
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
