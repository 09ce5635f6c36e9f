package storm

import (
	"maps"
	"slices"
	"time"

	"eksdrift/internal/decide/alert"
	"eksdrift/internal/model/access"
)

// maxOrigins keeps what one message changes within one transaction. The findings of further origins are never folded.
const maxOrigins = 20

// Memory is what is known when one cluster's message is routed: the spreads of the message's origins, and the cluster's folds.
type Memory struct {
	Spreads map[Origin]Spreads
	Folds   Folds
}

// Routing is what becomes of one message.
type Routing struct {
	// Folded holds the positions of the findings that the topics do not get.
	Folded []int
	// Notices holds the summaries that the message calls for.
	Notices []Notice
	// Spreads holds the next spreads of the origins that have changed, and Folds the cluster's next folds.
	Spreads map[Origin]Spreads
	Folds   Folds
}

// Origins lists the origins whose spreads Route needs for some findings.
func Origins(findings []Finding) (origins []Origin) {
	for _, f := range findings {
		if origin := f.Origin(); !f.ends() && len(origins) < maxOrigins && !slices.Contains(origins, origin) {
			origins = append(origins, origin)
		}
	}
	return origins
}

// Route decides which findings of one cluster's message the topics get. It changes nothing that it is given.
func Route(memory Memory, findings []Finding, now time.Time) Routing {
	r := router{now: now, spreads: map[Origin]Spreads{}, folds: map[alert.ID]Folds{}, Routing: Routing{Spreads: map[Origin]Spreads{}}}
	for _, origin := range Origins(findings) {
		r.spreads[origin] = slices.DeleteFunc(slices.Clone(memory.Spreads[origin]), func(s Spread) bool {
			return s.Storm == nil && !s.current(now)
		})
	}
	for _, fold := range memory.Folds {
		if fold.Open || now.Sub(fold.At) < FoldLife {
			r.folds[fold.Finding] = append(r.folds[fold.Finding], fold)
		}
	}
	for i, f := range findings {
		if r.route(f) {
			r.Folded = append(r.Folded, i)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(r.folds)) {
		r.Folds = append(r.Folds, r.folds[id]...)
	}
	return r.Routing
}

// router is a routing in the making.
type router struct {
	Routing
	now     time.Time
	spreads map[Origin]Spreads
	folds   map[alert.ID]Folds
}

// route notes one finding, and reports whether it is folded.
func (r *router) route(f Finding) (folded bool) {
	folds, open := r.folds[f.ID], f.Status == alert.Open
	told := !f.First
	if len(folds) > 0 {
		told = folds[0].Told
	}
	if f.ends() {
		folded = len(folds) > 0 && !told
	} else if storm := r.spread(f); storm != nil {
		folded = true
		if !slices.ContainsFunc(folds, func(fold Fold) bool { return fold.Storm == storm.ID }) {
			folds = append(folds, Fold{Finding: f.ID, Storm: storm.ID})
			r.folds[f.ID] = folds
		}
	}
	for i := range folds {
		folds[i].At, folds[i].Open, folds[i].Told = r.now, open, told || !folded
	}
	return folded
}

// spread counts a finding towards its cause, and returns the storm that stands for the finding, if there is one.
func (r *router) spread(f Finding) *Storm {
	origin, subject := f.Origin(), f.Subject()
	spreads, counted := r.spreads[origin]
	if !counted {
		return nil
	}
	at := slices.IndexFunc(spreads, func(s Spread) bool { return s.Subject == subject && s.current(r.now) })
	if at < 0 {
		at, spreads = len(spreads), append(spreads, Spread{Subject: subject, Since: r.now})
	}
	s := &spreads[at]
	switch clusters := including(s.Clusters, f.Cluster); {
	case s.Storm == nil && len(clusters) <= toldAlone:
		s.Clusters = clusters
	case s.Storm == nil || !slices.ContainsFunc(s.Storm.Told, func(told Urgency) bool { return told.covers(f.urgency()) }):
		s.Clusters = clusters
		r.Notices = append(r.Notices, s.summarize(f, r.now))
	case r.now.Sub(s.Last) < precision:
		return s.Storm
	}
	s.Last = r.now
	r.spreads[origin], r.Spreads[origin] = spreads, spreads
	return s.Storm
}

// summarize returns a summary that is as urgent as a finding, and notes it as told.
func (s *Spread) summarize(f Finding, now time.Time) Notice {
	next := Storm{ID: ID(access.Fingerprint(string(f.Origin()), string(s.Kind), s.Name, s.Since.UTC().Format(time.RFC3339Nano)))}
	if s.Storm != nil {
		next = *s.Storm
	}
	urgency := f.urgency()
	next.Told, next.Example, next.Reported = append(slices.Clone(next.Told), urgency), f, now
	next.Count.Clusters = len(s.Clusters)
	if urgency.Open {
		next.Count.Open = max(next.Count.Open, 1)
	}
	s.Storm = &next
	return s.notice(Began, urgency.Open, f.Severity)
}
