package control_test

import (
	"time"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/sim/unit"
)

const (
	webDev     access.Principal = "arn:aws:iam::111122223333:role/web-dev"
	webDevPath access.Principal = "arn:aws:iam::111122223333:role/teams/Web-Dev"
	oncall     access.Principal = "arn:aws:iam::111122223333:role/oncall"
	pipeline   access.Principal = "arn:aws:iam::111122223333:role/terraform-ci"

	view access.Policy = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy"
	edit access.Policy = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSEditPolicy"
)

var noon = time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)

var entry = unit.Entry

// editor returns web-dev's entry with the edit policy in some namespaces.
func editor(namespaces ...string) *access.Entry {
	return entry(webDev).WithScope(edit, access.Namespaces(namespaces...))
}

func declare(entries ...*access.Entry) desired.State {
	state := desired.State{Entries: map[access.Principal]*access.Entry{}}
	for _, e := range entries {
		state.Entries[e.Principal] = e
	}
	return state
}
