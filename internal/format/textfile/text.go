package textfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const byteOrderMark = "\ufeff"

// Stream returns a file as UTF-8 without a byte-order mark. It serves files too large to hold as
// nodes; others are for Read.
func (r *Report) Stream(file io.Reader, limit Size) io.Reader {
	return io.TeeReader(decode(limited(file, limit)), headKeeper{&r.head})
}

// decode converts UTF-16 that has a byte-order mark, and takes anything else for UTF-8.
func decode(r io.Reader) io.Reader {
	text := bufio.NewReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	for {
		// A tool that adds a mark to a file that has one leaves two, and JSON allows none.
		if start, _ := text.Peek(len(byteOrderMark)); string(start) != byteOrderMark {
			return text
		}
		_, _ = text.Discard(len(byteOrderMark)) // What was peeked can be discarded.
	}
}

func readText(r io.Reader, limit Size, report *Report) []byte {
	data, err := io.ReadAll(limited(r, limit))
	if errors.Is(err, ErrTooLarge) {
		report.Error(0, fmt.Sprintf("the file is larger than the limit of %s", limit), "split it, or check that it is the right file")
		return nil
	} else if err != nil {
		report.Error(0, "the file cannot be read: "+err.Error(), "name a readable file")
		return nil
	}
	text, _ := io.ReadAll(decode(bytes.NewReader(data))) // The decoder replaces what it cannot read, and never fails.
	text = normalize(text)
	// U+FFFD stands for bytes that could not be decoded, except in valid UTF-8, which may hold that character.
	isUTF8 := utf8.Valid(data)
	if at := bytes.IndexFunc(text, func(r rune) bool { return r == 0 || (r == utf8.RuneError && !isUTF8) }); at >= 0 {
		report.BadEncoding(1 + bytes.Count(text[:at], []byte("\n")))
		return nil
	}
	return text
}

// BadEncoding notes bytes that are not text in a supported encoding.
func (r *Report) BadEncoding(line int) {
	r.Error(line, "this is not UTF-8 or UTF-16 text (UTF-16 needs its byte-order mark)", "save the file as UTF-8")
}

// normalize makes every line end in \n. It drops the byte-order marks that joining files leaves at
// the start of a line, and the Ctrl-Z that Windows' copy appends, since the parsers refuse both.
func normalize(text []byte) []byte {
	text = bytes.TrimSuffix(bytes.TrimLeft(text, byteOrderMark), []byte("\x1a"))
	for _, end := range []string{"\r\r\n", "\r\n", "\r", "\n" + byteOrderMark} {
		text = bytes.ReplaceAll(text, []byte(end), []byte("\n"))
	}
	return text
}
