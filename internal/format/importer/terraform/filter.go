package terraform

import (
	"bytes"
	"errors"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const dataMode = "data"

// header is what every form of a resource begins with.
type header struct {
	Mode string `json:"mode"`
	Kind Kind   `json:"type"`
}

// wanted reports whether the resource is kept. A mode that is not known is an error only on the
// kinds that are kept, where it could hide an entry.
func (h header) wanted(also []Kind) (bool, error) {
	ours := slices.Contains([]Kind{EntryKind, AssociationKind, ClusterKind, ProviderKind}, h.Kind) || slices.Contains(also, h.Kind)
	if h.Kind == "" || (ours && h.Mode != "managed" && h.Mode != dataMode) {
		return false, errHeader
	}
	return ours && (h.Mode != dataMode || h.Kind == ClusterKind), nil
}

// resourceList is the wanted items of a list of resources.
type resourceList[T any] struct {
	items []located[T]
	// total counts the unwanted too.
	total int
	// listed is false if the list was absent or null.
	listed bool
}

// located is a resource, with what all its forms have in common.
type located[T any] struct {
	header
	line  int
	value T
}

var (
	errHeader = errors.New("no type, or no known mode")
	errShape  = errors.New("not a list of resources")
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

// filterResources reads a list of resources, and drops each unwanted one before it reads the next.
// The kinds in also are kept besides those that declare access.
func filterResources[T any](m *lineCounter, also ...Kind) *json.Unmarshalers {
	return json.UnmarshalFromFunc(func(in *jsontext.Decoder, list *resourceList[T]) error {
		switch open, err := in.ReadToken(); {
		case err != nil, open.Kind() == 'n':
			return err
		case open.Kind() != '[':
			return errShape
		}
		for list.listed = true; in.PeekKind() != ']'; list.total++ {
			if err := list.read(in, m, also); err != nil {
				return err
			}
		}
		_, err := in.ReadToken()
		return err
	})
}

func (list *resourceList[T]) read(in *jsontext.Decoder, m *lineCounter, also []Kind) error {
	text, err := in.ReadValue()
	if err != nil {
		return err
	}
	var (
		h      header
		wanted bool
	)
	if err = json.Unmarshal(text, &h); err == nil {
		wanted, err = h.wanted(also)
	}
	if err == nil && !wanted {
		return nil
	}
	item := located[T]{header: h, line: m.lineBefore(text, in.UnreadBuffer())}
	if err == nil {
		err = json.Unmarshal(text, &item.value)
	}
	if err != nil {
		return badValue(err, text, item.line)
	}
	list.items = append(list.items, item)
	return nil
}
