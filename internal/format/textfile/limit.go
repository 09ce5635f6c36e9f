package textfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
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
