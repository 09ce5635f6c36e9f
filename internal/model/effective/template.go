package effective

import (
	"regexp"
	"strings"
	"sync"

	"eksdrift/internal/model/access"
)

var variable = regexp.MustCompile(`\{\{\w+\}\}`)

// expansions holds a pattern for what each variable can stand for. In {{SessionName}}, each @ has become a hyphen.
var expansions = map[string]string{
	"{{SessionName}}":       `[\w+=,.-]{2,64}`,
	"{{SessionNameRaw}}":    `[\w+=,.@-]{2,64}`,
	"{{EC2PrivateDNSName}}": `(?:ip|i)-[a-z0-9.-]+`,
	"{{AccessKeyID}}":       `\w+`,
}

// template is a username or a group, with the variables filled in that have only one value for its principal.
type template struct {
	// prefix is the text before the first variable that is left, or else all of the text.
	prefix string
	// pattern is nil if no variable is left.
	pattern func() *regexp.Regexp
}

func newTemplate(text string, p access.Principal) template {
	if !strings.Contains(text, "{{") {
		return template{prefix: text}
	}
	text = strings.ReplaceAll(text, "{{AccountID}}", string(p.Account()))
	if !p.IsRole() {
		text = strings.ReplaceAll(strings.ReplaceAll(text, "{{SessionName}}", ""), "{{SessionNameRaw}}", "")
	}
	var (
		t       = template{prefix: text}
		pattern strings.Builder
		done    int
	)
	for _, at := range variable.FindAllStringIndex(text, -1) {
		if expansion, known := expansions[text[at[0]:at[1]]]; known {
			t.prefix = t.prefix[:min(len(t.prefix), at[0])]
			pattern.WriteString(regexp.QuoteMeta(text[done:at[0]]) + expansion)
			done = at[1]
		}
	}
	if done > 0 {
		t.pattern = sync.OnceValue(func() *regexp.Regexp {
			compiled, _ := regexp.Compile("^" + pattern.String() + regexp.QuoteMeta(text[done:]) + "$")
			return compiled // It is nil for invalid UTF-8, which no name holds.
		})
	}
	return t
}

func (t template) canBe(name string) bool {
	if t.pattern == nil {
		return name == t.prefix
	}
	return strings.HasPrefix(name, t.prefix) && t.pattern() != nil && t.pattern().MatchString(name)
}

// CanExpandTo reports whether a principal's username or group, which may hold templates, can come to a name.
func CanExpandTo(text string, p access.Principal, name string) bool {
	return newTemplate(text, p).canBe(name)
}

// roster finds the identities that a binding's subject stands for.
type roster struct {
	exact     map[Subject][]*Identity
	templated map[Kind][]member
}

type member struct {
	*Identity
	template
}

func newRoster(identities []Identity) roster {
	r := roster{exact: map[Subject][]*Identity{}, templated: map[Kind][]member{}}
	for i := range identities {
		id := &identities[i]
		add := func(kind Kind, text string) {
			if t := newTemplate(text, id.Principal); t.pattern != nil {
				r.templated[kind] = append(r.templated[kind], member{id, t})
			} else {
				r.exact[Subject{kind, t.prefix}] = append(r.exact[Subject{kind, t.prefix}], id)
			}
		}
		add(User, id.Username)
		for _, group := range access.Set(append([]string{Authenticated}, id.Groups...)) {
			add(Group, group)
		}
	}
	return r
}

// each calls found with every identity that can be a subject. chosen is set if that depends on the name of its session.
func (r roster) each(subject Subject, found func(id *Identity, chosen bool)) {
	if subject.Kind == ServiceAccount {
		// aws-auth can give a principal the username of a service account, and with it that account's bindings.
		subject = Subject{User, subject.Username()}
	}
	for _, id := range r.exact[subject] {
		found(id, false)
	}
	for _, m := range r.templated[subject.Kind] {
		if m.canBe(subject.Name) {
			found(m.Identity, true)
		}
	}
}

// CanBe reports whether the identity is, or can choose to be, a user or a member of a group.
func (id Identity) CanBe(subject Subject) (can bool) {
	newRoster([]Identity{id}).each(subject, func(*Identity, bool) { can = true })
	return can
}
