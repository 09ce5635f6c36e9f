package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// additions holds what a release's template has beyond template.yaml, by section.
const additions = `
Parameters:
  CodeBucket:
    Type: String
    AllowedPattern: ^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$
    ConstraintDescription: must be the name of a bucket, with no s3:// before it
    Description: The bucket that holds the release's zips. It must be in the stack's region.
  CodePrefix:
    Type: String
    Default: eksdrift/
    AllowedPattern: ^([^/].*/)?$
    ConstraintDescription: must be empty, or end with a slash and not begin with one
    Description: What comes before each zip's name in its key. CloudFormation deploys a zip again only under a new key.
  ParametersDigest:
    Type: String
    Default: ""
    Description: Leave this empty. infra/terraform-hub sets it, to notice an update that was rolled back.
Outputs:
  ParametersDigest:
    Condition: HasParametersDigest
    Value: !Ref ParametersDigest
Conditions:
  HasParametersDigest: !Not [!Equals [!Ref ParametersDigest, ""]]
`

// release is a version and the folder that holds its zips.
type release struct {
	version string
	zips    fs.FS
}

// derive writes the release's template. Logical ids stay as they are, so that it can update a stack that SAM made.
func derive(w io.Writer, source []byte, r release) error {
	template, err := parse(string(source))
	if err != nil {
		return err
	}
	if err := pointAtZips(field(template, "Resources"), r); err != nil {
		return err
	}
	if err := addSections(template); err != nil {
		return err
	}
	encoder := yaml.NewEncoder(w)
	encoder.SetIndent(2)
	return errors.Join(encoder.Encode(template), encoder.Close())
}

func pointAtZips(resources *yaml.Node, r release) error {
	functions := 0
	for pair := range slices.Chunk(resources.Content, 2) {
		id, resource := pair[0].Value, pair[1]
		if !strings.HasSuffix(field(resource, "Type").Value, "::Function") {
			continue
		}
		if err := pointAtZip(resource, strings.ToLower(strings.TrimSuffix(id, "Function")), r); err != nil {
			return fmt.Errorf("%s: %w", id, err)
		}
		functions++
	}
	if functions == 0 {
		return errors.New("no function was found under Resources; give the stack's template")
	}
	return nil
}

func pointAtZip(function *yaml.Node, name string, r release) error {
	zip := fmt.Sprintf("eksdrift_%s_function_%s.zip", r.version, name)
	if _, err := fs.Stat(r.zips, zip); err != nil {
		return fmt.Errorf("%w; name the function after its folder in functions/, as AuditFunction is after audit", err)
	}
	code := field(field(function, "Properties"), "CodeUri")
	if code.IsZero() {
		return errors.New("it has no CodeUri to replace; make it an AWS::Serverless::Function with `CodeUri: .`")
	}
	inBucket, err := parse(fmt.Sprintf("Bucket: !Ref CodeBucket\nKey: !Join [\"\", [!Ref CodePrefix, %q]]", zip))
	if err != nil {
		return err
	}
	*code = *inBucket

	metadata := field(function, "Metadata")
	remove(metadata, "BuildMethod")
	if len(metadata.Content) == 0 {
		remove(function, "Metadata")
	}
	return nil
}

func addSections(template *yaml.Node) error {
	added, err := parse(additions)
	if err != nil {
		return err
	}
	for pair := range slices.Chunk(added.Content, 2) {
		section := field(template, pair[0].Value)
		if section.IsZero() {
			template.Content = append(template.Content, pair...)
			continue
		}
		section.Content = append(section.Content, pair[1].Content...)
	}
	return nil
}
