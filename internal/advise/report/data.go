package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"eksdrift/internal/decide/health"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/effective"
	"eksdrift/internal/model/journal"
)

// data is what the page's script draws from; assets/data.js declares the same types. Values that
// a fleet repeats are stored once, which keeps a large one's page small.
type data struct {
	Levels []string `json:"levels"`
	// Standings holds the words for each standing.
	Standings  map[health.Standing]string `json:"standings"`
	Clusters   []clusterData              `json:"clusters"`
	Principals []principalData            `json:"principals"`
	Accesses   []Access                   `json:"accesses"`
	// Rows holds places in Clusters, Principals and Accesses, and the Unix time of the read.
	Rows     [][4]int64    `json:"rows"`
	Subjects []subjectData `json:"subjects"`
	Ways     []Way         `json:"ways"`
	// Paths holds places in Clusters, Subjects and Ways.
	Paths  [][3]int64 `json:"paths"`
	Events []event    `json:"events"`
}

type subjectData struct {
	Kind effective.Kind `json:"kind"`
	Name Text           `json:"name"`
	ARN  Text           `json:"arn,omitempty"`
}

type clusterData struct {
	ARN      Text            `json:"arn"`
	Name     Text            `json:"name"`
	Place    Text            `json:"place"`
	Standing health.Standing `json:"standing"`
	Evidence Evidence        `json:"evidence"`
	Caveat   Text            `json:"caveat"`
	// Unread is set if aws-auth or RBAC is not known for certain.
	Unread bool `json:"unread,omitempty"`
}

type principalData struct {
	ARN           Text `json:"arn"`
	Name          Text `json:"name"`
	PermissionSet Text `json:"permissionSet,omitempty"`
}

// event is a record of history, in words.
type event struct {
	Time       time.Time    `json:"time"`
	Kind       journal.Kind `json:"kind"`
	Cluster    Text         `json:"cluster"`
	By         Text         `json:"by"`
	ByName     Text         `json:"byName"`
	Summary    Text         `json:"summary"`
	Principals []Text       `json:"principals,omitempty"`
	Before     Text         `json:"before,omitempty"`
	After      Text         `json:"after,omitempty"`
	Details    []Text       `json:"details,omitempty"`
}

func (r Report) data() data {
	d := data{
		Levels: levelNames, Standings: map[health.Standing]string{},
		Clusters: []clusterData{}, Principals: []principalData{}, Accesses: []Access{}, Rows: [][4]int64{}, Events: []event{},
		Subjects: []subjectData{}, Ways: []Way{}, Paths: [][3]int64{},
	}
	for _, standing := range health.Standings() {
		d.Standings[standing] = standing.Words()
	}
	for _, c := range r.Clusters {
		d.Clusters = append(d.Clusters, clusterData{
			Text(c.ARN), Text(c.ARN.Name()), place(c.ARN), c.Standing, c.Evidence, c.Caveat(), len(c.Unread()) > 0,
		})
	}
	d.addPaths(r.Clusters)
	principals, accesses := map[string]int64{}, map[string]int64{}
	for _, row := range r.rows() {
		d.Rows = append(d.Rows, [4]int64{
			int64(row.cluster),
			intern(&d.Principals, principals, string(row.Principal), principalData{Text(row.Principal), row.Name, permissionSetOf(row.Principal)}),
			intern(&d.Accesses, accesses, fmt.Sprintf("%#v", row.Access), row.Access),
			row.Read.Unix(),
		})
	}
	for _, record := range slices.Backward(r.History) {
		d.Events = append(d.Events, eventOf(record))
	}
	slices.SortStableFunc(d.Events, func(a, b event) int { return b.Time.Compare(a.Time) })
	return d
}

// addPaths lists the paths of all clusters: IAM principals first, and each subject's paths on one cluster together.
func (d *data) addPaths(clusters []Cluster) {
	subjects, ways := map[string]int64{}, map[string]int64{}
	for _, iam := range []bool{true, false} {
		for i, c := range clusters {
			for _, path := range access.Filter(c.Paths, func(p Path) bool { return (p.Kind == effective.IAM) == iam }) {
				subject := subjectData{Kind: path.Kind, Name: Text(path.Name)}
				if iam {
					subject.Name, subject.ARN = nameOf(path.Name), Text(path.Name)
				}
				d.Paths = append(d.Paths, [3]int64{
					int64(i), intern(&d.Subjects, subjects, string(path.Label()), subject), intern(&d.Ways, ways, fmt.Sprintf("%#v", path.Way), path.Way),
				})
			}
		}
	}
}

// intern returns a value's place in a list, to which it is added if its key is new.
func intern[T any](list *[]T, places map[string]int64, key string, value T) int64 {
	at, known := places[key]
	if !known {
		at = int64(len(*list))
		places[key], *list = at, append(*list, value)
	}
	return at
}

func eventOf(r journal.Record) event {
	e := event{
		Time: r.Time.UTC(), Kind: r.Kind, Cluster: Text(r.Cluster), By: Text(r.By), ByName: nameOf(r.By),
		Summary: Text(r.Summary), Details: texts(r.Details),
	}
	details := strings.Join(r.Details, "\n")
	for _, p := range r.Principals {
		if !strings.Contains(details, string(p)) {
			e.Principals = append(e.Principals, Text(p))
		}
	}
	detail := func(name, value string) {
		if value != "" {
			e.Details = append(e.Details, Text(name+": "+value))
		}
	}
	detail("reason", r.Reason)
	if c := r.Change; c != nil {
		detail("from", c.Actor.SourceIP)
		detail("event", string(c.ID))
	}
	if w := r.Write; w != nil {
		e.Before, e.After = Text(w.Before.String()), Text(w.After.String())
		detail("run", string(w.Run))
		if w.Outcome == nil {
			detail("outcome", "not known, since the run ended before it could say")
		} else {
			detail("outcome", string(w.Outcome.Effect))
			detail("error", w.Outcome.Error)
		}
	}
	return e
}
