package textfile

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
)

// ErrTooLarge is what a Stream fails with once its file has passed the limit.
var ErrTooLarge = errors.New("the file is too large")

// Stream returns a file as UTF-8 without a byte-order mark, however it was saved. It serves
// files too large to hold as nodes; others are for Read.
func Stream(r io.Reader, limit Size) io.Reader {
	capped := &capped{reader: r, room: limit}
	if knownSize(r) > limit {
		capped.room = -1
	}
	text := bufio.NewReader(capped)
	// An error in peeking comes again on reading.
	start, _ := text.Peek(4)
	if wide := wideEncoding(start); wide != nil {
		text = bufio.NewReader(wide.NewDecoder().Reader(text))
	}
	for {
		if start, _ := text.Peek(len(byteOrderMark)); string(start) != byteOrderMark {
			return text
		}
		_, _ = text.Discard(len(byteOrderMark)) // What was peeked can be discarded.
	}
}

// capped is a reader that fails past a limit, and keeps failing after any error.
type capped struct {
	reader io.Reader
	room   Size
	err    error
}

func (c *capped) Read(p []byte) (n int, err error) {
	if c.err == nil && c.room >= 0 {
		n, c.err = c.reader.Read(p)
		c.room -= Size(n)
	}
	if pathErr, ok := errors.AsType[*fs.PathError](c.err); ok {
		c.err = pathErr.Err
	}
	if c.room < 0 {
		return 0, ErrTooLarge
	}
	return n, c.err
}
