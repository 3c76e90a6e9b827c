package strip

import (
	"regexp/syntax"
	"strings"
	"unicode/utf8"
)

// pattern compiles an expression, written in lower case, for a cursor to take in any case.
// Each bounds its repeats, and so what a Filter holds. Its only anchor is $.
func pattern(expression string) *syntax.Prog {
	parsed, err := syntax.Parse(strings.ReplaceAll(expression, `\s`, "["+whiteSpace+"]"), syntax.Perl)
	if err != nil {
		panic(err)
	}
	program, _ := syntax.Compile(parsed.Simplify()) // It returns no errors.
	return program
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
func (c *cursor) take(p *syntax.Prog) bool {
	end := c.match(p, uint32(p.Start), c.pos)
	c.pos = max(c.pos, end)
	return end >= 0
}

// match runs a pattern from one of its steps, and returns where it stops, or -1. Package
// regexp reads ahead, so it cannot tell whether more text could change the outcome.
func (c *cursor) match(p *syntax.Prog, step uint32, pos int) int {
	for {
		inst := &p.Inst[step]
		switch step = inst.Out; inst.Op {
		case syntax.InstMatch:
			return pos
		case syntax.InstNop:
		case syntax.InstAlt:
			if end := c.match(p, step, pos); end >= 0 {
				return end
			}
			step = inst.Arg
		case syntax.InstCapture:
			if endsGroup := inst.Arg%2 == 1; endsGroup {
				return min(pos, c.match(p, step, pos))
			}
		case syntax.InstEmptyWidth:
			if pos < len(c.text) {
				return -1
			}
			c.short = true
		default:
			r, size := utf8.DecodeRuneInString(c.text[pos:])
			if 'A' <= r && r <= 'Z' {
				r += 'a' - 'A'
			}
			if c.short = c.short || !utf8.FullRuneInString(c.text[pos:]); size == 0 || !inst.MatchRune(r) {
				return -1
			}
			pos += size
		}
	}
}

// sees is take, but does not move.
func (c *cursor) sees(p *syntax.Prog) bool {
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
