package migrate_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"eksdrift/internal/advise/migrate"
	"eksdrift/internal/format/importer/awsauth"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
)

const prod access.ClusterARN = "arn:aws:eks:eu-west-1:111122223333:cluster/prod"

// everyone is an IAM in which each name exists, without a path.
type everyone struct{}

func (everyone) Spelling(_ context.Context, p access.Principal) (access.Principal, bool, error) {
	return p, true, nil
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// randomCluster returns three mapped roles, each with or without an entry of its own.
func randomCluster(random *rand.Rand) (config awsauth.ConfigMap, live drift.Live) {
	live = drift.Live{
		Cluster: drift.Cluster{ARN: prod, AuthMode: access.AuthAPIAndConfigMap},
		Records: map[access.Principal]drift.Record{}, Identities: map[access.Principal]drift.Identity{},
	}
	for i := range 3 {
		p := access.Principal(fmt.Sprint("arn:aws:iam::111122223333:role/team-", i))
		config.Mappings = append(config.Mappings, awsauth.Mapping{
			ARN: string(p), Username: pick(random, "", "", "ci"),
			Groups: pick(random, nil, []string{"web"}, []string{"api", "web"}, []string{"system:masters"},
				[]string{"system:masters", "web"}, []string{"eks:reserved"}),
		})
		live.Identities[p] = drift.Identity{Presence: drift.Present}
		if random.IntN(2) == 0 {
			entry := &access.Entry{
				Principal: p, Username: pick(random, "", "ci", "other"), Groups: pick(random, nil, []string{"web"}, []string{"ops"}),
			}
			scope := pick(random, access.Scope{}, access.Namespaces("web"), access.ClusterScope())
			live.Records[p] = drift.Record{Entry: entry.WithScope(access.ClusterAdminPolicy.In("aws"), scope)}
		}
	}
	return config, live
}

// keeps reports whether an entry gives all that a mapping did.
func keeps(entry *access.Entry, m awsauth.Mapping) bool {
	return entry.IsClusterAdmin() ||
		(entry != nil && access.Subset(m.Groups, entry.Groups) && (m.Username == "" || m.Username == entry.Username))
}

func TestAPlanTakesNothingAwayAndAllowsModeAPIOnlyWhenNobodyLosesAccess(t *testing.T) {
	allowed := 0
	for seed := range uint64(2000) {
		config, live := randomCluster(rand.New(rand.NewPCG(seed, 0)))
		source, err := migrate.Convert(t.Context(), config, prod, everyone{})
		if err != nil {
			t.Fatal(err)
		}
		for _, row := range migrate.Make(source, migrate.Facts{Live: live}).Pending() {
			for _, step := range row.Steps() {
				if step.Removes {
					t.Fatalf("seed %d: %s takes access from %s", seed, step, row.Live)
				}
				live.Records[step.Principal] = drift.Record{Entry: step.Apply(live.Entry(step.Principal))}
			}
		}
		plan := migrate.Make(source, migrate.Facts{Live: live})
		if len(plan.Pending()) > 0 {
			t.Fatalf("seed %d: a second run would write %+v", seed, plan.Pending())
		}
		loses := slices.ContainsFunc(config.Mappings, func(m awsauth.Mapping) bool { return !keeps(live.Entry(access.Principal(m.ARN)), m) })
		if len(plan.Blockers) > 0 {
			continue
		}
		allowed++
		if loses || len(live.Admins()) == 0 {
			t.Fatalf("seed %d: mode API is allowed for %+v", seed, plan.Rows)
		}
	}
	if allowed == 0 {
		t.Error("mode API was never allowed")
	}
}
