package access_test

import (
	"testing"

	"eksdrift/internal/model/access"
)

func TestOnlyAServiceThatActsForItsOwnEndsIsAWS(t *testing.T) {
	const role = "arn:aws:iam::111122223333:role/"
	for actor, want := range map[access.Actor]bool{
		{Principal: role + "aws-service-role/eks.amazonaws.com/AWSServiceRoleForAmazonEKS"}: true,
		{Service: "eks.amazonaws.com"}:                                           true,
		{Principal: role + "backup", Service: "backup.amazonaws.com"}:            true,
		{Principal: role + "developer", Service: "ssm.amazonaws.com"}:            false,
		{Principal: role + "developer", Service: "cloudformation.amazonaws.com"}: false,
		{Principal: role + "developer"}:                                          false,
	} {
		if actor.IsAWS() != want {
			t.Errorf("%+v: want %t", actor, want)
		}
	}
}
