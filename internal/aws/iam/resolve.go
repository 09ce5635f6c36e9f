package iam

import (
	"context"

	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
)

// Resolve is Lookup for principals that may lack their path, as those of sessions and aws-auth
// do. It returns them as IAM spells them, or as given where IAM does not tell.
func (d *Directory) Resolve(ctx context.Context, names []access.Principal) ([]access.Principal, map[access.Principal]drift.Identity) {
	var principals []access.Principal
	identities := map[access.Principal]drift.Identity{}
	for _, p := range names {
		switch found, exists, err := d.Get(ctx, p); {
		case err != nil:
			identities[p] = drift.Identity{Detail: err.Error()}
		case !exists:
			identities[p] = drift.Identity{Presence: drift.Gone}
		default:
			p = found.ARN
			identities[p] = found.identity()
		}
		principals = append(principals, p)
	}
	return principals, identities
}

// Spelling returns the ARN, path included, of the role or user that has p's name.
func (d *Directory) Spelling(ctx context.Context, p access.Principal) (arn access.Principal, exists bool, err error) {
	found, exists, err := d.Get(ctx, p)
	return found.ARN, exists, err
}
