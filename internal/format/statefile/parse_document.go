package statefile

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"eksdrift/internal/format/textfile"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
)

// parser reads the documents of one file. It notes a faulty value and goes on.
type parser struct{ *textfile.Report }

// optional parses the value of a key that may be left out.
func optional[T any](p parser, parent *textfile.Node, key string, parse func(string) (T, error)) T {
	return textfile.Value(p.Report, parent.Get(key), "`"+key+"`", parse)
}

// items returns the list under a key. A null item, as an unset variable or a truncated file leaves, is
// refused rather than skipped.
func (p parser) items(parent *textfile.Node, key string) []*textfile.Node {
	var items []*textfile.Node
	for _, item := range p.List(parent.Get(key), "`"+key+"`") {
		if item.IsNull() {
			p.Error(item.Line, fmt.Sprintf("an item of `%s` is empty", key), "fill it in, or remove it")
			continue
		}
		items = append(items, item)
	}
	return items
}

func (p parser) document(root *textfile.Node) *parsedDocument {
	doc := &parsedDocument{parser: p, root: root}
	if !p.isDesiredState(root) {
		return doc
	}
	p.Mapping(root, "the document", "apiVersion", "cluster", "source", "origin", "settings", "controlPlane", "entries")
	p.Require(root, "apiVersion", "write `apiVersion: "+desired.APIVersion+"`")
	p.Require(root, "cluster", "write `cluster: arn:aws:eks:REGION:ACCOUNT:cluster/NAME`")

	doc.Cluster = optional(p, root, "cluster", access.ParseClusterOrPattern)
	doc.Source = desired.DefaultSource
	if root.Get("source") != nil {
		// A name lost to an unset variable must not replace the default source.
		p.Require(root, "source", "name the source, or remove the key")
		doc.Source = optional(p, root, "source", desired.ParseSourceName)
	}
	doc.Origin = optional(p, root, "origin", parseOrigin)
	doc.Settings = p.settings(root.Get("settings"))
	doc.ControlPlane = p.controlPlane(root)
	p.requireEntries(doc)
	p.entries(doc)
	return doc
}

// requireEntries keeps a file that was cut short from reading as "nobody has access". A baseline never says
// that, so one that is about the control plane needs no `entries`.
func (p parser) requireEntries(doc *parsedDocument) {
	switch plane := doc.root.Get("controlPlane"); {
	case plane == nil || len(plane.Fields) == 0 || doc.root.Get("entries") != nil:
		p.Require(doc.root, "entries", "check that the file is whole; to declare nobody, write `entries: []`")
	case doc.Cluster.IsPattern():
		doc.OmitsEntries = true
	case doc.Cluster != "":
		p.Require(doc.root, "entries", "check that the file is whole; write `entries: []` if another source declares this cluster's entries, "+
			"or put a * in `cluster` for a baseline, which needs none")
	}
}

// isDesiredState refuses another kind of document with one message, rather than one for each of its keys.
func (p parser) isDesiredState(root *textfile.Node) bool {
	switch version := root.Get("apiVersion"); {
	case version.IsNull() && root.Get("cluster") == nil && root.Get("entries") == nil:
		p.Error(root.Line, "this is not a desired-state document",
			"begin it with `apiVersion: "+desired.APIVersion+"`, and give `cluster` and `entries`")
	case !version.IsNull() && version.Text != desired.APIVersion:
		fix := "write " + desired.APIVersion + ", or remove the document if it is another tool's"
		if strings.HasPrefix(version.Text, "eksdrift/") {
			fix = "write " + desired.APIVersion + ", or upgrade eksdrift"
		}
		p.Error(version.Line, fmt.Sprintf("the apiVersion %q is not known", version.Text), fix)
	default:
		return true
	}
	return false
}

func (p parser) settings(n *textfile.Node) *desired.Settings {
	if !p.Mapping(n, "`settings`", "mode", "authenticationMode", "trustedWriters", "ignore", "settle", "maxRemovals") {
		return nil
	}
	return &desired.Settings{
		Mode:               optional(p, n, "mode", desired.ParseMode),
		AuthenticationMode: optional(p, n, "authenticationMode", access.ParseAuthMode),
		TrustedWriters:     p.patterns(n, "trustedWriters", "trusts every role, so whoever gives powerful access gets a pipeline's delay"),
		Ignore:             p.patterns(n, "ignore", "ignores every role, so none is watched"),
		Settle:             optional(p, n, "settle", parseSettle),
		MaxRemovals:        optional(p, n, "maxRemovals", parseMaxRemovals),
	}
}

// patterns reads a list of patterns, and warns of one that matches every role, with the effect of that.
func (p parser) patterns(parent *textfile.Node, key, effect string) access.Patterns {
	parse := access.WithAnyAccount(access.ParsePrincipalPattern)
	var patterns access.Patterns
	for _, item := range p.items(parent, key) {
		pattern := textfile.Value(p.Report, item, "an item of `"+key+"`", parse)
		if pattern.MatchesEveryRole() {
			p.Warn(item.Line, fmt.Sprintf("the pattern %s %s", pattern, effect), "name the roles that are meant, or the start of their names")
		}
		if pattern != "" {
			patterns = append(patterns, pattern)
		}
	}
	return access.Set(patterns)
}

func parseOrigin(s string) (desired.Origin, error) {
	if desired.Origin(s) != desired.FromTerraform {
		return "", access.Invalid("write terraform, or remove the key", "%q is not an origin", s)
	}
	return desired.FromTerraform, nil
}

func parseSettle(s string) (*time.Duration, error) {
	d, err := time.ParseDuration(s)
	if err != nil || d < 0 {
		return nil, access.Invalid("write a number and its unit, such as 90s, 5m or 1h", "%q is not a length of time", s)
	}
	return &d, nil
}

func parseMaxRemovals(s string) (*int, error) {
	n, err := strconv.Atoi(s)
	if err != nil || n < 0 {
		return nil, access.Invalid("write a whole number, 0 or more", "%q is not a number of removals", s)
	}
	return &n, nil
}

func parseBool(s string) (bool, error) {
	switch s {
	case "true", "True", "TRUE":
		return true, nil
	case "false", "False", "FALSE":
		return false, nil
	}
	return false, access.Invalid("write one of those", "%q is not true or false", s)
}
