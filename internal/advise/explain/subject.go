package explain

import (
	"errors"
	"regexp"
	"strings"

	"eksdrift/internal/model/access"
)

// Subject is the identity that is asked about.
type Subject struct {
	// Text is the ARN or Kubernetes username.
	Text string
	// Principal is the role or user that an ARN names, with the path only if the ARN has it.
	Principal access.Principal
}

// quotedUser finds the identity in an error of Kubernetes, or in just its quotes.
var quotedUser = regexp.MustCompile(`(?:^|User )\\?"([^"\\]+)\\?"`)

// minMessageWords is the fewest words that are taken for an error message. A username may have a space or two.
const minMessageWords = 4

// ParseSubject takes an IAM ARN, an STS session ARN, a Kubernetes username, or an error message
// of Kubernetes that quotes one.
func ParseSubject(text string) (Subject, error) {
	text = strings.TrimSpace(text)
	if match := quotedUser.FindStringSubmatch(text); match != nil {
		text = match[1]
	} else if len(strings.Fields(text)) >= minMessageWords {
		return Subject{}, errors.New("the message names no Kubernetes user; have whoever was refused run `eksdrift explain me`, " +
			`or give their ARN; if this is a username, put it in "double quotes" inside the shell's own`)
	}
	if text == "" {
		return Subject{}, errors.New("the identity is empty; give an IAM ARN, an STS session ARN, a Kubernetes username or me")
	}
	if !strings.HasPrefix(text, "arn:") {
		return Subject{Text: text}, nil
	}
	arn := text
	if role, isSession := access.SessionRole(text); isSession {
		arn = string(role)
	}
	p, err := access.ParsePrincipal(arn)
	return Subject{Text: text, Principal: p}, err
}

var variable = regexp.MustCompile(`\{\{\w+\}\}`)

// canExpandTo reports whether a principal's username template can expand to a username.
func canExpandTo(template string, p access.Principal, username string) bool {
	pattern, literals := "^", variable.Split(template, -1)
	for i, name := range variable.FindAllString(template, -1) {
		pattern += regexp.QuoteMeta(literals[i]) + expansion(name, p)
	}
	matched, err := regexp.MatchString(pattern+regexp.QuoteMeta(literals[len(literals)-1])+"$", username)
	return err == nil && matched
}

// expansion returns a pattern for what a template's variable can stand for.
func expansion(name string, p access.Principal) string {
	switch name {
	case "{{SessionName}}":
		// Each @ of the session's name has become a hyphen.
		return `[\w+=,.-]+`
	case "{{SessionNameRaw}}":
		return `[\w+=,.@-]+`
	case "{{EC2PrivateDNSName}}":
		return `(?:ip|i)-[a-z0-9.-]+`
	case "{{AccountID}}":
		return regexp.QuoteMeta(string(p.Account()))
	case "{{AccessKeyID}}":
		return `\w+`
	}
	return regexp.QuoteMeta(name)
}

// usernameOf returns the template of an entry's username, which for nodes is EKS's to choose.
func usernameOf(e *access.Entry) string {
	switch e.Type {
	case access.EC2Linux, access.EC2Windows:
		return "system:node:{{EC2PrivateDNSName}}"
	case access.Standard:
		return e.Username
	case access.EC2, access.FargateLinux, access.HybridLinux, access.HyperPodLinux:
	}
	return "system:node:{{SessionName}}"
}
