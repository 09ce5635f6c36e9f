package terraform

import (
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"eksdrift/internal/format/textfile"
	"eksdrift/internal/model/access"
)

// present notes that a key was there, and keeps nothing of its value.
type present bool

func (p *present) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	*p = in.PeekKind() != 'n'
	return in.SkipValue()
}

// document is the top of all three formats.
type document struct {
	// A raw state.
	Version   int                       `json:"version"`
	Resources resourceList[rawResource] `json:"resources"`
	Encrypted present                   `json:"encrypted_data"`
	Backend   present                   `json:"backend"`

	// `show -json` of a state.
	FormatVersion string      `json:"format_version"`
	Values        shownValues `json:"values"`

	// `show -json` of a plan.
	Planned    present                      `json:"planned_values"`
	Changes    resourceList[resourceChange] `json:"resource_changes"`
	PriorState struct {
		Values shownValues `json:"values"`
	} `json:"prior_state"`
	Configuration configuration `json:"configuration"`
	Errored       bool          `json:"errored"`
	Complete      *bool         `json:"complete"`

	// Other commands print format_version too, and must not pass for an empty state.
	Valid   present `json:"valid"`
	Schemas present `json:"provider_schemas"`
	// Stream marks the log that `plan -json` prints.
	Stream present `json:"@level"`
}

func (d *document) isPlan() bool { return bool(d.Planned) || d.Changes.listed }

// check refuses JSON that would otherwise read as a state without entries.
func (d *document) check(report *textfile.Report) bool {
	switch shown := d.FormatVersion != ""; {
	case bool(d.Encrypted):
		report.Error(0, "the state is encrypted", "give the output of `tofu show -json`")
	case bool(d.Backend):
		report.Error(0, "this is a backend's configuration, not its state", howToSave)
	case bool(d.Valid || d.Schemas || d.Stream), !shown && d.Version == 0:
		report.Error(0, "this is not a Terraform state or plan", howToSave)
	case shown && !strings.HasPrefix(d.FormatVersion, "0.") && !strings.HasPrefix(d.FormatVersion, "1."):
		report.Error(0, "the format_version is not one that eksdrift knows", "upgrade eksdrift")
	case !shown && d.Version != 4:
		report.Error(0, fmt.Sprintf("the state has version %d, and eksdrift reads version 4", d.Version),
			"give the output of `terraform show -json`")
	case !shown && !d.Resources.listed:
		report.Error(0, "the state has no list of resources", "check that the file is whole")
	case d.Errored:
		report.Error(0, "planning failed, so the plan is incomplete", "fix what Terraform reported, and plan again")
	default:
		return true
	}
	return false
}

func (d *document) file() File {
	switch {
	case d.isPlan():
		return d.plan()
	case d.FormatVersion == "":
		return rawState(d.Resources)
	}
	return d.Values.Root.file()
}

// join adds what another module or another state has.
func (f *File) join(other File) {
	f.Resources, f.Changes = append(f.Resources, other.Resources...), append(f.Changes, other.Changes...)
	f.Unread, f.Named = append(f.Unread, other.Unread...), append(f.Named, other.Named...)
	f.Removed = append(f.Removed, other.Removed...)
	f.Plan, f.Partial, f.Blank = f.Plan && other.Plan, f.Partial || other.Partial, f.Blank && other.Blank
}

// joinUnits makes one file of several states or plans.
func joinUnits(units []File) File {
	if len(units) == 1 {
		return units[0]
	}
	file := File{Plan: true, Blank: true}
	for i, unit := range units {
		for j := range unit.Changes {
			unit.Changes[j].Unit = i + 1
		}
		file.join(unit)
	}
	return file
}

// sorted returns the file with each resource and change in the list for its kind. Of data sources it keeps only the clusters' ARNs.
func (f File) sorted() File {
	resources, changes, unread := f.Resources, f.Changes, f.Unread
	f.Resources, f.Changes, f.Unread = nil, nil, nil
	for _, r := range resources {
		switch {
		case r.data && r.ClusterARN != "":
			f.Consulted = append(f.Consulted, r.ClusterARN)
		case r.data:
		case r.Kind == ProviderKind:
			f.Providers = append(f.Providers, r)
		case r.Kind.isOwner():
			f.Owners = append(f.Owners, r)
		default:
			f.Resources = append(f.Resources, r)
		}
	}
	f.Consulted = access.Set(f.Consulted)
	for _, c := range changes {
		if c.Kind.isOwner() {
			f.OwnerChanges = append(f.OwnerChanges, c)
		} else if c.Kind != ProviderKind {
			f.Changes = append(f.Changes, c)
		}
	}
	at := map[string]int{}
	for _, u := range unread {
		if i, listed := at[u.Address]; listed {
			f.Unread[i].Changes, f.Unread[i].Deleted = f.Unread[i].Changes || u.Changes, f.Unread[i].Deleted && u.Deleted
		} else {
			at[u.Address], f.Unread = len(f.Unread), append(f.Unread, u)
		}
	}
	return f
}
