// Package rig puts the real functions into the sandbox, and gives tests and the demo a person's
// side of things: the store, a pusher, a reconciler and the AWS console.
package rig

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"

	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-sdk-go-v2/aws"

	"eksdrift/internal/app"
	"eksdrift/internal/aws/orgs"
	"eksdrift/internal/aws/table"
	"eksdrift/internal/engine/push"
	"eksdrift/internal/engine/reconcile"
	"eksdrift/internal/format/message"
	"eksdrift/internal/format/statefile"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/desired"
	"eksdrift/internal/sim/sandbox"
)

// Factory makes the real handlers, which write their logs to log.
func Factory(log *slog.Logger) sandbox.Factory {
	functions := map[string]app.Function{
		"intake": app.Intake, "schedule": app.Schedule, "audit": app.Audit(orgs.Accounts), "reconcile": app.Reconcile,
	}
	return func(f sandbox.Function) (lambda.Handler, error) {
		function, ok := functions[f.Name]
		if !ok {
			return nil, fmt.Errorf("template.yaml has a function %q, and the product does not", f.Name)
		}
		return function(app.Runtime{AWS: f.AWS, Getenv: f.Getenv, Clock: f.Clock, Log: log.With("function", f.Name)})
	}
}

// Rig is a sandbox with the product in it.
type Rig struct {
	*sandbox.Sandbox
	Person
	// read counts the alerts that NewAlerts has returned.
	read int
}

// Person is what the CLI would be made of, for one set of credentials.
type Person struct {
	Name       string
	Store      *table.Store
	Fleet      *app.Fleet
	Pusher     *push.Pusher
	Reconciler *reconcile.Reconciler
}

// New starts a sandbox with the real functions, unless the options bring others.
func New(ctx context.Context, options sandbox.Options) (*Rig, error) {
	if options.Factory == nil {
		options.Factory = Factory(slog.New(slog.DiscardHandler))
	}
	s, err := sandbox.New(ctx, options)
	if err != nil {
		return nil, err
	}
	r := &Rig{Sandbox: s}
	r.Person = r.PersonWith("arn:aws:sts::"+s.Account+":assumed-role/operator/oncall", s.Config(s.Operator))
	return r, nil
}

// PersonWith returns a person who acts with some credentials.
func (r *Rig) PersonWith(name string, cfg aws.Config) Person {
	store := table.New(cfg, r.Table, r.Clock)
	fleet := &app.Fleet{
		AWS: cfg, Clock: r.Clock, Account: func(context.Context) (access.Account, error) { return access.Account(r.Account), nil },
	}
	return Person{
		Name: name, Store: store, Fleet: fleet,
		Pusher:     &push.Pusher{Store: store, Clusters: fleet, Clock: r.Clock},
		Reconciler: &reconcile.Reconciler{Store: store, Clusters: fleet, Clock: r.Clock, Log: slog.New(slog.DiscardHandler)},
	}
}

// Push stores the documents in a desired-state file, as `push --yes --force` would.
func (p Person) Push(ctx context.Context, file string) error {
	documents, problems := statefile.Parse("desired.yaml", strings.NewReader(file))
	if err := problems.Err(); err != nil {
		return err
	}
	for _, doc := range documents {
		if err := p.PushDocument(ctx, doc); err != nil {
			return err
		}
	}
	return nil
}

// PushDocument is Push for one document.
func (p Person) PushDocument(ctx context.Context, doc desired.Document) error {
	prepared, err := p.Pusher.Prepare(ctx, push.Request{Cluster: doc.Cluster, Documents: []desired.Document{doc}, Author: p.Name, Force: true})
	if err == nil {
		_, err = p.Pusher.Commit(ctx, prepared)
	}
	return err
}

// Alert is a message as its subscribers get it.
type Alert struct {
	message.Message
	// Subject and Email are what a mailbox shows.
	Subject, Email string
}

// NewAlerts returns the alerts that were published to the alert topic since it was last called.
func (r *Rig) NewAlerts() ([]Alert, error) {
	var alerts []Alert
	for _, published := range r.SNS.MessagesTo(r.Stack.Outputs["AlertTopicArn"])[r.read:] {
		a := Alert{Subject: published.Subject, Email: published.For("email")}
		if err := json.Unmarshal([]byte(published.For("sqs")), &a.Message); err != nil {
			return nil, fmt.Errorf("alert %q: %w", published.Subject, err)
		}
		alerts, r.read = append(alerts, a), r.read+1
	}
	return alerts, nil
}
