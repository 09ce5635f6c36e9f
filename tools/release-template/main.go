// Command release-template prints the template of a release: template.yaml, with each function's
// code taken from a prebuilt zip in the user's bucket. tools/dist runs it.
//
// Usage: release-template TEMPLATE VERSION FOLDER
package main

import (
	"errors"
	"fmt"
	"os"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "release-template:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) != 3 {
		return errors.New("give the template, the version and the folder that holds the zips")
	}
	path, version, folder := args[0], args[1], args[2]
	source, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := derive(os.Stdout, source, release{version: version, zips: os.DirFS(folder)}); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}
