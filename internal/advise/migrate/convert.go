package migrate

import (
	"context"
	"fmt"

	"eksdrift/internal/format/importer"
	"eksdrift/internal/format/importer/awsauth"
	"eksdrift/internal/format/textfile"
	"eksdrift/internal/model/access"
)

// Source is the aws-auth ConfigMap, converted.
type Source struct {
	Mapped   []Mapped
	Accounts []awsauth.Account
	// BrokenRows counts the rows that could not be read, and so are in neither Mapped nor Accounts.
	BrokenRows int
}

// Mapped is all that aws-auth says of one principal.
type Mapped struct {
	// Mappings holds only the mapping in force, if that is known, and otherwise every mapping of the principal.
	Mappings []awsauth.Mapping
	// Ineffective is set if no mapping admits anyone.
	Ineffective bool
	// Want is the entry that gives the same access, without EKS's defaults. It is nil if the mapping cannot be
	// converted.
	Want *access.Entry
	// Faults say why Want is nil.
	Faults []string
	Notes  []string
}

// Convert works out each principal's entry. A principal whose mapping cannot be converted gets
// none, since that entry would mask the mapping at once.
func Convert(ctx context.Context, config awsauth.ConfigMap, cluster access.ClusterARN, iam importer.IAM) (Source, error) {
	source := Source{Accounts: config.Accounts}
	for _, mappings := range awsauth.ByName(config.Mappings) {
		mapped, err := convert(ctx, awsauth.Converter{Log: importer.NewLog(""), Cluster: cluster, IAM: iam}, mappings)
		if err != nil {
			return Source{}, err
		}
		source.Mapped = append(source.Mapped, mapped)
	}
	return source, nil
}

func convert(ctx context.Context, c awsauth.Converter, mappings []awsauth.Mapping) (Mapped, error) {
	mapped := Mapped{Mappings: mappings}
	if mappings[0].ServiceLinked() {
		_, works := awsauth.InForce(mappings, access.Principal(mappings[0].ARN))
		mapped.Ineffective = !works
		return mapped, nil
	}
	rows, err := c.Rows(ctx, awsauth.ConfigMap{Mappings: mappings})
	if err != nil {
		return Mapped{}, err
	}
	if entries := c.Log.Entries(c.Cluster, rows, nil); len(entries) == 1 {
		mapped.Want = &entries[0].Entry
		mapped.Mappings = access.Filter(mappings, func(m awsauth.Mapping) bool { return m.Place == rows[0].Place })
	}
	mapped.Ineffective = mapped.Want == nil && c.Log.InvalidRows() == 0
	mapped.Faults, mapped.Notes = problemTexts(c.Log.Problems().Only(textfile.Error)), problemTexts(c.Log.Problems().Only(textfile.Warning))
	return mapped, nil
}

func problemTexts(problems textfile.Problems) []string {
	var all []string
	for _, problem := range problems {
		all = append(all, fmt.Sprintf("%s; %s", problem.Cause, problem.Fix))
	}
	return all
}
