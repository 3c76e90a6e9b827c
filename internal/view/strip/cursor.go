package strip

import (
	"slices"
	"strings"
)

// cursor reads text that may stop in the middle of what it is looking for.
type cursor struct {
	text string
	pos  int

	// short records that a read reached the end, so more text could change its
	// outcome.
	short bool
}

// peek returns the next byte, or 0 at the end.
func (c *cursor) peek() byte {
	if c.pos == len(c.text) {
		c.short = true
		return 0
	}
	return c.text[c.pos]
}

// take moves past word, given in lower case, if it comes next in any case.
func (c *cursor) take(word string) bool {
	start := c.pos
	if !c.follow(word) {
		c.pos = start
		return false
	}
	return true
}

// takeAny moves past whichever of the words comes next.
func (c *cursor) takeAny(words []string) bool { return slices.ContainsFunc(words, c.take) }

// follow is like take, but on a mismatch it stays at the byte that differs.
func (c *cursor) follow(word string) bool {
	for i := range len(word) {
		if lower(c.peek()) != word[i] {
			return false
		}
		c.pos++
	}
	return true
}

// span moves past at most limit bytes of a class, and returns them.
func (c *cursor) span(class func(byte) bool, limit int) string {
	start := c.pos
	for c.pos-start < limit && class(c.peek()) {
		c.pos++
	}
	return c.text[start:c.pos]
}

func (c *cursor) rest() string { return c.text[c.pos:] }

func lower(b byte) byte {
	if 'A' <= b && b <= 'Z' {
		return b + 'a' - 'A'
	}
	return b
}

// No class holds 0, which is what peek returns at the end.

func isSpace(b byte) bool    { return b == ' ' || b == '\n' || b == '\t' || b == '\r' }
func isDigit(b byte) bool    { return '0' <= b && b <= '9' }
func isLetter(b byte) bool   { return 'a' <= lower(b) && lower(b) <= 'z' }
func isName(b byte) bool     { return isLetter(b) || isJoiner(b) }
func isJoiner(b byte) bool   { return b == '_' || b == '-' }
func isBacktick(b byte) bool { return b == '`' }
func isInsideTag(b byte) bool {
	return b >= ' ' && b <= '~' && b != '<' && b != '>'
}

func newlines(space string) int { return strings.Count(space, "\n") }
