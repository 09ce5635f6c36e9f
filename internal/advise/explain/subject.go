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
	// Request is set if an error was given, and says what was refused.
	Request *access.Request
	// Denial is set, and nothing else, if the error is IAM's.
	Denial *Denial
	quoted bool
}

// quotedUser finds the identity in an error of Kubernetes, or in just its quotes.
var quotedUser = regexp.MustCompile(`(?:^|User[\s│]+)\\?"([^"\\]+)\\?"`)

// minMessageWords is the fewest words that are taken for an error message. A username may have a space or two.
const minMessageWords = 4

// ParseSubject takes an IAM ARN, an STS session ARN, a Kubernetes username, or an error message
// of Kubernetes or IAM that quotes one.
func ParseSubject(text string) (Subject, error) {
	text = strings.TrimSpace(text)
	s := Subject{Request: parseRequest(text)}
	if denial := parseDenial(text); denial != nil && s.Request == nil {
		return Subject{Denial: denial}, nil
	}
	if match := quotedUser.FindStringSubmatch(text); match != nil {
		text, s.quoted = match[1], true
	} else if len(strings.Fields(text)) >= minMessageWords {
		return Subject{}, errors.New("the message names no Kubernetes user; have whoever was refused run `eksdrift explain me`, " +
			`or give their ARN; if this is a username, put it in "double quotes" inside the shell's own`)
	}
	if text == "" {
		return Subject{}, errors.New("the identity is empty; give an IAM ARN, an STS session ARN, a Kubernetes username or me")
	}
	s.Text = text
	if !strings.HasPrefix(text, "arn:") {
		return s, nil
	}
	name, err := access.ParseName(text)
	s.Principal = name.Principal
	return s, err
}

// Name returns the subject as a principal's name, if it can be one. A quoted subject is a username and nothing else.
func (s Subject) Name() (_ access.Name, isName bool) {
	name, err := access.ParseName(s.Text)
	return name, err == nil && !s.quoted
}
