package message

import (
	"fmt"
	"slices"

	"eksdrift/internal/decide/alert"
	"eksdrift/internal/decide/guard"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/plain"
)

// Command is a command that on-call can run, with its purpose.
type Command struct {
	Purpose string `json:"purpose"`
	Command string `json:"command"`
}

func hints(cluster drift.Cluster, u alert.Update) []string {
	if u.Status == alert.Resolved {
		return nil
	}
	if u.Setting != nil {
		return settingHints(u)
	}
	var hints []string
	if change := u.Cause.Change; change != nil && u.Principal != "" && u.Guard != guard.Behind && u.Guard != guard.Held && u.Trigger == "" {
		if tool, ok := change.Actor.Tool(); ok && change.Actor.Principal != "" {
			hints = append(hints, fmt.Sprintf("This looks like %s. If it is your pipeline, add %s to trustedWriters.", tool, change.Actor.Principal))
		}
	}
	switch restored := u.Status == alert.Repaired && restoresVitalAccess(u); {
	case u.Cause.Kind == drift.PushCause:
	case lacksNodeEntry(u), restored && u.Want.IsNode():
		hints = append(hints, "Nodes depend on this access. If it was meant to go, retire its node group or change desired state first.")
	case restored:
		hints = append(hints, "An admin depends on this access. If it was meant to go, change desired state first.")
	}
	if caveat := drift.AWSAuthCaveat(cluster.AuthMode, u.Kind); caveat != "" {
		hints = append(hints, caveat)
	}
	return hints
}

// restoresVitalAccess reports whether an update gave nodes or an admin their access back. Undoing such a repair could
// stop a cluster's nodes, or lock out its last admin.
func restoresVitalAccess(u alert.Update) bool {
	return len(u.Done) > 0 && (u.Want.IsNode() || adminOnlyIn(u.Key, u.Want, u.Live))
}

// lacksNodeEntry reports whether a node role's entry is missing. accept refuses that finding while a node group needs
// the entry.
func lacksNodeEntry(u alert.Update) bool {
	return u.Status == alert.Open && u.Kind == drift.MissingEntry && u.Want.IsNode()
}

// nextCommands returns the commands that resolve an update, the most likely first.
func nextCommands(cluster access.ClusterARN, u alert.Update, undoable bool) []Command {
	if u.Setting != nil && u.Status != alert.Resolved {
		return settingCommands(cluster, u)
	}
	p := string(u.Principal)
	eksdrift := func(purpose string, args ...string) Command {
		line := slices.Concat([]string{"eksdrift"}, args, []string{"--cluster", string(cluster)})
		return Command{Purpose: purpose, Command: plain.Command(line...)}
	}
	look, accept := eksdrift("See what differs", "plan"), []Command{eksdrift("Keep the change", "accept", p)}
	if lacksNodeEntry(u) {
		accept = nil
	} else if u.Cause.Kind == drift.PushCause {
		accept[0].Purpose = "Keep the entry as it is, in spite of the push"
	}
	switch {
	case u.Status == alert.Repaired && u.Trigger == "" && u.Cause.Kind != drift.PushCause && undoable:
		return []Command{eksdrift("If the change was meant, undo the repair", "undo", string(u.Run))}
	case cluster == "" && u.Status != alert.Open:
		return []Command{{Purpose: "See the clusters", Command: "eksdrift status"}}
	case u.Kind == alert.KindTransient, u.Kind == alert.KindUnjudged:
		return []Command{
			eksdrift("See what happened", "history", "--principal", p),
			eksdrift("Keep the principal out", "revoke", p, "--reason", "undeclared access"),
		}
	case u.Status != alert.Open:
		return []Command{eksdrift("See what happened", "history")}
	case u.Kind == alert.KindUnreadable, u.Kind == alert.KindUnlisted, u.Kind == alert.KindNoEvents:
		return []Command{{Purpose: "Find the fault", Command: "eksdrift doctor"}}
	case u.Kind == alert.KindFight:
		return []Command{
			eksdrift("See who writes what", "history", "--principal", p),
			eksdrift("Stop repairs meanwhile", "pause", "--for", "1h", "--reason", "fight"),
		}
	case u.Kind == drift.AuthenticationMode && u.WantMode.StepsTo(u.LiveMode) > 0:
		return []Command{eksdrift("Keep the new mode", "accept", "--authentication-mode")}
	case u.Kind == drift.NoAdmin:
		return []Command{
			eksdrift("Let someone in", "grant", "PRINCIPAL", "--policy", string(access.ClusterAdminPolicy), "--for", "2h", "--reason", "no admin"),
		}
	case u.Kind == drift.TypeChanged, u.Kind == drift.PrincipalRecreated:
		return []Command{eksdrift("Delete and create the entry", "reconcile", "--replace", p)}
	}
	switch u.Guard {
	case guard.RemovalLimit:
		return []Command{look, eksdrift("If the plan is right, make all its removals", "reconcile", "--over-limit")}
	case guard.Paused:
		return []Command{
			eksdrift("See the pauses", "status"), eksdrift("End the pauses on this cluster", "resume", "--all"),
			{Purpose: "End the pauses on the whole stack", Command: "eksdrift resume --all"},
		}
	case guard.Behind, guard.Held, guard.Protected:
		return append([]Command{look}, accept...)
	case guard.Fight, guard.WriteFailed, guard.MasksAWSAuth, guard.NewCluster:
		return []Command{eksdrift("Repair it now", "reconcile")}
	case guard.Mode, guard.MaxMode:
		if u.Trigger != "" {
			return []Command{eksdrift("Remove it with your own credentials", "reconcile")}
		}
		return append(manualRepair(cluster, u), accept...)
	case guard.Manual, guard.DeadIdentity, guard.Unverified, guard.LastAdmin, guard.Settling:
	}
	return []Command{look}
}

// manualRepair returns the AWS CLI commands for a repair that the mode keeps eksdrift from making.
func manualRepair(cluster access.ClusterARN, u alert.Update) []Command {
	remaining := u.Finding
	remaining.Live = u.After
	var commands []Command
	for _, step := range remaining.Fix() {
		subcommand, flags := EKSCommand(step, JSONFlags)
		if subcommand == "" {
			continue
		}
		target := []string{"--principal-arn", string(step.Principal), "--cluster-name", cluster.Name(), "--region", string(cluster.Region())}
		commands = append(commands, Command{
			Purpose: fmt.Sprintf("To %s by hand, in account %s", step, cluster.Account()),
			Command: plain.Command(slices.Concat([]string{"aws", "eks", subcommand}, flags, target)...),
		})
	}
	return commands
}
