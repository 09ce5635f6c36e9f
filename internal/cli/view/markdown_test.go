package view_test

import (
	"strings"
	"testing"
	"time"

	"eksdrift/internal/cli/view"
)

func TestACommentFitsGitHubsLimitAndSaysWhatIsCut(t *testing.T) {
	comment := view.Comment{Title: "t", Verdict: "v"}.Markdown(time.Time{}, func(p view.Printer) {
		for range 1000 {
			p.Line(view.Plain, "%s", strings.Repeat("x", 99))
		}
	})
	if len(comment) > 65536 || !strings.HasSuffix(comment, "x\n```\n\n**400 more lines do not fit in a comment.** `-o text` prints all.\n") {
		t.Errorf("the comment has %d bytes, and ends in %q", len(comment), comment[len(comment)-120:])
	}
}
