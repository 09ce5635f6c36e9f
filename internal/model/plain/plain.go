// Package plain keeps text that users chose from acting on whatever displays it: a terminal,
// a mail reader or a shell.
package plain

import (
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"
)

// Text returns s as one harmless line. Control characters, and so ANSI sequences, as well as
// bidirectional overrides, invisible characters and invalid UTF-8 become escapes such as \n,
// \x1b and \u202e. All else is kept, so applying Text twice changes nothing more.
func Text(s string) string {
	return replaceHidden(s, func(char string) string {
		quoted := strconv.QuoteToASCII(char)
		return quoted[1 : len(quoted)-1]
	})
}

// JSON writes a value as indented JSON in which whatever Text would show is escaped too.
// encoding/json alone lets some of it through to the terminal.
func JSON(w io.Writer, value any) error {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	_, err := io.WriteString(w, replaceHidden(text.String(), jsonEscape))
	return err
}

func jsonEscape(char string) string {
	if char == "\n" { // Those inside strings are escaped already.
		return char
	}
	var out strings.Builder
	for _, unit := range utf16.Encode([]rune(char)) {
		fmt.Fprintf(&out, `\u%04x`, unit)
	}
	return out.String()
}

// Command joins arguments into one line that a POSIX shell splits into the same arguments.
func Command(args ...string) string {
	words := make([]string, len(args))
	for i, arg := range args {
		words[i] = quote(arg)
	}
	return strings.Join(words, " ")
}

func quote(arg string) string {
	// The library leaves ! bare or in double quotes, where an interactive shell expands it from its history.
	if word, err := syntax.Quote(arg, syntax.LangPOSIX); err == nil && !strings.Contains(arg, "!") {
		return word
	}
	// Only $'…' can spell a line break on one line. Octal escapes work in every locale, unlike the
	// library's \u, and with the quote in octal a shell too old to know that form still reads one inert word.
	return "$'" + replaceHidden(strings.NewReplacer(`\`, `\\`, "'", `\047`).Replace(arg), octal) + "'"
}

func octal(char string) string {
	var out strings.Builder
	for _, b := range []byte(char) {
		fmt.Fprintf(&out, `\%03o`, b)
	}
	return out.String()
}

// replaceHidden passes each hidden character and each invalid byte of s through escape.
func replaceHidden(s string, escape func(char string) string) string {
	var out strings.Builder
	out.Grow(len(s))
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		if hidden(r) || (r == utf8.RuneError && size == 1) {
			out.WriteString(escape(s[:size]))
		} else {
			out.WriteString(s[:size])
		}
		s = s[size:]
	}
	return out.String()
}

func hidden(r rune) bool {
	// Persian, Indic scripts and emoji are spelt with these two.
	const nonJoiner, joiner = '\u200c', '\u200d'
	if r < utf8.RuneSelf {
		return unicode.IsControl(r)
	}
	return r != nonJoiner && r != joiner && unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp)
}
