package queue_test

import (
	"testing"

	"eksdrift/internal/aws/queue"
	"eksdrift/internal/model/access"
)

func FuzzParse(f *testing.F) {
	const begin = `{"version":1,"cluster":"arn:aws:eks:eu-west-1:111122223333:cluster/prod"`
	f.Add(begin + `}`)
	f.Add(begin + `,"suspects":["arn:aws:iam::111122223333:role/dev"],` +
		`"audit":{"started":"2026-03-02T09:00:00Z","failure":{"reason":"denied"}}}`)
	f.Add(begin + `,"changes":[{"eventId":"1","time":"2026-03-02T09:00:00Z","call":"DeleteAccessEntry","actor":{}}]}`)
	f.Add(`{"version":2}`)
	f.Add(`null`)
	f.Fuzz(func(t *testing.T, body string) {
		request, err := queue.Parse(body)
		if err != nil {
			return
		}
		if _, err := access.ParseClusterARN(string(request.Cluster)); err != nil {
			t.Fatalf("%q was accepted: %v", body, err)
		}
		merged := request.Merge(request)
		if merged.Cluster != request.Cluster || merged.Audit != request.Audit || len(merged.Suspects) > len(request.Suspects) {
			t.Fatalf("a repeat of %q asks for something else: %+v", body, merged)
		}
	})
}
