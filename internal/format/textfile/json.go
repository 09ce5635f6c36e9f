package textfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

var errTooDeep = errors.New("nested too deeply")

type jsonParser struct {
	source
	report  *Report
	decoder *json.Decoder
	// breaks counts the line breaks before the offset counted.
	counted, breaks int
}

// parseJSON reads one value, or several in a row as jq prints them.
func parseJSON(s source, report *Report) []*Node {
	p := &jsonParser{source: s, report: report, decoder: json.NewDecoder(bytes.NewReader(s.text))}
	p.decoder.UseNumber()
	var roots []*Node
	for end := len(bytes.TrimRight(s.text, " \t\n")); int(p.decoder.InputOffset()) < end; {
		root, err := p.value(1)
		if err != nil {
			p.refuse(err)
			return nil
		}
		if !root.IsNull() {
			roots = append(roots, root)
		}
	}
	return roots
}

func (p *jsonParser) refuse(err error) {
	switch {
	case errors.Is(err, errTooDeep):
		refuseDepth(p.here(), p.report)
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		p.report.Error(p.here(), "the JSON ends in the middle of a value", "check that the file is whole and every bracket is closed")
	default:
		p.report.Error(p.here(), "this is not valid JSON: "+err.Error(), "check commas and quotes; JSON has no comments and no trailing commas")
	}
}

// here returns the line that the decoder has reached. No token spans lines.
func (p *jsonParser) here() int {
	offset := int(p.decoder.InputOffset())
	p.breaks += bytes.Count(p.text[p.counted:offset], []byte("\n"))
	p.counted = offset
	return p.line(p.breaks + 1)
}

func (p *jsonParser) value(depth int) (*Node, error) {
	token, err := p.decoder.Token()
	if err != nil {
		return nil, err
	}
	n := &Node{Kind: Null, Line: p.here()}
	switch token {
	case nil:
		return n, nil
	case json.Delim('['):
		n.Kind = List
	case json.Delim('{'):
		n.Kind = Mapping
	default:
		n.Kind, n.Text = Scalar, fmt.Sprint(token)
		return n, nil
	}
	if depth > MaxDepth {
		return nil, errTooDeep
	}
	for p.decoder.More() {
		if err := p.member(n, depth+1); err != nil {
			return nil, err
		}
	}
	refuseRepeats(n.Fields, p.report)
	_, err = p.decoder.Token()
	return n, err
}

// member adds the next item or field to parent.
func (p *jsonParser) member(parent *Node, depth int) error {
	first, err := p.value(depth)
	if err != nil {
		return err
	}
	if parent.Kind == List {
		parent.Items = append(parent.Items, first)
		return nil
	}
	value, err := p.value(depth)
	parent.Fields = append(parent.Fields, Field{Key: first.Text, Line: first.Line, Value: value})
	return err
}
