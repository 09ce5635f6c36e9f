package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// Size is a number of bytes.
type Size int64

// MiB is a mebibyte.
const MiB Size = 1 << 20

func (s Size) String() string {
	if s%MiB == 0 {
		return fmt.Sprintf("%d MiB", s/MiB)
	}
	return fmt.Sprintf("%d bytes", s)
}

const byteOrderMark = "\ufeff"

func readText(r io.Reader, limit Size, report *Report) []byte {
	var (
		data []byte
		err  error
	)
	size := knownSize(r)
	if size <= limit {
		data, err = io.ReadAll(io.LimitReader(r, int64(limit)+1))
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	switch {
	case err != nil:
		report.Error(0, "the file cannot be read: "+err.Error(), "name a readable file")
		return nil
	case max(size, Size(len(data))) > limit:
		report.Error(0, fmt.Sprintf("the file is larger than the limit of %s", limit), "split it, or check that it is the right file")
		return nil
	}
	text, sound := toUTF8(data)
	text = tidy(text)
	if !sound || !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
		at := bytes.IndexFunc(text, func(r rune) bool { return r == utf8.RuneError || r == 0 })
		report.Error(1+bytes.Count(text[:max(at, 0)], []byte("\n")), "this is not UTF-8 or UTF-16 text", "save the file as UTF-8")
		return nil
	}
	return text
}

// knownSize lets an oversized file be refused unread. It is zero for a pipe.
func knownSize(r io.Reader) Size {
	if file, ok := r.(fs.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return Size(info.Size())
		}
	}
	return 0
}

// toUTF8 decodes UTF-16 and UTF-32, and reports whether no character was lost in doing so.
func toUTF8(data []byte) ([]byte, bool) {
	wide := wideEncoding(data)
	if wide == nil {
		return data, true
	}
	text, err := wide.NewDecoder().Bytes(data)
	return text, err == nil && !bytes.ContainsRune(text, utf8.RuneError)
}

// wideEncoding goes by the byte-order mark or, since YAML and JSON begin with an ASCII
// character, by where the first zeros fall.
func wideEncoding(data []byte) encoding.Encoding {
	at := func(offset int, prefix string) bool {
		return len(data) >= offset && bytes.HasPrefix(data[offset:], []byte(prefix))
	}
	switch {
	case at(0, "\x00\x00"):
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	case at(0, "\xff\xfe\x00\x00"), at(1, "\x00\x00\x00"):
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	case at(0, "\xfe\xff"), at(0, "\x00"):
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	case at(0, "\xff\xfe"), at(1, "\x00"):
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	}
	return nil
}

// tidy evens out line ends and drops byte-order marks, also those that joining files leaves
// at the start of a line, and the end-of-file mark that Windows' copy appends.
func tidy(text []byte) []byte {
	text = bytes.TrimSuffix(bytes.TrimLeft(text, byteOrderMark), []byte("\x1a"))
	for _, end := range []string{"\r\r\n", "\r\n", "\r", "\n" + byteOrderMark} {
		if bytes.Contains(text, []byte(end)) {
			text = bytes.ReplaceAll(text, []byte(end), []byte("\n"))
		}
	}
	return text
}
