package terraform

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"eksdrift/internal/format/textfile"
)

const dataMode = "data"

// header is what is read of every resource, in whichever form the file has it.
type header struct {
	Mode string `json:"mode"`
	Type string `json:"type"`
	// A raw state has Module and Name in place of Address.
	Address string `json:"address"`
	Module  string `json:"module"`
	Name    string `json:"name"`
	// Instances are only counted here.
	Instances []struct{} `json:"instances"`
	Change    struct {
		Actions []Action `json:"actions"`
	} `json:"change"`
}

func (h header) address() string {
	return cmp.Or(h.Address, strings.TrimPrefix(h.Module+"."+h.Type+"."+h.Name, "."))
}

func (h header) changes() bool { return len(h.Change.Actions) > 0 && h.Change.Actions[0] != NoOp }

// check refuses a mode that is not known only on the kinds that are read, where it could hide an entry.
func (h header) check() error {
	if h.Type == "" || (kindOf(h.Type) != "" && h.Mode != "managed" && h.Mode != dataMode) {
		return errHeader
	}
	return nil
}

// A selection says which resources of a list are kept.
type selection func(header) bool

func inState(h header) bool {
	kind := kindOf(h.Type)
	return kind == ClusterKind || (kind != "" && !kind.isIAM() && h.Mode != dataMode)
}

func inChanges(h header) bool { return kindOf(h.Type) != "" && h.Mode != dataMode }

// inConfiguration keeps all, since a reference can lead through any resource.
func inConfiguration(header) bool { return true }

// resourceList is what is kept of a list of resources.
type resourceList[T any] struct {
	items  []located[T]
	unread []Unread
	// pending holds the address of each instance that a plan changes or has yet to read, whatever its type.
	pending []string
	// total counts all.
	total int
	// listed is false if the list was absent or null.
	listed bool
}

// located is a resource, with what all its forms have in common.
type located[T any] struct {
	header
	kind  Kind
	line  int
	value T
}

var (
	errHeader  = errors.New("no type, or no known mode")
	errShape   = errors.New("not a list of resources")
	errValues  = errors.New("too many values")
	errObjects = errors.New("too many objects")
)

// badValueError is a value in a resource that Terraform would not write. A resource is read whole
// before it is checked, so the decoder's own position would be the resource's end.
type badValueError struct {
	line int
	err  error
}

func (e badValueError) Error() string { return e.err.Error() }

func (e badValueError) Unwrap() error { return e.err }

// badValue finds the line of an error in decoding a resource that begins on a line.
func badValue(err error, text jsontext.Value, line int) badValueError {
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok {
		line += bytes.Count(text[:min(semantic.ByteOffset, int64(len(text)))], []byte("\n"))
	}
	return badValueError{line, err}
}

// sieve is what the lists of one file share.
type sieve struct {
	*lineCounter
	// values and objects count what is kept.
	values, objects int
}

// admit counts what is about to be kept against the limits.
func (s *sieve) admit(objects int, text []byte) error {
	s.objects, s.values = s.objects+objects, s.values+textfile.CountValues(text)
	switch {
	case s.values > textfile.MaxValues:
		return errValues
	case s.objects > MaxObjects:
		return errObjects
	}
	return nil
}

// filterResources reads a list of resources, and drops each unwanted one before it reads the next.
func filterResources[T any](s *sieve, wanted selection) *json.Unmarshalers {
	return json.UnmarshalFromFunc(func(in *jsontext.Decoder, list *resourceList[T]) error {
		switch open, err := in.ReadToken(); {
		case err != nil, open.Kind() == 'n':
			return err
		case open.Kind() != '[':
			return errShape
		}
		for list.listed = true; in.PeekKind() != ']'; list.total++ {
			if err := list.read(in, s, wanted); err != nil {
				return err
			}
		}
		_, err := in.ReadToken()
		return err
	})
}

func (list *resourceList[T]) read(in *jsontext.Decoder, s *sieve, wanted selection) error {
	text, err := in.ReadValue()
	if err != nil {
		return err
	}
	line := func() int { return s.lineBefore(text, in.UnreadBuffer()) }
	var h header
	if err = json.Unmarshal(text, &h); err == nil {
		err = h.check()
	}
	if err != nil {
		return badValue(err, text, line())
	}
	kind := kindOf(h.Type)
	if h.changes() && !slices.Equal(h.Change.Actions, []Action{Delete}) {
		list.pending = append(list.pending, h.Address)
	}
	if kind == "" && h.Mode != dataMode {
		list.noteDoor(h, doorOf(h.Type, text), line)
	}
	if !wanted(h) {
		return nil
	}
	if err := s.admit(max(1, len(h.Instances)), text); err != nil {
		return err
	}
	item := located[T]{header: h, kind: kind, line: line()}
	if err := json.Unmarshal(text, &item.value); err != nil {
		return badValue(err, text, item.line)
	}
	list.items = append(list.items, item)
	return nil
}

func (list *resourceList[T]) noteDoor(h header, door Door, line func() int) {
	if door != "" {
		list.unread = append(list.unread, Unread{
			Address: withoutKeys(h.address()), Line: line(), Door: door, Changes: h.changes(),
			Deleted: slices.Equal(h.Change.Actions, []Action{Delete}),
		})
	}
}
