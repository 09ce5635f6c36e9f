package intake_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/google/go-cmp/cmp"

	"eksdrift/internal/engine/intake"
	"eksdrift/internal/model/access"
)

// corpusDir holds records that others have published, and is not part of the repository.
const corpusDir = "../../../../shared/corpus/cloudtrail"

func TestPublishedRecordsAreRead(t *testing.T) {
	if _, err := os.Stat(corpusDir); errors.Is(err, fs.ErrNotExist) {
		t.Skip("there is no corpus beside this checkout")
	}
	type reading struct {
		Call             access.Call
		Cluster          string
		Principal, Actor access.Principal
		Policy           access.Policy
		Refused          bool
	}
	const (
		policies = "arn:aws:eks::aws:cluster-access-policy/"
		stratus  = "arn:aws:iam::012345678901:role/stratus-red-team-eks-create-access-entry-role"
		user     = "arn:aws:iam::111111111111:user/TrailDiscover"
	)
	trailingComma := regexp.MustCompile(`,(\s*})`)
	for file, want := range map[string]reading{
		"stratus-CreateAccessEntry-excerpt.txt": {Call: access.CreateEntry, Cluster: "eks-cluster", Principal: stratus},
		"stratus-AssociateAccessPolicy-excerpt.json": {
			Call: access.AssociatePolicy, Cluster: "eks-cluster", Principal: stratus, Policy: policies + "AmazonEKSClusterAdminPolicy",
		},
		"traildiscover-CreateAccessEntry-denied.json": {
			Call: access.CreateEntry, Cluster: "beta-fish", Principal: "arn:aws:iam::111111111111:role/TrailDiscover", Actor: user, Refused: true,
		},
		"traildiscover-AssociateAccessPolicy-denied.json": {
			Call: access.AssociatePolicy, Cluster: "beta-fish", Principal: "arn:aws:iam::111122223333:role/TrailDiscover",
			Policy: policies + "AmazonEKSViewPolicy", Actor: user, Refused: true,
		},
	} {
		t.Run(file, func(t *testing.T) {
			text, err := os.ReadFile(filepath.Join(corpusDir, file))
			ok(t, err)
			// Some are lists of one record, and one excerpt was cut by hand.
			var record intake.Record
			ok(t, json.Unmarshal(trailingComma.ReplaceAll(bytes.Trim(text, "[] \r\n"), []byte("$1")), &record))
			change := record.Change()
			got := reading{change.Call, record.ClusterName(), change.Principal, change.Actor.Principal, change.Policy, record.Refused()}
			if diff := cmp.Diff(want, got); diff != "" || !record.Watched() {
				t.Errorf("watched = %t, -want +got:\n%s", record.Watched(), diff)
			}
		})
	}
}
