package awsauth

import (
	"context"
	"io"

	"eksdrift/internal/format/importer"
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
	return []importer.Imported{{Document: desired.Document{Cluster: cluster, Entries: job.Log.Entries(cluster, rows)}}}, nil
}
