package report

import (
	"strings"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/effective"
)

// Question is something that reviewers ask of every cluster.
type Question string

// The questions.
const (
	ReadSecrets Question = "secrets"
	Exec        Question = "exec"
	Administer  Question = "admin"
)

// questions holds, for each question, the request that answers it with yes under any one of some verbs.
var questions = []struct {
	Question
	request access.Request
	verbs   []string
}{
	{ReadSecrets, access.Request{Resource: "secrets"}, []string{"get", "list", "watch"}},
	// A command that is run over a WebSocket begins with a GET.
	{Exec, access.Request{Resource: "pods", Subresource: "exec"}, []string{"create", "get"}},
	{Administer, access.Everything, []string{access.Everything.Verb}},
}

// Path is one way in which a subject has access.
type Path struct {
	effective.Subject
	Way
}

// Way is what a path gives, and how. Many paths of a fleet have the same.
type Way struct {
	Door  effective.Door `json:"door"`
	Route Text           `json:"route"`
	Scope Text           `json:"scope"`
	// Namespaces is empty for the whole cluster, and may hold patterns.
	Namespaces []Text     `json:"namespaces,omitempty"`
	Can        []Question `json:"can,omitempty"`
	// Unknown is set for a policy whose rules are not published, and which may so allow anything.
	Unknown  bool `json:"unknown,omitempty"`
	Powerful bool `json:"powerful,omitempty"`
	// Condition says to which objects or sessions the access is limited.
	Condition Text `json:"condition,omitempty"`
}

// Door is a part of a cluster's access besides its entries, and how well that is known.
type Door struct {
	Part effective.Part
	effective.Read
	// Doubt is empty if the part is known.
	Doubt Text
}

// paths returns the ways into a cluster that a review is about. It leaves out what everyone has who signs in, and lists
// service accounts only where they answer a question or are powerful.
func paths(s effective.Snapshot) (found []Path) {
	for _, path := range s.Paths(effective.All) {
		way := wayOf(path)
		notable := way.Powerful || len(way.Can) > 0
		if !path.IsController() && (notable || (!path.IsEveryones() && path.Kind != effective.ServiceAccount && !path.IsReserved())) {
			found = append(found, Path{path.Subject, way})
		}
	}
	return found
}

func wayOf(path effective.Path) Way {
	way := Way{
		Door: path.Door, Route: Text(path.Route()), Scope: Text(path.Scope.String()), Namespaces: texts(path.Scope.Namespaces),
		Unknown: path.Rules == nil, Powerful: path.IsPowerful(),
	}
	conditions := []string{path.Condition()}
	for _, q := range questions {
		var (
			whole bool
			names []string
		)
		for _, q.request.Verb = range q.verbs {
			allowed, some := path.Rules.Allow(q.request)
			whole, names = whole || allowed, append(names, some...)
		}
		if (!whole && len(names) == 0) || (q.Question == Administer && !path.Scope.Cluster) {
			continue
		}
		way.Can = append(way.Can, q.Question)
		if !whole {
			conditions = append(conditions, string(q.Question)+" only for "+access.List(names))
		}
	}
	way.Condition = Text(strings.TrimPrefix(strings.Join(conditions, "; "), "; "))
	return way
}

func doors(s effective.Snapshot) (found []Door) {
	for _, part := range effective.Parts() {
		if part != effective.EntriesPart && s.Needs(part) {
			found = append(found, Door{Part: part, Read: s.Reads[part], Doubt: Text(s.WhyUnread(part))})
		}
	}
	return found
}

// Unread lists the parts besides entries that are not known for certain.
func (c Cluster) Unread() (parts []effective.Part) {
	for _, door := range c.Doors {
		if door.Doubt != "" {
			parts = append(parts, door.Part)
		}
	}
	return parts
}
