package textfile

import (
	"bytes"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

// ErrTooDeep stops a reader at MaxDepth.
var ErrTooDeep = errors.New("nested too deeply")

type jsonParser struct {
	source
	report  *Report
	decoder *jsontext.Decoder
	// breaks counts the line breaks in the first counted bytes of the text.
	counted, breaks int
}

// newJSONDecoder reads half of a surrogate pair as U+FFFD. It leaves repeated keys to
// refuseRepeats, which names both lines.
func newJSONDecoder(text []byte) *jsontext.Decoder {
	return jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
}

// validJSON reports whether text is nothing but JSON values.
func validJSON(text []byte) bool {
	for decoder := newJSONDecoder(text); ; {
		if _, err := decoder.ReadValue(); err != nil {
			return errors.Is(err, io.EOF)
		}
	}
}

// parseJSON reads one value, or several in a row as jq prints them.
func parseJSON(s source, report *Report) []*Node {
	p := &jsonParser{source: s, report: report, decoder: newJSONDecoder(s.text)}
	var roots []*Node
	for {
		root, err := p.value()
		syntax, malformed := errors.AsType[*jsontext.SyntacticError](err)
		switch {
		case errors.Is(err, ErrTooDeep):
			refuseDepth(p.lineAt(p.decoder.InputOffset()), report)
			return nil
		case errors.Is(err, io.ErrUnexpectedEOF):
			report.Error(p.lineAt(p.decoder.InputOffset()), "the JSON ends in the middle of a value",
				"check that the file is whole and every bracket is closed")
			return nil
		case malformed:
			report.Error(p.lineAt(syntax.ByteOffset), "this is not valid JSON: "+syntax.Err.Error(),
				"check commas and quotes; JSON has no comments and no trailing commas")
			return nil
		case err != nil: // The only other error of a decoder in memory is io.EOF.
			return roots
		case !root.IsNull():
			roots = append(roots, root)
		}
	}
}

// lineAt returns the line of an offset, counting on from the offset that was asked for last.
func (p *jsonParser) lineAt(offset int64) int {
	end := max(int(offset), p.counted)
	p.breaks += bytes.Count(p.text[p.counted:end], []byte("\n"))
	p.counted = end
	return p.line(p.breaks + 1)
}

func (p *jsonParser) value() (*Node, error) {
	token, err := p.decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	n := &Node{Kind: Null, Line: p.lineAt(p.decoder.InputOffset())}
	switch kind := token.Kind(); {
	case p.decoder.StackDepth() > MaxDepth:
		return nil, ErrTooDeep
	case kind == '[':
		n.Kind = List
		return n, p.members(n, ']')
	case kind == '{':
		n.Kind = Mapping
		return n, p.members(n, '}')
	case kind != 'n':
		n.Kind, n.Text = Scalar, token.String()
	}
	return n, nil
}

// members reads the items or fields of parent, and its closing bracket.
func (p *jsonParser) members(parent *Node, closing jsontext.Kind) error {
	for p.decoder.PeekKind() != closing {
		first, err := p.value()
		if err != nil {
			return err
		}
		if parent.Kind == List {
			parent.Items = append(parent.Items, first)
			continue
		}
		value, err := p.value()
		if err != nil {
			return err
		}
		parent.Fields = append(parent.Fields, Field{Key: first.Text, Line: first.Line, Value: value})
	}
	refuseRepeats(parent.Fields, p.report)
	_, err := p.decoder.ReadToken()
	return err
}
