package storm

import (
	"maps"
	"slices"
	"time"

	"eksdrift/internal/decide/alert"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
)

// NextReview returns when storms are next reviewed. It is a whole minute, so that the tick of that minute finds it due.
func NextReview(now time.Time) time.Time { return now.Truncate(time.Minute).Add(ReviewInterval) }

// Review brings an origin's storms up to date with the folds of all clusters. It returns the spreads that go on, and the
// updates and ends that on-call is to get. It changes nothing that it is given.
func Review(spreads Spreads, folds map[access.ClusterARN]Folds, now time.Time) (next Spreads, notices []Notice) {
	for _, s := range spreads {
		goesOn := s.current(now)
		if s.Storm != nil {
			var told []Notice
			told, goesOn = s.review(folds, now)
			notices = append(notices, told...)
		}
		if goesOn {
			next = append(next, s)
		}
	}
	return next, notices
}

func (s *Spread) review(folds map[access.ClusterARN]Folds, now time.Time) (notices []Notice, goesOn bool) {
	storm, count := *s.Storm, Count{}
	for _, cluster := range slices.Sorted(maps.Keys(folds)) {
		own := Folds(access.Filter(folds[cluster], func(f Fold) bool { return f.Storm == storm.ID }))
		if len(own) > 0 {
			s.Clusters = including(s.Clusters, cluster)
		}
		if own.AnyOpen() {
			count.Open++
		}
	}
	count.Clusters = len(s.Clusters)

	opened, calm := storm.openSeverity(), now.Sub(s.Last) >= ReviewInterval
	if opened != "" && count.Open == 0 && calm {
		end := s.notice(Ended, true, drift.Info)
		end.Status, end.Closes = alert.Resolved, opened
		return []Notice{end}, false
	}
	goesOn = opened != "" || s.current(now) || !calm
	// Each update waits as long again as the storm had lasted at the one before, up to Quiet.
	due := now.Sub(storm.Reported) >= min(storm.Reported.Sub(s.Since), Quiet)
	if count != storm.Count && (due || !goesOn) {
		update := s.notice(Changed, opened != "", drift.Info)
		update.Open = count.Open
		notices = append(notices, update)
		storm.Reported, storm.Count = now, count
	}
	s.Storm = &storm
	return notices, goesOn
}
