package cli

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/natefinch/atomic"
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
	in.say("Wrote %s.", path)
	return nil
}

// replaceFile leaves either the old file or the whole new one. A new file is for its owner alone.
func replaceFile(path string, content []byte) error {
	if old, err := os.Stat(path); err == nil && !old.Mode().IsRegular() {
		// A pipe or a device is to be written to, never replaced.
		return os.WriteFile(path, content, 0o600)
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target // Otherwise the link itself would be replaced.
	}
	if err := atomic.WriteFile(path, bytes.NewReader(content)); err != nil {
		return fmt.Errorf("no file can be made in %s: %w", filepath.Dir(path), err)
	}
	return nil
}

func sameFile(a, b string) bool {
	first, _ := os.Stat(a)
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}
