// Package campaign plays random histories against the real handlers in a sandbox, with faults, and checks eksdrift's
// promises at every call. A seed always gives the same history. plot.go chooses what is in one, fault.go and outage.go what
// goes wrong, and player.go how someone tries to keep powerful access without a page.
//
// The checks rest on the simulator's log and on the campaign's own record of what people ordered. They call none of the
// product's decisions and never consult the ledger, so that they cannot share its mistakes. From the table they take only
// the journal, which they check; the terms of the controls in force; and what a retirement has kept.
//
// # The checks and their exceptions
//
// EKS has no conditional write, so some exceptions cannot be avoided. A principal is contested in a run if anyone else
// changed its entry during the run or so shortly before that reads may be stale, or if one of the run's writes got no
// response.
//
//   - [NoLockout]: no write touches an entry that AWS owns, deletes a node or break-glass entry unasked, or takes cluster
//     admin from the last working admin. Excepted are edits by others, to the remaining admin or the removed one, that were
//     too recent for the run to see.
//   - [CleanMeansRead]: whoever says "clean" has read every entry and declared setting, and each matches desired state.
//     Excepted is what changed during the read, or so shortly before that the read may be stale.
//   - [NoWriteIfSame]: a repair changes something, adds only desired access, removes no desired access, and stays within
//     the mode. On a contested principal it need only add nothing beyond what is desired or was read. The end of a grant
//     may take declared access too, if the grant was made while the principal was ignored or after the pipeline or an undo
//     had deleted its entry. A recreated role may get an entry unasked on a cluster that the stack had never read. EKS may
//     refuse a write while a role is new or the cluster is busy.
//   - [RecordFirst]: the table holds each write's record, with the true state that it replaces, before EKS gets the write.
//     On a contested principal, any state that the run could have read will do.
//   - [EventsOnlyPoint]: each write follows a read under the same lease, and whoever an alert names did make that call.
//     Calls by the CLI's own role and by EKS's are not traced.
//   - [PipelineWins]: the stack fails no call of an apply, and undoes no apply before a push. Revocations and expiries are
//     excepted. Without a pause, so are an untrusted pipeline, an event that took settle or longer, a principal that had
//     drifted already, and someone else's edit or push during the apply.
//   - [NoAlertLost]: every order, finding and repair is published, and every finding that is over ends exactly once. A
//     message may be sent twice, with the same id, if either sender met a fault.
//   - [Removable]: eksdrift writes no tag, and no write follows when every source is forgotten, unless a guard is still
//     blocking a revocation or an expiry.
//   - [FewPages]: one stranger's admin on seven clusters sends at most five pages, and delays no page about another's. If a
//     stale read left a cluster's page resting on the event alone, one more may follow about that cluster.
//   - [RetiresRightly]: every deleted cluster is retired and no running one is, and a predecessor's sources cause no write
//     to its successor. A source that was pushed between the last audit and the deletion may go or stay.
//   - [Converges]: within six audits after the faults stop, one writes nothing, and every principal is as desired as far as
//     the mode and the guards allow. Holds and removal limits are overridden first, as a person would.
//
// # Powerful access
//
// [NeverSilent] requires a critical finding whenever a principal gains powerful access that nothing allows, even if the
// access has gone again. The page is due at once after a stranger's event, 30 minutes after a trusted writer's call, and
// otherwise settle after the stack first read the access. The schedule's minute comes on top. A deadline pauses during an
// outage, after a fault that the SDK's retries cannot hide, and for 331 seconds after either. A fault of EKS or IAM alone
// does not pause the deadline of a stranger's event.
//
// No page is required if:
//
//   - the principal is ignored, the cluster is unmanaged, or the access is allowed or the cluster deleted before the
//     deadline;
//   - eksdrift itself gave the access, or it is what remains of a grant, an acceptance or a revoked entry;
//   - a push stopped declaring the access, and it has gone by the deadline;
//   - a page about the same access and actor is still open;
//   - the event was lost, and nothing read the access or it was there before the first audit of a cluster with only
//     baselines;
//   - the event was lost, the access has gone, and no read of it can be told from a stale one. That is so within 30 seconds
//     of an earlier removal of that access, or of the deletion of an entry that was made again in the same second.
//
// The page may wait for a trusted writer's 30 minutes if that writer gives the same access again before the stack has read
// it, or if one push declares the writer's access and another drops it before any run. The run that retires a cluster's
// predecessor counts as no read of the successor.
//
// # Control planes
//
// These checks ask whether on-call is told, and not by when.
//
//   - [WeakeningsTold]: every weakening that is not declared is told, and names its stranger. Excepted are an update that
//     failed or was accepted, a setting that the stack had never read or could not know to be closed, and a change whose
//     event was lost and that was undone before any read. No name is required if the stack cannot tell the call from the
//     one before.
//   - [PlaneAlertsTrue]: an alert tells of a real weakening or a declared setting, and names who made the call. A notice
//     may tell of a failed update that a read showed, that could not be read, or whose event has no id. The stack may judge
//     a call against the state before an edit that it had neither read nor heard of, and may name a caller who repeated a
//     change that no read had shown yet.
//
// # What is left out
//
// docs/verification.md lists the main gaps. No history edits a service-linked role's entry, or has a write that EKS always
// refuses for too many groups or namespaces. The only fleet-wide cause is a stranger's grant, and no fault strikes during
// it.
package campaign
