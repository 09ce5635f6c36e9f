package plan

import (
	"cmp"
	"slices"

	"eksdrift/internal/decide/guard"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
)

// adviceOnEntries holds each entry that the cluster is to have against the rules that `validate` holds a file to.
func (in Input) adviceOnEntries(live drift.Live) (notes []drift.Note) {
	for _, p := range live.Principals() {
		declared := in.Desired.Entries[p]
		var faults []*access.InvalidError
		if declared != nil {
			faults = access.Check(*declared.Brief(), live.Cluster.ARN)
		}
		entry := declared
		if live.Implied(p) != nil && live.Entry(p).IsNode() {
			entry = cmp.Or(declared, live.Entry(p))
		}
		for _, doubt := range live.Doubts(entry) {
			// What EKS gives its own nodes is wanted without being declared.
			if doubt.Kind != access.NoPolicy || live.Implied(p) == nil {
				faults = append(faults, doubt.InvalidError)
			}
		}
		for _, fault := range faults {
			notes = append(notes, drift.Note{Kind: drift.EntryInDoubt, Principal: p, Message: fault.Error()})
		}
	}
	return notes
}

// FromFiles returns a plan that was made from files alone, with a note on that if it can have caused findings.
func (p Plan) FromFiles() Plan {
	if slices.ContainsFunc(p.Findings, func(v guard.Verdict) bool { return v.Principal != "" && !v.Want.Covers(v.Live) }) {
		const message = "only these files were compared, so whatever stored sources declare is left out; " +
			"`eksdrift push --dry-run` shows what the files would change"
		p.Notes = append(p.Notes, drift.Note{Kind: drift.FilesOnly, Message: message})
	}
	return p
}
