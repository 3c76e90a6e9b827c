package strip

import "strings"

// block is where a Filter stands inside a block.
type block struct {
	open   bool
	within section

	// stray says that it has no opening tag, so it is hidden but suggests nothing.
	stray bool

	// hadElement says that more than the opening tag has been read.
	hadElement bool

	// doubtful says that the summary has gone on past a blank line or a fence.
	// If it is never closed, what came since was the answer.
	doubtful bool

	// quote opened the attribute value being read, in which nothing is markup.
	quote byte
}

// section is a part of a block, or the tag that leads into that part.
type section int

const (
	noElement section = iota
	betweenElements
	summary
	suggestion
	blockEnd
)

// takeElement moves past a tag that belongs in a block, allowing for slips in
// its name, and returns what it leads into.
func takeElement(c *cursor) section {
	start := c.pos
	if !c.take("<") {
		return noElement
	}
	closes := c.take("/")
	name := strings.ToLower(c.span(isName, 2*maxWord))
	isSummary := strings.HasPrefix(name, "context") || name == "summary"
	switch {
	case closes && strings.HasPrefix(name, "prune"):
		return blockEnd
	case closes && (isSummary || strings.HasPrefix(name, "suggestion")):
		takeBracket(c)
		return betweenElements
	case isSummary:
		return summary
	case strings.HasPrefix(name, "suggestion"):
		return suggestion
	}
	c.pos = start
	return noElement
}

// read moves past one piece of a block. It reports whether that was the closing
// tag, and leaves open false if the block has ended, with or without one.
func (b *block) read(c *cursor) (closed bool) {
	next := c.peek()
	if b.quote != 0 {
		if next == b.quote || next == '\n' {
			b.quote = 0
		}
		if next != '\n' {
			c.pos++
		}
		return false
	}
	switch found := takeElement(c); {
	case found == blockEnd:
		b.open, b.doubtful = false, false
		return takeBracket(c)
	case found != noElement:
		b.within, b.hadElement, b.doubtful = found, true, false
	case next == '<' && c.short:
		c.pos, b.doubtful = len(c.text), false // The reply stops within a tag.
	case b.within == betweenElements:
		b.open = b.skipBareText(c)
	case b.within == summary:
		b.doubtful = b.doubtful || next == '\n' && breakFollows(c)
		c.pos++
	default:
		b.readAttributes(c)
	}
	return false
}

func (b *block) readAttributes(c *cursor) {
	switch {
	case c.take(">"), c.peek() == '\n' && breakFollows(c):
		b.within = betweenElements
	case c.take("="):
		c.span(func(b byte) bool { return b == ' ' }, maxWord)
		if q := c.peek(); q == '"' || q == '\'' {
			b.quote = q
			c.pos++
		}
	default:
		c.pos++
	}
}

// skipBareText moves to the block's next tag. If none comes soon, the model left
// the block unclosed and went on with its answer: c stays, and it returns false.
func (b *block) skipBareText(c *cursor) bool {
	start, parted := c.pos, breakFollows(c)
	c.span(isSpace, maxSpace)
	first := c.pos
	if next := c.peek(); first == len(c.text) || isSpace(next) || next == '<' && first > start && startsElement(c) {
		return true
	} else if next == '`' || parted && b.hadElement && next != '<' {
		c.pos = start
		return false
	}
	for ; c.pos-start < maxBare && c.pos < len(c.text); c.pos++ {
		if c.peek() != '<' || c.pos > first && c.text[c.pos-1] == '`' {
			continue
		}
		if takeName(c, "<") {
			break
		}
		if startsElement(c) && !c.short {
			return true
		}
	}
	c.peek() // notes whether more text is needed
	c.pos = start
	return false
}

// startsElement also holds for a tag that the text stops in. It does not move c.
func startsElement(c *cursor) bool {
	start := c.pos
	found := takeElement(c)
	c.pos = start
	return found != noElement || c.short
}

// breakFollows reports whether a blank line or a fence comes next. It does not move c.
func breakFollows(c *cursor) bool {
	start := c.pos
	found := newlines(c.span(isSpace, maxSpace)) > 1 || c.take("```")
	c.pos = start
	return found
}
