package iamcheck_test

import (
	"encoding/json"
	"maps"
	"strings"
	"testing"
	"testing/synctest"

	"eksdrift"
	"eksdrift/internal/aws/awserr"
	"eksdrift/internal/sim/iamcheck"
	"eksdrift/internal/sim/rig"
	"eksdrift/internal/sim/sandbox"
	"eksdrift/internal/sim/template"
)

const key = "arn:aws:kms:eu-west-1:111122223333:key/1234abcd-12ab-34cd-56ef-1234567890ab"

func withKey() sandbox.Options {
	return sandbox.Options{Parameters: map[string]string{"MaxMode": "enforce", "ChatAlerts": "on", "KmsKeyArn": key}}
}

func TestTheFunctionsWorkUnderACustomerKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, withKey())
		exercise(t, r, r.Account)
		for _, denial := range r.Policies.Denials() {
			t.Errorf("template.yaml lacks a permission: %v", denial)
		}
		for _, grant := range r.Policies.Unused() {
			t.Errorf("%+v was never used", grant)
		}
		if r.Policies.Check(r.RoleARN("eksdrift-ReconcileRole"), iamcheck.Request{Action: "kms:Decrypt", Resource: key}) == nil {
			t.Error("reconcile may use the key without a service in between")
		}
	})
}

func TestTheSchedulerNeedsTheKeyForItsDeadLetters(t *testing.T) {
	options := withKey()
	options.InMemory, options.Template = true, strings.Replace(eksdrift.Template(), "!Ref ScheduleFunctionEveryMinuteRole, ", "", 1)
	if _, err := rig.New(t.Context(), options); err == nil || !strings.Contains(err.Error(), "kms:GenerateDataKey") {
		t.Errorf("got %v, want a denial of the key", err)
	}
}

func TestTheKeyPolicyAdmitsTheServicesAndThePeople(t *testing.T) {
	r := start(t, withKey())
	_, file := seed(r)
	ci, outputs := holder(t, r, "ci"), r.Stack.Outputs
	holder(t, r, "operator")
	from := func(account string) iamcheck.Context { return iamcheck.Context{iamcheck.SourceAccount: {account}} }
	alarm := iamcheck.Request{Action: "sns:Publish", Resource: outputs["PagerTopicArn"], Context: from(r.Account)}
	deadLetter := iamcheck.Request{Action: "sqs:SendMessage", Resource: r.Queue("IntakeDeadLetterQueue").ARN}
	logLine := func(group string) iamcheck.Request {
		arn := "arn:aws:logs:" + r.Region + ":" + r.Account + ":log-group:" + group
		return iamcheck.Request{Action: "kms:GenerateDataKey", Resource: key, Context: iamcheck.Context{iamcheck.EncryptedLogGroup: {arn}}}
	}
	const logs = "logs.eu-west-1.amazonaws.com"
	needs := map[string]iamcheck.Request{
		"cloudwatch.amazonaws.com": alarm, "events.amazonaws.com": deadLetter, logs: logLine(outputs["AuditLogGroup"]),
		r.Operator.ARN: {Action: "sns:Publish", Resource: outputs["AlertTopicArn"]},
	}

	for principal, request := range needs {
		if r.Policies.Check(principal, request) == nil {
			t.Errorf("%s needs no key policy", principal)
		}
	}
	if err := ci.Push(t.Context(), file); !awserr.Denied(err) {
		t.Errorf("a push without the key policy: got %v, want a denial", err)
	}

	r.Policies.Share(key, policyIn(t, r, "key"))
	for principal, request := range needs {
		ok(t, r.Policies.Check(principal, request))
	}
	ok(t, ci.Push(t.Context(), file))
	alarm.Context = from(member)
	for principal, request := range map[string]iamcheck.Request{
		"cloudwatch.amazonaws.com": alarm, logs: logLine("other"), r.Operator.ARN: {Action: "kms:Decrypt", Resource: key},
	} {
		if r.Policies.Check(principal, request) == nil {
			t.Errorf("%s may do more than the stack needs: %+v", principal, request)
		}
	}
}

func TestTheSecurityParametersReachEveryResource(t *testing.T) {
	const boundary = "arn:aws:iam::111122223333:policy/boundary"
	options := withKey()
	maps.Copy(options.Parameters, map[string]string{
		"PermissionsBoundaryArn": boundary, "LogRetentionDays": "365", "TableDeletionProtection": "on", "MemberAccounts": member,
	})
	r := start(t, options)
	memberStack, err := r.AddMember(member, r.Region, map[string]string{"MaxMode": "enforce", "PermissionsBoundaryArn": boundary})
	ok(t, err)
	check := func(stack *template.Stack, wants map[string][]string) {
		for _, resource := range stack.Resources {
			for _, want := range wants[resource.Type] {
				if !strings.Contains(string(resource.Properties), want) {
					t.Errorf("%s lacks %s", resource.ID, want)
				}
			}
		}
	}
	bounded, encrypted := []string{`"PermissionsBoundary":"` + boundary}, []string{`"KmsMasterKeyId":"` + key}
	check(memberStack, map[string][]string{template.Role: bounded})
	const another = "777788889999"
	ofStackSet, err := r.AddMember(another, r.Region, map[string]string{"MaxMode": "enforce", "PermissionsBoundaryName": "org/boundary"})
	ok(t, err)
	check(ofStackSet, map[string][]string{template.Role: {`"PermissionsBoundary":"arn:aws:iam::` + another + `:policy/org/boundary"`}})
	check(r.Stack, map[string][]string{
		template.Role: bounded, template.Queue: encrypted, template.Topic: encrypted,
		template.LogGroup: {`"KmsKeyId":"` + key, `"RetentionInDays":"365"`},
		template.Table:    {`"KMSMasterKeyId":"` + key, `"DeletionProtectionEnabled":true`},
	})
	plain, err := json.Marshal(start(t, sandbox.Options{}).Stack)
	if err != nil || strings.Contains(strings.ToLower(string(plain)), "masterkey") {
		t.Errorf("a stack without the parameter names a key: %v", err)
	}
}

func TestTheKeyPolicyServesTheFunctionsBeforeAnUpdateGivesThemTheKey(t *testing.T) {
	r := start(t, withKey())
	r.Policies.Share(key, policyIn(t, r, "key"))
	for _, service := range []string{"dynamodb", "logs", "sns", "sqs"} {
		via := iamcheck.Context{"kms:CallerAccount": {r.Account}, "kms:ViaService": {service + "." + r.Region + ".amazonaws.com"}}
		ok(t, r.Policies.Check(r.RoleARN("eksdrift-DrillRole"), iamcheck.Request{Action: "kms:Decrypt", Resource: key, Context: via}))
	}
}
