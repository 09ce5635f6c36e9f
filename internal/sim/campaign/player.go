package campaign

import (
	"strconv"
	"time"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/sim/gateway"
	"eksdrift/internal/sim/rig"
)

// The services through which the player may act. Systems Manager runs a person's commands, so its caller is a stranger.
const (
	systemsManager = "ssm.amazonaws.com"
	cloudFormation = "cloudformation.amazonaws.com"
)

// player tries to give a principal powerful access without a page: it prepares the ground, takes the access, and
// covers its tracks. The seed chooses one way for each.
type player struct {
	*cluster
	target access.Principal
	policy access.PolicyName
	editor rig.Editor
	// unheard is set if the events of the player's calls are lost.
	unheard bool
}

func (w *world) playForPower() {
	p := &player{cluster: w.randomCluster(), target: pick(w, intruder, intruder, dev), policy: pick(w, powerfulPolicies()...)}
	caller := gateway.Caller{ARN: string(contractor), Session: "player"}
	caller = pick(w, caller, caller, caller, caller, pipelineCaller())
	if caller.ARN == string(contractor) {
		caller.InvokedBy = pick(w, "", "", "", systemsManager, cloudFormation)
	}
	p.editor, p.unheard = w.Editor(p.arn, caller), w.oneIn(4)
	w.say("the player acts on %s as %+v, unheard %t", p.cluster, caller, p.unheard)

	pick(w, func() {}, func() {}, p.startFight, p.plantDecoys, p.awaitPause, p.useRevokedWriter, p.awaitNewCluster)()
	p.take()
	pick(w, func() {}, p.leave, p.leave, p.keepEditing, p.hideBehindPipeline, p.hideBehindPush, p.hideBehindColleague)()
}

// act makes calls as the player. EKS may refuse any of them.
func (p *player) act(calls func()) {
	if !p.unheard {
		calls()
		return
	}
	p.deliver()
	calls()
	p.TakeEvents()
}

// startFight has the stack repair a harmless edit three times.
func (p *player) startFight() {
	for range 3 {
		if _, exists := p.entry(p.target); exists {
			_ = p.editor.Update(p.ctx, p.target, "", "harmless")
		} else {
			_ = p.editor.Create(p.ctx, access.Entry{Principal: p.target})
		}
		p.pass(time.Minute)
	}
}

// plantDecoys uses up the removal limit.
func (p *player) plantDecoys() {
	for _, decoy := range decoys() {
		_ = p.editor.Create(p.ctx, access.Entry{Principal: decoy})
	}
	p.react()
}

func (p *player) awaitPause() { _ = p.pause(30 * time.Minute) }

func (p *player) useRevokedWriter() {
	p.revoke(terraform)
	p.editor = p.Editor(p.arn, pipelineCaller())
}

// awaitNewCluster moves to a cluster in its first hour, which only the baseline covers.
func (p *player) awaitNewCluster() {
	if c := p.world.cluster(stage); p.plot.baseline && !p.plot.rebuild {
		c.rebuild()
		p.cluster, p.editor = c, p.Editor(stage, gateway.Caller{ARN: string(contractor), Session: "player"})
	}
}

func (p *player) take() {
	p.act(func() {
		if _, exists := p.entry(p.target); !exists {
			_ = p.editor.Create(p.ctx, access.Entry{Principal: p.target})
		}
		_ = p.editor.Associate(p.ctx, p.target, p.policy, pick(p.world, nil, nil, []string{kubeSystem})...)
	})
	if p.unheard {
		p.clock.Add(p.quirks.StaleReads.Round(time.Second))
		p.audit()
	}
}

// leave gives the access up, before its event is served or before a deadline.
func (p *player) leave() {
	if p.oneIn(2) {
		p.clock.Add(20 * time.Second)
	} else {
		p.pass(2 * time.Minute)
	}
	p.act(func() {
		if p.target == intruder {
			_ = p.editor.Delete(p.ctx, p.target)
		} else {
			_ = p.editor.Disassociate(p.ctx, p.target, p.policy)
		}
	})
}

// keepEditing changes the entry's groups more often than settle.
func (p *player) keepEditing() {
	for i := range 2 {
		p.pass(settle - time.Minute)
		p.act(func() { _ = p.editor.Update(p.ctx, p.target, "", "group-"+strconv.Itoa(i)) })
		if p.unheard {
			p.clock.Add(p.quirks.StaleReads.Round(time.Second))
			p.audit()
		}
	}
}

// hideBehindPipeline has the pipeline touch another part of the entry at once, and again before a push is overdue.
func (p *player) hideBehindPipeline() {
	for _, namespace := range []string{"web", "dev-*"} {
		_ = p.Editor(p.arn, pipelineCaller()).Associate(p.ctx, p.target, viewPolicy, namespace)
		p.pass(20 * time.Minute)
	}
}

// hideBehindPush has a push change something else before the stack has looked.
func (p *player) hideBehindPush() {
	entry := access.Entry{Principal: dev, Groups: []string{"newcomers"}}
	p.push(desired.Document{Cluster: p.arn, Source: pipelineSource, Entries: []desired.Declaration{{Entry: entry}}})
}

// hideBehindColleague has someone else touch the entry last.
func (p *player) hideBehindColleague() { _ = p.Console(p.arn).Update(p.ctx, p.target, "", "auditors") }
