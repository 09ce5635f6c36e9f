// Package statefile reads and writes desired-state files.
package statefile

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"eksdrift/internal/format/textfile"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
)

// MaxFileSize is the limit on a desired-state file.
const MaxFileSize = 16 * textfile.MiB

// Input is a desired-state file, and what messages call it.
type Input struct {
	Name   string
	Reader io.Reader
}

// Parse reads one desired-state file, as ParseAll does.
func Parse(name string, r io.Reader) ([]desired.Document, textfile.Problems) {
	return ParseAll(Input{Name: name, Reader: r})
}

// ParseAll reads desired-state files and reports all their problems, conflicts between their
// documents included. If any is an error it returns no document: a list that lost a faulty
// entry would take that entry's access away.
func ParseAll(inputs ...Input) ([]desired.Document, textfile.Problems) {
	var (
		reports []*textfile.Report
		all     []*parsedDocument
	)
	for _, input := range inputs {
		p := parser{&textfile.Report{File: input.Name}}
		reports = append(reports, p.Report)
		for _, root := range p.Read(input.Reader, MaxFileSize) {
			if doc := p.document(root); doc.Cluster != "" && doc.Source != "" {
				all = append(all, doc)
			}
		}
		p.NameFormat(textfile.DesiredState)
	}
	for _, sources := range byCluster(all) {
		checkMerged(sources)
	}
	var problems textfile.Problems
	for _, report := range reports {
		problems = append(problems, report.Problems()...)
	}
	if problems.Failed() {
		return nil, problems.Abridged()
	}
	return documentsOf(all), problems.Abridged()
}

// parsedDocument is a document, with where it and its entries were written.
type parsedDocument struct {
	desired.Document
	parser  parser
	root    *textfile.Node
	entries map[access.Principal]*textfile.Node
}

func documentsOf(all []*parsedDocument) []desired.Document {
	documents := make([]desired.Document, len(all))
	for i, doc := range all {
		documents[i] = doc.Document
	}
	return documents
}

// byCluster groups documents by cluster and source, and refuses a second one for the same.
func byCluster(all []*parsedDocument) map[access.ClusterARN]*sourceSet {
	clusters := map[access.ClusterARN]*sourceSet{}
	for _, doc := range all {
		set := clusters[doc.Cluster]
		if set == nil {
			set = &sourceSet{named: map[desired.SourceName]*parsedDocument{}}
			clusters[doc.Cluster] = set
		}
		if first, ok := set.named[doc.Source]; ok {
			place := fmt.Sprintf("%s:%d", first.parser.File, first.root.LineOf("cluster"))
			doc.parser.Error(doc.root.LineOf("cluster"),
				fmt.Sprintf("the source %s of %s is already declared at %s", doc.Source, doc.Cluster, place),
				"join the two documents, or give each its own `source`")
			continue
		}
		set.named[doc.Source], set.ordered = doc, append(set.ordered, doc)
	}
	return clusters
}

// sourceSet is the documents of one cluster.
type sourceSet struct {
	ordered []*parsedDocument
	named   map[desired.SourceName]*parsedDocument
}

// checkMerged notes what shows only when a cluster's sources are merged.
func checkMerged(sources *sourceSet) {
	state, err := desired.Merge(documentsOf(sources.ordered))
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, problem := range joined.Unwrap() {
			doc, line := sources.locate(problem)
			doc.parser.Refuse(line, problem)
		}
	}
	// After an error the merge may lack what was written, and would raise false doubts.
	if slices.ContainsFunc(sources.ordered, func(doc *parsedDocument) bool { return doc.parser.Errors() > 0 }) {
		return
	}
	for _, doc := range sources.ordered {
		doc.warnOfDoubts(state)
	}
}

// warnOfDoubts warns of what a document declares in vain, given the merge of its cluster's sources.
func (doc *parsedDocument) warnOfDoubts(state desired.State) {
	if refusal := (access.Config{Mode: state.Settings.AuthenticationMode}).CheckEntries(); refusal != nil && len(doc.Entries) > 0 {
		doc.parser.Warn(doc.root.LineOf("entries"), refusal.Cause+", as `settings` asks", "write API_AND_CONFIG_MAP or API there")
	}
	for _, declared := range doc.Entries {
		p, n := declared.Principal, doc.entries[declared.Principal]
		if state.Settings.Ignore.Match(p) {
			doc.parser.Warn(n.Line, fmt.Sprintf("%s is declared, but `ignore` matches it and wins, so it is not watched", p),
				"remove the entry, or narrow the pattern")
			continue
		}
		if sources := state.Sources[p]; len(sources) == 0 || sources[0] != doc.Source {
			continue
		}
		// An unknown policy has been named on its own line.
		for _, doubt := range access.Doubts(state.Entries[p], access.Nodes{}) {
			if doubt.Kind != access.UnknownPolicy {
				doc.parser.Warn(n.LineOf(string(doubt.Field)), doubt.Cause, doubt.Fix+", unless another source does")
			}
		}
	}
}

// locate returns the document and line at which to show one of Merge's errors.
func (s *sourceSet) locate(err error) (*parsedDocument, int) {
	conflict, ok := errors.AsType[*desired.ConflictError](err)
	if !ok {
		last := s.ordered[len(s.ordered)-1]
		return last, last.root.LineOf("entries")
	}
	doc := s.named[conflict.Source]
	if conflict.PlaneKey != "" {
		n, line := doc.root.Get("controlPlane"), 0
		for key := range strings.SplitSeq(string(conflict.PlaneKey), ".") {
			n, line = n.Get(key), n.LineOf(key)
		}
		return doc, line
	}
	if conflict.Principal == "" {
		return doc, doc.root.LineOf("settings")
	}
	return doc, doc.entries[conflict.Principal].LineOf(string(conflict.Field))
}
