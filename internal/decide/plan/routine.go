package plan

import (
	"strings"
	"time"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/control"
	"eksdrift/internal/model/desired"
)

// routinePause is the longest pause that an apply is taken to need.
const routinePause = 2 * time.Hour

// IsRoutinePause reports whether a change of a cluster's pauses is only a pipeline's way around its apply: a trusted
// writer starts or ends a short pause of its own. People are not told of that.
func (in Input) IsRoutinePause(caller string, before, after control.Pauses) bool {
	others := func(pauses control.Pauses) int {
		return len(access.Filter(pauses, func(p control.Pause) bool { return p.By != caller || p.Until.Sub(p.At) > routinePause }))
	}
	return in.trustsCaller(caller) && others(before) == others(after)
}

// IsRoutinePush reports whether a trusted writer's push to a cluster with sources of its own changes nobody's access.
func (in Input) IsRoutinePush(caller string, change desired.Change) bool {
	return !in.Stored.Cluster.IsPattern() && in.Stored.HasOwnSource() && change.KeepsAccess() && in.trustsCaller(caller)
}

// trustsCaller is Trusts for the ARN that STS gives, which lacks a role's path.
func (in Input) trustsCaller(caller string) bool {
	p := access.CallerOf(caller)
	for _, writer := range in.Desired.Settings.TrustedWriters {
		if p.SameName(access.Principal(writer)) && !strings.Contains(string(writer), "*") {
			p = access.Principal(writer)
		}
	}
	return in.Trusts(p)
}
