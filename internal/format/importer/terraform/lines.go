package terraform

import (
	"bytes"
	"errors"
	"io"

	"eksdrift/internal/format/textfile"
)

// readAhead bounds what the decoder holds unread, which is counted again for each resource that
// is kept. Its buffer grows to fit the largest value, and it would fill all of that.
const readAhead = 64 << 10

// lineCounter counts the lines of JSON as it is read, and stops it at the nesting limit. The decoder
// offers neither for the values that it skips.
type lineCounter struct {
	reader            io.Reader
	breaks, depth     int
	inString, escaped bool
	// err is why reading failed, if it did.
	err error
}

func (m *lineCounter) Read(p []byte) (int, error) {
	n, err := m.reader.Read(p[:min(len(p), readAhead)])
	for i, c := range p[:n] {
		switch {
		case m.escaped:
			m.escaped = false
		case c == '"':
			m.inString = !m.inString
		case m.inString:
			m.escaped = c == '\\'
		case c == '{', c == '[':
			m.depth++
		case c == '}', c == ']':
			m.depth--
		}
		if m.depth > textfile.MaxDepth {
			n, err = i, textfile.ErrTooDeep
			break
		}
	}
	m.breaks += bytes.Count(p[:n], []byte("\n"))
	if !errors.Is(err, io.EOF) {
		m.err = err
	}
	return n, err
}

// lineBefore returns the line at which the last bytes read begin.
func (m *lineCounter) lineBefore(last ...[]byte) int {
	line := 1 + m.breaks
	for _, part := range last {
		line -= bytes.Count(part, []byte("\n"))
	}
	return line
}
