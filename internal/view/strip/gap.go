package strip

import (
	"cmp"
	"strings"
)

// gap is the white space between two pieces of text, from which markup may have
// been cut.
type gap struct {
	before, after string
	hadMarkup     bool
}

// cut records that markup stood at the end of the gap so far.
func (g *gap) cut() {
	if !g.hadMarkup || newlines(g.after) > newlines(g.before) {
		g.before = g.after
	}
	g.after, g.hadMarkup = "", true
}

// text returns what to show for the gap: the wider of the breaks on the two
// sides of the markup, and the indentation of the text that follows. Two pieces
// of text are never joined, since together they could spell new markup.
func (g gap) text(started bool) string {
	if !g.hadMarkup {
		return g.after
	}
	breaks, indent := splitIndent(g.after)
	switch {
	case !started && breaks == "":
		return ""
	case !started:
		return indent
	case breaks == "":
		return cmp.Or(g.before, g.after, " ")
	case newlines(g.before) > newlines(breaks):
		breaks, _ = splitIndent(g.before)
	}
	return breaks + indent
}

func splitIndent(space string) (breaks, indent string) {
	i := strings.LastIndexByte(space, '\n') + 1
	return space[:i], space[i:]
}

func newlines(space string) int { return strings.Count(space, "\n") }
