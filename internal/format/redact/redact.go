// Package redact takes the identities out of a CloudTrail record, so that the record can go into a public bug report.
//
// The record's shape is what such a report is about, so no field can be trusted to mean what it usually does. Every word
// is therefore masked unless it is known to be AWS's own, and field names, punctuation and types are kept.
package redact

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"eksdrift/internal/model/access"
)

var (
	// token matches a field's name with its colon, a string or a number.
	token     = regexp.MustCompile(`"(?:[^"\\]|\\.)*"(?:\s*:)?|-?\d[\d.eE+-]*`)
	fieldName = regexp.MustCompile(`^"[A-Za-z_-]+"\s*:$`)
	// word also matches an escape, whose letters are no part of the word that follows.
	word = regexp.MustCompile(`\\u[[:xdigit:]]{4}|\\.|%[[:xdigit:]]{2}|[\pL\pN]+`)
)

var vocabulary = strings.Fields(`
	arn aws amazonaws com cn us gov iam sts eks role user assumed root cluster access entry policy namespace eksdrift drill
	AWS API Call via CloudTrail AwsApiCall Management AssumedRole IAMUser Role Root AWSService AWSAccount Internal STANDARD
	AmazonEKSViewPolicy SessionName HIDDEN DUE TO SECURITY REASONS true false null %3A %3a %2F %2f \" \\ \/ \n`)

// JSON returns a JSON text in which each unknown word is x, and each number 0.
func JSON(text json.RawMessage) json.RawMessage {
	return token.ReplaceAllFunc(text, func(t []byte) []byte {
		switch {
		case t[0] != '"':
			return []byte("0")
		case fieldName.Match(t):
			return t
		}
		return word.ReplaceAllFunc(t, mask)
	})
}

func mask(w []byte) []byte {
	if slices.Contains(vocabulary, string(w)) || slices.Contains(access.Calls(), access.Call(w)) {
		return w
	}
	return []byte("x")
}
