package textfile_test

import (
	"errors"
	"io"
	"strings"
	"testing"

	"eksdrift/internal/format/textfile"
)

func TestStream(t *testing.T) {
	for name, file := range map[string]string{
		"UTF-8": "{}", "BOM": "\ufeff{}", "two BOMs": "\ufeff\ufeff{}", "UTF-16LE": "\xff\xfe{\x00}\x00", "UTF-16BE": "\xfe\xff\x00{\x00}",
	} {
		t.Run(name+" is read up to the limit", func(t *testing.T) {
			limit := textfile.Size(len(file))
			if text, err := io.ReadAll(new(textfile.Report).Stream(strings.NewReader(file), limit)); err != nil || string(text) != "{}" {
				t.Errorf("got %q, %v", text, err)
			}
			if _, err := io.ReadAll(new(textfile.Report).Stream(strings.NewReader(file), limit-1)); !errors.Is(err, textfile.ErrTooLarge) {
				t.Errorf("past the limit, the error is %v", err)
			}
		})
	}
}
