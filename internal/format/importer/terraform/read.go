package terraform

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"eksdrift/internal/format/textfile"
	"eksdrift/internal/model/access"
)

// MaxFileSize is the limit on a state or a plan.
const MaxFileSize = 256 * textfile.MiB

const howToSave = "give the output of `terraform show -json`, `terraform show -json PLANFILE` or `terraform state pull`"

// Read reads `show -json` of a state or a plan, or a raw state, holding one resource in memory
// at a time. After an error the File is empty.
func Read(name string, r io.Reader) (File, textfile.Problems) {
	report := &textfile.Report{File: name}
	file := read(report, r)
	return file, report.Problems()
}

func read(report *textfile.Report, r io.Reader) File {
	if doc, ok := decode(r, report); ok && doc.check(report) {
		return doc.file().withoutData().withProvidersApart()
	}
	return File{}
}

var errNoObject = errors.New("not an object")

func decode(r io.Reader, report *textfile.Report) (doc document, ok bool) {
	m := &lineCounter{reader: report.Stream(r, MaxFileSize)}
	in := jsontext.NewDecoder(m)
	if in.PeekKind() != '{' {
		refuse(errNoObject, m, in, report)
		return doc, false
	}
	err := json.UnmarshalDecode(in, &doc, json.WithUnmarshalers(json.JoinUnmarshalers(
		filterResources[shownResource](m), filterResources[rawResource](m), filterResources[configResource](m),
		filterResources[resourceChange](m, NodeGroupKind, FargateKind, roleKind, userKind),
	)))
	if err == nil {
		if _, err = in.ReadToken(); errors.Is(err, io.EOF) {
			return doc, true
		}
		if m.err == nil {
			report.Error(m.lineBefore(bytes.TrimSpace(in.UnreadBuffer())), "more follows the end of the JSON",
				"give one state or plan, with nothing that a wrapper prints around it")
			return doc, false
		}
	}
	refuse(err, m, in, report)
	return doc, false
}

// refuse words a failure to decode. It never uses the decoder's words, which quote the file.
func refuse(err error, m *lineCounter, in *jsontext.Decoder, report *textfile.Report) {
	unread := in.UnreadBuffer()
	syntax, malformed := errors.AsType[*jsontext.SyntacticError](err)
	if malformed {
		unread = unread[min(max(syntax.ByteOffset-in.InputOffset(), 0), int64(len(unread))):]
	}
	line := m.lineBefore(unread)
	if bad, ok := errors.AsType[badValueError](err); ok {
		line = bad.line
	}
	switch {
	case errors.Is(m.err, textfile.ErrTooLarge):
		report.Error(0, fmt.Sprintf("the file is larger than the limit of %s", MaxFileSize),
			"split the state, or check that it is the right file")
	case errors.Is(m.err, textfile.ErrTooDeep):
		report.Error(m.lineBefore(), fmt.Sprintf("values are nested deeper than the limit of %d levels", textfile.MaxDepth),
			"remove other resources from a copy, with jq")
	case m.err != nil:
		report.Error(0, "the file cannot be read: "+m.err.Error(), "name a readable file")
	case in.InputOffset() == 0 && len(bytes.TrimSpace(in.UnreadBuffer())) == 0:
		report.Error(0, "the file is empty", "check that it is the right file, and that whatever wrote it succeeded")
	case in.InputOffset() == 0 && bytes.HasPrefix(in.UnreadBuffer(), []byte("PK")):
		report.Error(0, "this is a plan in Terraform's binary form", "give the output of `terraform show -json PLANFILE`")
	case bytes.IndexByte(unread, 0) >= 0:
		report.BadEncoding(line)
	case errors.Is(err, errNoObject):
		report.Error(m.lineBefore(bytes.TrimLeft(unread, " \t\r\n")), "the file does not begin with a JSON object",
			howToSave+", with nothing that a wrapper prints around it")
	case errors.Is(err, io.ErrUnexpectedEOF):
		report.Error(line, "the JSON ends in the middle of a value", "check that the file is whole")
	case errors.Is(err, jsontext.ErrDuplicateName):
		report.Error(line, "an object has the same key twice", howToSave)
	case errors.Is(err, errHeader):
		report.Error(line, "the resource that begins here has no `type`, or a `mode` other than managed and data", howToSave)
	case malformed:
		report.Error(line, "this is not valid JSON in UTF-8 or UTF-16", howToSave)
	default:
		report.Error(line, "a value here is not as Terraform writes it", howToSave)
	}
}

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
	resources, total := d.Values.Root.resources()
	return File{Resources: resources, Blank: total == 0}
}

// withoutData keeps nothing of the data sources but their clusters' ARNs.
func (f File) withoutData() File {
	for _, r := range f.Resources {
		if r.data && r.ClusterARN != "" {
			f.Consulted = access.Set(append(f.Consulted, r.ClusterARN))
		}
	}
	f.Resources = slices.DeleteFunc(f.Resources, func(r Resource) bool { return r.data })
	return f
}

// withProvidersApart keeps the OIDC providers from whatever reads the resources and changes for their entries.
func (f File) withProvidersApart() File {
	isProvider := func(r Resource) bool { return r.Kind == ProviderKind }
	f.Providers = access.Filter(f.Resources, isProvider)
	f.Resources = slices.DeleteFunc(f.Resources, isProvider)
	f.Changes = slices.DeleteFunc(f.Changes, func(c Change) bool { return c.Kind == ProviderKind })
	return f
}
