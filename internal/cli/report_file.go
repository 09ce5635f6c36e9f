package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"eksdrift/internal/cli/view"
)

func (in *invocation) writeReport(path string, write func(io.Writer) error) error {
	if path == "" {
		return nil
	}
	var content bytes.Buffer
	if err := write(&content); err != nil {
		return err
	}
	if path == "-" {
		_, err := content.WriteTo(in.env.Stdout)
		return err
	}
	if err := replaceFile(path, content.Bytes()); err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	in.stderr().Line(view.Plain, "Wrote %s.", path)
	return nil
}

// replaceFile leaves either the old file or the whole new one. A new file is for its owner alone.
func replaceFile(path string, content []byte) error {
	old, _ := os.Stat(path)
	if old != nil && !old.Mode().IsRegular() {
		// A pipe or a device is to be written to, never replaced.
		return os.WriteFile(path, content, 0o600)
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".eksdrift-*")
	if err != nil {
		return fmt.Errorf("no file can be made in %s: %w", filepath.Dir(path), errors.Unwrap(err))
	}
	_, err = draft.Write(content)
	if err == nil && old != nil {
		err = draft.Chmod(old.Mode().Perm())
	}
	if err = errors.Join(err, draft.Sync(), draft.Close()); err == nil {
		err = os.Rename(draft.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(draft.Name()))
	}
	return nil
}

func sameFile(a, b string) bool {
	first, _ := os.Stat(a)
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}
