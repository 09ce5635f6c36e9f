package view

import (
	"fmt"
	"strings"
	"time"

	"eksdrift/internal/model/plain"
)

// commentLimit leaves room, under the 65,536 characters of a comment on GitHub, for a line or two around the result.
const commentLimit = 60_000

// Comment is the part of a result that Markdown shows as prose. It holds no text of a user's.
type Comment struct{ Title, Verdict string }

// Markdown returns a comment for a pull request. The view is in a code block, where nothing that a user has named can
// become a link, a mention, an image or markup, and whose fence no line can close.
func (c Comment) Markdown(now time.Time, view func(Printer)) string {
	var out strings.Builder
	view(Printer{Out: &out, Now: now, signsFirst: true})
	body, cut := strings.TrimSpace(out.String())+"\n", ""
	if len(body) > commentLimit {
		kept := body[:strings.LastIndexByte(body[:commentLimit], '\n')+1]
		left := plain.Count(strings.Count(body[len(kept):], "\n"), "more line does", "more lines do")
		body, cut = kept, fmt.Sprintf("\n**%s not fit in a comment.** `-o text` prints all.\n", left)
	}
	longest := 2
	for _, run := range strings.FieldsFunc(body, func(r rune) bool { return r != '`' }) {
		longest = max(longest, len(run))
	}
	fence := strings.Repeat("`", longest+1)
	return fmt.Sprintf("### %s\n\n%s\n\n%sdiff\n%s%s\n%s", c.Title, c.Verdict, fence, body, fence, cut)
}
