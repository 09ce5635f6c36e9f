package textfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"unicode/utf8"

	"eksdrift/internal/model/plain"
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

// ErrTooLarge is what a Stream fails with once its file has passed the limit.
var ErrTooLarge = errors.New("the file is too large")

// limited returns a reader that fails past a limit. An oversized regular file is refused unread.
func limited(r io.Reader, limit Size) io.Reader {
	if file, ok := r.(fs.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() && Size(info.Size()) > limit {
			limit = -1
		}
	}
	return &limitedReader{reader: r, remaining: limit}
}

type limitedReader struct {
	reader    io.Reader
	remaining Size
}

func (l *limitedReader) Read(p []byte) (int, error) {
	n, err := l.reader.Read(p[:min(Size(len(p)), l.remaining+1)])
	l.remaining -= Size(n)
	if l.remaining < 0 {
		return 0, ErrTooLarge
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return n, pathErr.Err // The report names the file already.
	}
	return n, err
}

// MaxValues is how many values a file may hold. A value of a real file takes more than the eight bytes that would be left
// for each in 16 MiB, while a parsed value takes hundreds.
const MaxValues = 2_000_000

// CountValues returns at least the number of values in YAML or JSON, without parsing it: it counts the marks that can begin one.
func CountValues(text []byte) (count int) {
	for i, c := range text {
		switch c {
		case ',', '[', '{':
			count++
		case '-', ':', '?':
			if i+1 == len(text) || text[i+1] <= ' ' || text[i+1] >= utf8.RuneSelf {
				count++
			}
		}
	}
	return count
}

// TooManyValues notes that the file is past MaxValues.
func (r *Report) TooManyValues() {
	r.Error(0, "the file has more values than the limit of "+plain.Number(MaxValues), "split it, or check that it is the right file")
}
