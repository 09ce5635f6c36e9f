package table_test

import (
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"eksdrift/internal/aws/table"
	"eksdrift/internal/decide/plan"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/model/drift"
)

func TestClustersAreListedWhileRegistered(t *testing.T) {
	f := newFixture(t)
	wantClusters := func(want ...access.ClusterARN) {
		t.Helper()
		got, err := f.Clusters(t.Context())
		check(t, err)
		equal(t, "clusters", got, want)
	}
	f.commit(staging, (*table.Tx).Register)
	f.commit(prod, (*table.Tx).Register)
	f.commit(prod, (*table.Tx).Register)
	wantClusters(prod, staging)
	f.commit(prod, (*table.Tx).Unregister)
	wantClusters(staging)
}

// IAM confines a CI role to one account's clusters by this prefix.
func TestAClustersKeysBeginWithItsAccount(t *testing.T) {
	f := newFixture(t)
	check(t, f.push(f.load(prod), document("platform", 100, overAnItem/100)))
	f.commit(prod, func(tx *table.Tx) {
		tx.Register()
		tx.Schedule(table.TaskOrders, f.clock.Now())
		tx.Log(f.record(prod, "pushed"))
	})
	items, _ := f.items()
	partitions := map[string]bool{}
	for _, item := range items {
		partitions[text(item, "pk")] = true
	}
	equal(t, "partitions", partitions, map[string]bool{"111122223333#eu-west-1#prod": true})
}

func TestSettingsReachEveryCluster(t *testing.T) {
	f := newFixture(t)
	settings := plan.Settings{MaxMode: desired.Repair, MaxRemovals: 4, AuditInterval: time.Hour, Heartbeat: f.clock.Now()}
	check(t, f.SaveSettings(t.Context(), settings))
	settings.Format = table.Format
	equal(t, "settings", f.load(prod).Stack.Settings, settings)
}

func TestAFailedAuditKeepsTheLastGoodLookUntilItFades(t *testing.T) {
	f := newFixture(t)
	seenAt := func() time.Time {
		t.Helper()
		seen, err := f.Seen(t.Context(), prod)
		check(t, err)
		return seen.At
	}
	good, failed := plan.Audit{Started: f.clock.Now(), State: plan.Clean}, plan.Audit{Started: f.clock.Now(), State: plan.Unknown}
	f.commit(prod, func(tx *table.Tx) { tx.SaveAudit(good, drift.Live{}) })
	f.commit(prod, func(tx *table.Tx) { tx.SaveAudit(failed, drift.Live{}) })
	equal(t, "audit", f.load(prod).Audit, failed)
	equal(t, "seen", seenAt(), good.Started)
	f.clock.Add(31 * 24 * time.Hour)
	equal(t, "seen", seenAt(), time.Time{})
}

func TestWhatCannotBeReadIsNeverTakenForEmpty(t *testing.T) {
	expire := func(item rawItem) { item["expires"] = &types.AttributeValueMemberN{Value: "1"} }
	for name, tc := range map[string]struct {
		prefix string
		damage func(rawItem)
		want   string
	}{
		"a pointer in a newer format":  {"STATE#pointer", toNewerFormat, table.ErrNewerFormat.Error()},
		"settings in a newer format":   {"STATE#settings", toNewerFormat, table.ErrNewerFormat.Error()},
		"a document in a newer format": {"DOCUMENT#", toNewerFormat, table.ErrNewerFormat.Error()},
		"a part in a newer format":     {"PART#", toNewerFormat, table.ErrNewerFormat.Error()},
		"an item without a format":     {"STATE#pointer", func(item rawItem) { delete(item, "format") }, "check that the table is eksdrift's"},
		"a missing document":           {"DOCUMENT#", expire, "restore the table"},
		"a missing part":               {"PART#", expire, "part 1 of 2 is missing"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			check(t, f.SaveSettings(t.Context(), plan.Settings{}))
			check(t, f.push(f.load(prod), document("platform", 100, overAnItem/100)))
			f.rewrite(tc.prefix, tc.damage)
			if _, err := f.Load(t.Context(), prod); err == nil || !strings.Contains(err.Error(), tc.want) {
				t.Errorf("got error %v, want %q", err, tc.want)
			}
		})
	}

	t.Run("a missing table", func(t *testing.T) {
		f := newFixture(t)
		_, err := f.db.DeleteTable(t.Context(), &dynamodb.DeleteTableInput{TableName: f.table})
		check(t, err)
		if _, err := f.Load(t.Context(), prod); err == nil || !strings.Contains(err.Error(), "check --table and --region") {
			t.Errorf("got error %v, want advice on --table", err)
		}
	})
}
