package terraform

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"eksdrift/internal/format/textfile"
	"eksdrift/internal/model/plain"
)

// MaxFileSize is the limit on a state or a plan.
const MaxFileSize = 256 * textfile.MiB

// MaxObjects is the limit on a file's states, plans and resources that are read, with each instance counted.
const MaxObjects = 200_000

const howToSave = "give the output of `terraform show -json`, `terraform show -json PLANFILE` or `terraform state pull`"

// Read reads `show -json` of a state or a plan, or a raw state, or several in a row. It holds one resource in memory
// at a time. After an error the File is empty.
func Read(name string, r io.Reader) (File, textfile.Problems) {
	report := &textfile.Report{File: name}
	file := read(report, r)
	return file, report.Problems()
}

func read(report *textfile.Report, r io.Reader) File {
	defer report.NameFormat(textfile.Terraform)
	var units []File
	s := &sieve{lineCounter: &lineCounter{reader: report.Stream(r, MaxFileSize)}}
	for in := jsontext.NewDecoder(s); len(units) == 0 || !atEnd(in); {
		doc, err := decode(in, s)
		switch {
		case errors.Is(err, errNoObject) && len(units) > 0 && s.err == nil:
			report.Error(s.lineBefore(bytes.TrimSpace(in.UnreadBuffer())), "more follows the end of the JSON",
				"give nothing that a wrapper prints around its states or plans")
		case err != nil:
			refuse(err, s.lineCounter, in, report)
		case doc.check(report):
			units = append(units, doc.file())
			continue
		}
		return File{}
	}
	return joinUnits(units).sorted()
}

// atEnd reports whether nothing but space is left.
func atEnd(in *jsontext.Decoder) bool {
	if in.PeekKind() != 0 {
		return false
	}
	_, err := in.ReadToken()
	return errors.Is(err, io.EOF)
}

var errNoObject = errors.New("not an object")

func decode(in *jsontext.Decoder, s *sieve) (*document, error) {
	if in.PeekKind() != '{' {
		return nil, errNoObject
	}
	if err := s.admit(1, nil); err != nil {
		return nil, err
	}
	var doc document
	return &doc, json.UnmarshalDecode(in, &doc, json.WithUnmarshalers(json.JoinUnmarshalers(
		filterResources[shownResource](s, inState), filterResources[rawResource](s, inState),
		filterResources[resourceChange](s, inChanges), filterResources[block](s, inConfiguration),
	)))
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
	case errors.Is(err, errValues):
		report.TooManyValues()
	case errors.Is(err, errObjects):
		report.Error(0, "the file has more resources about clusters than the limit of "+plain.Number(MaxObjects), "give fewer states at a time")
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
