package drift

import (
	"cmp"
	"slices"
	"time"

	"eksdrift/internal/model/access"
)

// Watched names a kind of thing that is compared and alerted, and never written. Entries are the one other kind.
type Watched string

// Value is the state of one thing, as JSON that only the thing's kind reads. It is empty if there is no such thing.
type Value string

// Rules are what one kind says of its things, on one cluster and under its desired state. They are pure.
type Rules interface {
	// Declared reports whether desired state asks anything of the kind.
	Declared() bool
	// About lists the things that a call may change.
	About(call access.Change) []Key
	// Apply returns what an update makes of a value. What the update leaves for EKS to choose is taken from live.
	Apply(update access.Update, before, live Value) Value
	// Compare returns how a live value differs from what is declared, or nil. If before is set, the remedy
	// takes from there what the declaration leaves open.
	Compare(key Key, before, live Value) *Finding
	// Weakened returns how a change lets more in, or records less, than before and than is declared. It is nil for any other change.
	Weakened(key Key, before, after Value) *Weakening
}

// Weakening is a change that on-call is told of even if nothing is declared.
type Weakening struct {
	Finding
	// Reason says why eksdrift leaves the change as it is.
	Reason string
	// Final is set if the change cannot be taken back. No push is then worth waiting for.
	Final bool
	// Overlap says how much of the weakening is also a difference from the declaration.
	Overlap Overlap
	// Permitted is when a push last declared the thing such that the weakened state meets the declaration. It is zero if none did.
	Permitted time.Time
}

// Overlap is how much of a weakening its thing's finding shows. A finding is about declared keys alone.
type Overlap int

// The overlaps.
const (
	Whole Overlap = iota
	Part
	None
)

// DifferAlike reports whether two values differ from the declaration in the same way, however they are written and
// whatever they hold that is not declared.
func DifferAlike(rules Rules, key Key, a, b Value) bool {
	worsens := func(before, after Value) bool {
		weakening := rules.Weakened(key, before, after)
		return weakening != nil && weakening.Overlap != None
	}
	x, y := rules.Compare(key, "", a), rules.Compare(key, "", b)
	return x != nil && y != nil && x.Summary() == y.Summary() && !worsens(a, b) && !worsens(b, a)
}

// NeverWritten is why eksdrift leaves a control plane as it finds it.
const NeverWritten = "eksdrift never writes to the control plane, where a repair can lock out people and nodes"

// Setting words a finding about a thing that is no entry.
type Setting struct {
	Summary string `json:"summary"`
	// Desired is empty if nothing is declared, and Before if no change was seen.
	Desired  string   `json:"desired,omitempty"`
	Before   string   `json:"before,omitempty"`
	Live     string   `json:"live"`
	Remedies []Remedy `json:"remedies,omitempty"`
	// Hint says where to learn more, and Principals lists the IAM principals whose access is at stake.
	Hint       string             `json:"hint,omitempty"`
	Principals []access.Principal `json:"principals,omitempty"`
}

// Remedy is a command with which a person can put a thing back.
type Remedy struct {
	Purpose string `json:"purpose"`
	Command string `json:"command"`
	// Warning says whom the command can cut off.
	Warning string `json:"warning,omitempty"`
}

// Thing is one thing as it was read. A thing that is declared and absent is listed too.
type Thing struct {
	Key
	Value Value `json:"value,omitempty"`
	// Text words the value.
	Text string `json:"live"`
}

// Survey is what one run read of one kind. A run need not read every kind.
type Survey struct {
	Rules   `json:"-"`
	Cluster access.ClusterARN `json:"-"`
	Kind    Watched           `json:"kind"`
	// Read is set if Things holds all of the kind's things.
	Read   bool    `json:"read,omitempty"`
	Things []Thing `json:"things,omitempty"`
	// Failure says why a read of this kind failed, and Denied that waiting will not help.
	Failure string `json:"failure,omitempty"`
	Denied  bool   `json:"-"`
	// Lost is set if the stack used to read the kind, and keeps failing to. On-call is told, although nothing is declared.
	Lost bool `json:"-"`
}

// Thing returns a thing as it was read. One that the read lacks has no value.
func (s Survey) Thing(key Key) Thing {
	if at := slices.IndexFunc(s.Things, func(t Thing) bool { return t.Key == key }); at >= 0 {
		return s.Things[at]
	}
	return Thing{Key: key}
}

// WithRemediesOf returns a finding with the remedies of another setting, or with none.
func (f Finding) WithRemediesOf(other *Setting) Finding {
	if f.Setting != nil {
		f.Setting = new(*f.Setting)
		f.Setting.Remedies = cmp.Or(other, &Setting{}).Remedies
	}
	return f
}
