package message

import (
	"slices"

	"eksdrift/internal/decide/alert"
	"eksdrift/internal/model/access"
	"eksdrift/internal/model/drift"
	"eksdrift/internal/model/plain"
)

// SettingLines words a setting's values and remedies, for a terminal or for history.
func SettingLines(s drift.Setting) (lines []string) {
	add := func(label, text string) {
		if text != "" {
			lines = append(lines, label+text)
		}
	}
	add("desired: ", s.Desired)
	add("before:  ", s.Before)
	add("live:    ", s.Live)
	add("note:    ", s.Hint)
	for _, remedy := range s.Remedies {
		lines = append(lines, remedy.Purpose+":", "  "+remedy.Command)
		add("warning: ", remedy.Warning)
	}
	return lines
}

func (p *page) setting(s drift.Setting) {
	if s.Before == "" {
		p.field("Desired", s.Desired)
		p.field("Live", s.Live)
		return
	}
	p.field("Before", s.Before)
	p.field("After", s.Live)
	p.field("Desired", s.Desired)
}

// settingHints says where to learn more of a setting, and whom the commands of its update can cut off.
func settingHints(u alert.Update) (hints []string) {
	if u.Setting.Hint != "" {
		hints = append(hints, u.Setting.Hint)
	}
	for _, remedy := range u.Setting.Remedies {
		if remedy.Warning != "" {
			hints = append(hints, remedy.Warning)
		}
	}
	return hints
}

// settingCommands returns the commands for a setting that is open or noticed: those that put it back, and then the alternative.
func settingCommands(cluster access.ClusterARN, u alert.Update) (commands []Command) {
	for _, remedy := range u.Setting.Remedies {
		commands = append(commands, Command{Purpose: remedy.Purpose, Command: remedy.Command})
	}
	purpose, args := "See what happened", []string{"history"}
	switch {
	case u.Status != alert.Open:
	case u.Kind.InKubernetes():
		purpose, args = "Keep the change", []string{"accept", "--kubernetes", u.Name}
	default:
		purpose, args = "Keep the change", []string{"accept", "--control-plane", string(u.Kind)}
	}
	line := slices.Concat([]string{"eksdrift"}, args, []string{"--cluster", string(cluster)})
	return append(commands, Command{Purpose: purpose, Command: plain.Command(line...)})
}
