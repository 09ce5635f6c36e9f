package main

import (
	"io"
	"strings"
	"testing"
	"testing/fstest"
)

var withAudit = release{version: "v1.2.0", zips: fstest.MapFS{"eksdrift_v1.2.0_function_audit.zip": {}}}

func TestAFunctionGetsItsZipAndKeepsTheRest(t *testing.T) {
	const source = `
Resources:
  AuditFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile, Owner: platform}
    Properties:
      CodeUri: .
      Role: !GetAtt AuditRole.Arn
`
	const want = `Resources:
  AuditFunction:
    Type: AWS::Serverless::Function
    Metadata: {Owner: platform}
    Properties:
      CodeUri:
        Bucket: !Ref CodeBucket
        Key: !Join ["", [!Ref CodePrefix, "eksdrift_v1.2.0_function_audit.zip"]]
      Role: !GetAtt AuditRole.Arn
Parameters:
  CodeBucket:
`
	var got strings.Builder
	if err := derive(&got, []byte(source), withAudit); err != nil || !strings.HasPrefix(got.String(), want) {
		t.Errorf("got %v and:\n%s\nwant it to begin with:\n%s", err, &got, want)
	}
}

func TestATemplateThatCannotBeRewrittenWholeIsRefused(t *testing.T) {
	for name, c := range map[string]struct{ source, want string }{
		"a function has no zip": {
			"Resources: {PagerFunction: {Type: 'AWS::Serverless::Function', Properties: {CodeUri: .}}}",
			"PagerFunction: open eksdrift_v1.2.0_function_pager.zip",
		},
		"a function is not SAM's": {
			"Resources: {AuditFunction: {Type: 'AWS::Lambda::Function', Properties: {Code: .}}}",
			"AuditFunction: it has no CodeUri",
		},
		"there is no function": {"Resources: {Topic: {Type: 'AWS::SNS::Topic'}}", "no function was found"},
		"the file is empty":    {"", "not a YAML mapping"},
	} {
		t.Run(name, func(t *testing.T) {
			if err := derive(io.Discard, []byte(c.source), withAudit); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
}
