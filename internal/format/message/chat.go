package message

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"eksdrift/internal/decide/alert"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/plain"
)

// How much a chat message holds. Lengths are in characters.
const (
	chatTitle    = 200
	chatLine     = 250
	chatLines    = 28
	chatFindings = 5
	chatStep     = 350
	chatSteps    = 3
)

// notification is Amazon Q's custom notification, for Slack and Teams.
type notification struct {
	Version string `json:"version"`
	Source  string `json:"source"`
	ID      string `json:"id"`
	Content struct {
		TextType    string   `json:"textType"`
		Title       string   `json:"title"`
		Description string   `json:"description"`
		NextSteps   []string `json:"nextSteps,omitempty"`
	} `json:"content"`
	Metadata struct {
		ThreadID string `json:"threadId"`
		Summary  string `json:"summary"`
	} `json:"metadata"`
}

// ChatBody encodes the message for Slack and Teams.
func (m Message) ChatBody() ([]byte, error) {
	icon := map[drift.Severity]string{
		drift.Critical: ":rotating_light:", drift.Warning: ":warning:", drift.Info: ":information_source:",
	}[m.Severity]
	n := notification{Version: "1.0", Source: "custom", ID: string(m.ID)}
	n.Metadata.ThreadID, n.Metadata.Summary = m.thread(), escapeChat(m.headline(), chatTitle)
	n.Content.TextType, n.Content.Title = "client-markdown", icon+" "+n.Metadata.Summary
	n.Content.Description, n.Content.NextSteps = m.chatDescription(), m.chatSteps()
	return json.Marshal(n)
}

// thread returns a chat thread id, made from the time at which the oldest finding began. Findings that were found
// together share that time, so each resolution is posted under the message that opened them.
func (m Message) thread() string {
	if len(m.Findings) == 0 {
		return string(m.ID)
	}
	oldest := slices.MinFunc(m.Findings, func(a, b Item) int { return a.Since.Compare(b.Since) })
	sum := sha256.Sum256(fmt.Appendln(nil, m.Account, m.Cluster, oldest.Since.UnixNano()))
	return fmt.Sprintf("%x", sum[:8])
}

func (m Message) chatDescription() string {
	var lines []string
	add := func(label, value string) {
		if value != "" {
			lines = append(lines, label+escapeChat(value, chatLine))
		}
	}
	if m.Cluster != "" {
		add("*Cluster* ", m.place())
	}
	add("*By* ", m.By)
	add("*Reason* ", m.Reason)
	details, items := m.Details[:min(len(m.Details), chatLines)], m.Findings[:min(len(m.Findings), chatFindings)]
	for _, detail := range details {
		add("", detail)
	}
	for _, item := range items {
		add(fmt.Sprintf("*%s* ", strings.ToUpper(string(item.Status))), item.about())
		if change := item.Cause.Change; change != nil && item.Status != alert.Resolved {
			add("Who: ", change.Actor.String())
		}
		if s := item.Setting; s != nil {
			add("Before: ", s.Before)
			add("Now: ", s.Live)
		}
		if item.Status != alert.Resolved {
			add("Also: ", strings.Join(item.otherShares(), "; "))
		}
		add("Why: ", item.Reason)
		for _, hint := range item.Hints {
			add("Note: ", hint)
		}
	}
	if more := len(m.Details) - len(details) + len(m.Findings) - len(items) + m.Omitted; more > 0 {
		lines = append(lines, fmt.Sprintf("%d more did not fit.", more))
	}
	if len(lines) == 0 {
		add("", m.Title) // Amazon Q drops a message without a description.
	}
	return strings.Join(lines, "\n")
}

// chatSteps returns the first few commands. A command that would need escaping is left out, since the escaped command
// would do something else.
func (m Message) chatSteps() []string {
	var commands []Command
	if len(m.Findings) > chatFindings || len(m.Details) > chatLines {
		commands = append(commands, Command{Purpose: "See everything", Command: m.ShowAllCommand()})
	}
	for _, item := range m.Findings[:min(len(m.Findings), chatFindings)] {
		commands = append(commands, item.Next...)
	}
	var steps []string
	for _, c := range commands {
		purpose := escapeChat(c.Purpose, chatLine)
		step := fmt.Sprintf("%s: `%s`", purpose, c.Command)
		if len(step) > chatStep || strings.ContainsAny(c.Command, "`<>@&") || strings.Contains(c.Command, "://") {
			step = purpose + ": the command is in the email"
		}
		if !slices.Contains(steps, step) {
			steps = append(steps, step)
		}
	}
	if len(steps) > chatSteps {
		// The first few may be only part of one repair.
		return append(steps[:chatSteps], "More steps are in the email")
	}
	return steps
}

var (
	// Neither Slack nor Teams has an escape that the other honours, so markup is replaced with lookalike characters.
	lookalikes = strings.NewReplacer(
		"<", "‹", ">", "›", "@", "＠", "&", "＆", "`", "'", "*", "∗", "~", "∼", "[", "［", "]", "］", "#", "＃", "://", "∶//",
	)
	emphasis = regexp.MustCompile(`\b_+|_+\b`)
	emoji    = regexp.MustCompile(`(^|[^\w:]):([\w+-]+:)`)
	// Markdown shows a leading + or - as the same bullet, which would hide whether a push adds or removes a line.
	bullet  = regexp.MustCompile(`^ *[+-] `)
	signs   = strings.NewReplacer("+", "＋", "-", "−")
	hostDot = regexp.MustCompile(`\.(\pL)`)
)

// escapeChat returns text, cut to a length, that chat shows as it is: no mention, link, emphasis,
// emoji or list.
func escapeChat(text string, limit int) string {
	if runes := []rune(plain.Text(text)); len(runes) > limit {
		text = string(runes[:limit-1]) + "…"
	} else {
		text = string(runes)
	}
	text = emphasis.ReplaceAllStringFunc(lookalikes.Replace(text), func(run string) string { return strings.Repeat("＿", len(run)) })
	text = bullet.ReplaceAllStringFunc(emoji.ReplaceAllString(text, "$1∶$2"), signs.Replace)
	return hostDot.ReplaceAllString(text, "․$1")
}
