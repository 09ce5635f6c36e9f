package awsauth

import (
	"context"
	"fmt"
	"io"
	"slices"

	"eksdrift/internal/format/importer"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
)

// Import returns what the ConfigMap declares for the job's target, which it does not name itself.
func Import(ctx context.Context, job importer.Job, file io.Reader) ([]importer.Imported, error) {
	config := Read(job.Log, file)
	config.Check(job.Log)
	if job.Log.Errors() > 0 {
		return nil, nil
	}
	cluster, err := job.Resolve(ctx, job.Target.Name, "")
	if err != nil {
		return nil, err
	}
	rows, err := Converter{Log: job.Log, Cluster: cluster, IAM: job.IAM}.Rows(ctx, config)
	if err != nil {
		return nil, err
	}
	return []importer.Imported{{Document: desired.Document{Cluster: cluster, Entries: job.Log.Entries(cluster, rows, nil)}}}, nil
}

// Converter turns mappings into rows for one cluster.
type Converter struct {
	Log     *importer.Log
	Cluster access.ClusterARN
	// IAM is nil offline, and paths are then warned of instead of restored.
	IAM importer.IAM
}

// Rows converts the mapping that is in force for each principal, and names in the log those that
// give nothing or have no equivalent. The error is IAM's: without its answer no row can be trusted.
func (c Converter) Rows(ctx context.Context, config ConfigMap) ([]importer.Row, error) {
	for _, account := range config.Accounts {
		c.Log.Note(account.Place, fmt.Sprintf("left out account %s, since access entries cannot admit a whole account", account.ID),
			"declare each of its roles and users that needs access")
	}
	var rows []importer.Row
	for _, group := range ByName(config.Mappings) {
		if !convertible(c.Log, group) {
			continue
		}
		principal, err := c.restorePath(ctx, group)
		if err != nil {
			return nil, err
		}
		if principal == "" {
			continue
		}
		if row, ok := c.row(group, principal); ok {
			rows = append(rows, row)
		}
	}
	return rows, nil
}

// Check notes the faults that need neither a cluster nor IAM to show. Rows notes them too.
func (c ConfigMap) Check(log *importer.Log) {
	for _, group := range ByName(c.Mappings) {
		convertible(log, group)
	}
}

// convertible reports whether the mappings of one name can become an entry, and notes why not.
func convertible(log *importer.Log, group []Mapping) bool {
	valid := true
	for _, m := range group {
		if m.ServiceLinked() {
			log.Note(m.Place, fmt.Sprintf("left out %s, since only AWS can give a service-linked role an entry", m.ARN),
				"check that the service makes its own before you leave aws-auth")
			valid = false
			continue
		}
		p, err := m.Principal()
		if last, _ := InForce(group, p); err == nil && last.Place == m.Place {
			_, err = m.Declaration()
		}
		if err != nil {
			log.Invalid(m.Place, err)
			valid = false
		}
	}
	return valid
}

// restorePath returns the ARN that the entry of a group needs, or "" if IAM lacks the name.
func (c Converter) restorePath(ctx context.Context, group []Mapping) (access.Principal, error) {
	// A spelling that has a path is the longer one.
	best := slices.MaxFunc(group, func(a, b Mapping) int { return len(a.ARN) - len(b.ARN) })
	written := access.Principal(best.ARN)
	if _, works := InForce(group, written); !works {
		return written, nil
	}
	if c.IAM == nil || written.Account() != c.Cluster.Account() {
		c.warnOfPath(best)
		return written, nil
	}
	principal, exists, err := c.IAM.Spelling(ctx, written)
	if err != nil {
		return "", fmt.Errorf("find the path of %s: %w", written, err)
	}
	if !exists {
		for _, m := range group {
			c.Log.Invalid(m.Place,
				access.Invalid("remove the mapping, or correct the name", "IAM has no %s, and EKS would refuse its entry", m.ARN))
		}
		return "", nil
	}
	return principal, nil
}

func (c Converter) warnOfPath(m Mapping) {
	p := access.Principal(m.ARN)
	if !p.IsRole() || m.Inert() {
		return
	}
	why := "IAM was not asked"
	if c.IAM != nil {
		why = "it is in another account"
	}
	c.Log.Note(m.Place, fmt.Sprintf("the path of %s is not restored, since %s", p.Resource(), why),
		"if the role has one, put the ARN that `aws iam get-role` prints in the result")
}

// row returns what a group gives a principal today, and names the mappings that add nothing to it.
func (c Converter) row(group []Mapping, p access.Principal) (importer.Row, bool) {
	last, works := InForce(group, p)
	for _, m := range group {
		switch {
		case works && m.Username == last.Username && slices.Equal(access.Set(m.Groups), access.Set(last.Groups)):
		case m.Admits(p):
			c.Log.Note(m.Place, fmt.Sprintf("left out, since %s maps the same principal and aws-auth applies only that", last.Place.Name),
				"remove the one that is not meant")
		default:
			c.Log.Note(m.Place, "left out, since it gives nothing today: aws-auth matches a role only without its path, and a user only with it",
				fmt.Sprintf("write %s if it should give access", p.InAWSAuth()))
		}
	}
	declared, err := last.Declaration()
	if !works || err != nil {
		return importer.Row{}, false
	}
	if declared.Type == access.EC2Linux && slices.Contains(last.Groups, "system:node-proxier") {
		c.Log.Note(last.Place, "the username is an EC2 node's, so Fargate's group system:node-proxier is dropped",
			"if Fargate uses this role too, give it one of its own")
	}
	if slices.Contains(last.Groups, mastersGroup) {
		c.Log.Note(last.Place, "EKS refuses the group system:masters in an entry",
			fmt.Sprintf("%s at cluster scope takes its place", access.ClusterAdminPolicy))
	}
	declared.Principal = p
	return importer.Row{Place: last.Place, Declaration: declared}, true
}
