package strip

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// pattern matches in any case, and only at the start of a text. Those that read a stream
// bound every repeat, and so what a Filter holds.
func pattern(expression string) *regexp.Regexp {
	return regexp.MustCompile(`^(?is:` + expression + `)`)
}

// anyStart is an expression for each start of a word, from its first letter to all of it.
func anyStart(word string) string {
	return strings.Join(strings.Split(word, ""), "(?:") + strings.Repeat(")?", len(word)-1)
}

// cursor reads text that may stop in the middle of what it is looking for.
type cursor struct {
	text string
	pos  int

	// short records that a read came to the end, so more text could change its outcome.
	short bool
}

func (c *cursor) rest() string { return c.text[c.pos:] }

// take moves past the pattern, if it comes next. If one of its groups matches, it stops
// after that, and the rest was only looked at.
func (c *cursor) take(p *regexp.Regexp) bool {
	unread := strings.NewReader(c.rest())
	match := p.FindReaderSubmatchIndex(unread)
	c.short = c.short || unread.Len() < utf8.UTFMax
	if len(match) > 2 {
		match = match[2:]
	}
	if match != nil {
		c.pos += slices.Max(match)
	}
	return match != nil
}

// sees is take, but does not move.
func (c *cursor) sees(p *regexp.Regexp) bool {
	defer func(start int) { c.pos = start }(c.pos)
	return c.take(p)
}

const whiteSpace = " \n\t\r"

// takeSpace moves past at most limit bytes of white space, and returns them.
func (c *cursor) takeSpace(limit int) string {
	text := c.rest()[:min(len(c.rest()), limit)]
	space := text[:len(text)-len(strings.TrimLeft(text, whiteSpace))]
	c.pos += len(space)
	return space
}

// skipTo moves on by a byte at least, to the next of the stops or the end.
func (c *cursor) skipTo(stops string) {
	if n := strings.IndexAny(c.rest()[1:], stops); n >= 0 {
		c.pos += 1 + n
	} else {
		c.pos = len(c.text)
	}
}
