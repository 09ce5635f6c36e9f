package ekssim

import (
	"cmp"
	"maps"
	"strings"
	"time"

	"eksdrift/internal/sim/gateway"
)

type entryInput struct {
	PrincipalArn, Type, ClientRequestToken string
	Username                               *string
	KubernetesGroups                       []string
	Tags                                   map[string]string
}

func (in entryInput) username() string { return *cmp.Or(in.Username, new("")) }

type entryOutput struct {
	ClusterName      string            `json:"clusterName"`
	PrincipalArn     string            `json:"principalArn"`
	KubernetesGroups []string          `json:"kubernetesGroups"`
	AccessEntryArn   string            `json:"accessEntryArn"`
	CreatedAt        float64           `json:"createdAt"`
	ModifiedAt       float64           `json:"modifiedAt"`
	Tags             map[string]string `json:"tags"`
	Username         string            `json:"username"`
	Type             string            `json:"type"`
}

func (r request) answerEntry(e *Entry) (gateway.Response, error) {
	tags := map[string]string{}
	maps.Copy(tags, e.Tags)
	return gateway.JSON(map[string]entryOutput{"accessEntry": {
		ClusterName: r.cluster.Name(), PrincipalArn: e.Principal, KubernetesGroups: r.quirks.ordered(e.Groups),
		AccessEntryArn: e.ARN, CreatedAt: epoch(e.Created), ModifiedAt: epoch(e.Modified),
		Tags: tags, Username: e.Username, Type: e.Type,
	}})
}

func (r request) find(entries map[string]*Entry, principal string) (*Entry, error) {
	if e := entries[principal]; e != nil {
		return e, nil
	}
	if r.quirks.FoldCase {
		for arn, e := range entries {
			if r.quirks.same(arn, principal) {
				return e, nil
			}
		}
	}
	return nil, notFound("The specified principalArn could not be found. " +
		"You can view your available access entries with 'list-access-entries'.")
}

// entryToRead returns the entry in the path as a read sees it.
func (r request) entryToRead() (*Entry, error) {
	return r.find(r.cluster.visible(r.Time), r.Params.Get("principalArn"))
}

// entryToChange returns a copy of the entry in the path, if customers may change it.
func (r request) entryToChange() (*Entry, error) {
	principal := r.Params.Get("principalArn")
	deletable := r.Action == "DeleteAccessEntry" && r.quirks.ServiceLinkedDeletable
	// The AWS Batch user guide has customers associate a policy with that service's role.
	batchPolicy := strings.HasSuffix(r.Action, "AccessPolicy") && strings.Contains(principal, "/batch.amazonaws.com/")
	if err := refuseServiceLinked(principal); err != nil && !deletable && !batchPolicy {
		return nil, err
	}
	e, err := r.find(r.cluster.entries, principal)
	if err != nil {
		return nil, err
	}
	return e.clone(), nil
}

type tokenKey struct{ action, principal, token string }

type replay struct {
	at     time.Time
	answer gateway.Response
}

// once runs do, unless the client token has been seen: then it repeats the first answer.
func (r request) once(principal, token string, do func() (gateway.Response, error)) (gateway.Response, error) {
	key := tokenKey{action: r.Action, principal: principal, token: token}
	if first, ok := r.cluster.tokens[key]; ok && (r.quirks.TokenLifetime == 0 || r.Time.Sub(first.at) < r.quirks.TokenLifetime) {
		return first.answer, nil
	}
	answer, err := do()
	if err == nil && token != "" {
		r.cluster.tokens[key] = replay{at: r.Time, answer: answer}
	}
	return answer, err
}

func createEntry(r request) (gateway.Response, error) {
	in, err := gateway.Decode[entryInput](r.Call)
	if err != nil {
		return gateway.Response{}, err
	}
	in.Type = cmp.Or(in.Type, Standard)
	return r.once(in.PrincipalArn, in.ClientRequestToken, func() (gateway.Response, error) {
		if err := cmp.Or(r.checkPrincipal(in.PrincipalArn, in.Type), r.quirks.checkIdentity(in, in.Type)); err != nil {
			return gateway.Response{}, err
		}
		if _, err := r.find(r.cluster.entries, in.PrincipalArn); err == nil {
			return gateway.Response{}, inUse("The specified access entry resource is already in use on this cluster.")
		}
		if len(r.cluster.entries) >= maxEntries {
			return gateway.Response{}, gateway.BadRequest("ResourceLimitExceededException", "A cluster has at most 3000 access entries.")
		}
		e := r.cluster.complete(Entry{
			Principal: in.PrincipalArn, Type: in.Type, Username: in.username(), Groups: in.KubernetesGroups, Tags: in.Tags,
		}, r.Time)
		r.cluster.commit(r.Call, e.Principal, e)
		return r.answerEntry(e)
	})
}

// updateEntry replaces both fields: one that is omitted goes back to its default.
func updateEntry(r request) (gateway.Response, error) {
	in, err := gateway.Decode[entryInput](r.Call)
	if err != nil {
		return gateway.Response{}, err
	}
	return r.once(r.Params.Get("principalArn"), in.ClientRequestToken, func() (gateway.Response, error) {
		e, err := r.entryToChange()
		if err == nil {
			err = r.quirks.checkIdentity(in, e.Type)
		}
		if err != nil {
			return gateway.Response{}, err
		}
		e.Username, e.Groups, e.Modified = in.username(), in.KubernetesGroups, r.Time
		r.quirks.applyDefaults(e)
		r.cluster.commit(r.Call, e.Principal, e)
		return r.answerEntry(e)
	})
}

func deleteEntry(r request) (gateway.Response, error) {
	e, err := r.entryToChange()
	if err != nil {
		return gateway.Response{}, err
	}
	r.cluster.commit(r.Call, e.Principal, nil)
	return gateway.JSON(struct{}{})
}

func describeEntry(r request) (gateway.Response, error) {
	e, err := r.entryToRead()
	if err != nil {
		return gateway.Response{}, err
	}
	return r.answerEntry(e)
}

func listEntries(r request) (gateway.Response, error) {
	policy := r.Params.Get("associatedPolicyArn")
	var principals []string
	for principal, e := range r.cluster.visible(r.Time) {
		if a, ok := e.Association(policy); policy == "" || ok && a.Policy == policy {
			principals = append(principals, principal)
		}
	}
	principals, next, err := r.page(principals)
	if err != nil {
		return gateway.Response{}, err
	}
	return listing("accessEntries", principals, next)
}
