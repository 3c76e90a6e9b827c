package strip

import (
	"slices"
	"strings"
)

const (
	// A reply that stops after one of these stopped in the middle of markup.
	tagStart   = "[msg:"
	blockStart = "<prune_"

	// ownSuggestion is ours even with no block around it.
	ownSuggestion = `<suggestion id="msg:`

	// These bound how far ahead a decision looks, and so what a Filter holds.
	maxSpace = 128
	maxWord  = 16
	maxAttrs = 80
	maxBare  = 640
)

// mayHoldMarkup is the quick test that spares most replies the full scan.
func mayHoldMarkup(text string) bool {
	return slices.ContainsFunc(openers, func(opener string) bool { return containsFold(text, opener+"msg:") }) ||
		containsFold(text, "<prune") || containsFold(text, "</prune") || containsFold(text, ownSuggestion)
}

// containsFold needs a word that starts with punctuation.
func containsFold(text, word string) bool {
	for {
		i := strings.IndexByte(text, word[0])
		if i < 0 {
			return false
		}
		if c := (cursor{text: text, pos: i}); c.follow(word) {
			return true
		}
		text = text[i+1:]
	}
}

// verdict is what the text that a reader has moved past turned out to be.
type verdict int

const (
	prose verdict = iota
	markup
	blockOpening
	strayElement // of a block whose opening tag is missing or far behind
)

// nearMiss is the verdict on text that began like markup and went another way.
// It keeps the byte that showed this: were that byte removed with later markup,
// a second pass would judge differently.
func nearMiss(c *cursor) verdict {
	if c.short {
		return markup
	}
	c.pos++
	return prose
}

// takeName moves past the block's name, however its words are joined, singular
// or plural.
func takeName(c *cursor, bracket string) bool {
	start := c.pos
	if c.take(bracket) && c.take("prune") {
		if c.span(isJoiner, 1); c.take("suggestion") {
			c.take("s")
			return true
		}
	}
	c.pos = start
	return false
}

// readStray judges a '<' that opens no block. unclosed says that one was left
// open earlier in the reply. Elsewhere, and in code, these names may be the user's.
func readStray(c *cursor, at place, unclosed bool) verdict {
	start := c.pos
	if !at.inCode() && at.fence == 0 {
		switch {
		case (unclosed || !at.midLine) && takeName(c, "</"):
			if takeBracket(c) || !isName(c.peek()) {
				return markup
			}
			c.pos++
			return prose
		case c.take(ownSuggestion), unclosed && !at.midLine && (c.take("<suggestion ") || c.take("<context_summary>")):
			c.pos = start
			return strayElement
		case c.take("<suggestion"):
			c.follow(ownSuggestion[len("<suggestion"):])
			c.pos = min(c.pos+1, len(c.text)) // as in nearMiss
			return prose
		}
	}
	c.pos++
	return prose
}

// takeBracket moves past the '>' of a closing tag.
func takeBracket(c *cursor) bool {
	start := c.pos
	if c.span(isSpace, maxWord); c.take(">") {
		return true
	}
	c.pos = start
	return false
}

// readOpening judges the text at a '<'. What follows the element's name tells a
// block from a mention of one.
func readOpening(c *cursor, at place, unclosed bool) verdict {
	named := takeName(c, "<")
	switch afterName := *c; {
	case named:
		if named = readTagEnd(c); !named && !at.inCode() && lacksBracket(afterName, at) {
			c.pos = afterName.pos
			return blockOpening
		}
	case c.take(blockStart):
		c.follow("suggestions")
	default:
		return readStray(c, at, unclosed)
	}
	if at.inCode() && !named {
		c.pos = min(c.pos+1, len(c.text))
		return prose
	}
	if !named {
		return nearMiss(c)
	}
	if c.text[c.pos-2] == '/' {
		if at.inCode() {
			return prose
		}
		return markup
	}
	space := c.span(isSpace, maxSpace)
	next, ownLine := c.peek(), newlines(space) > 0
	switch {
	// A stray backtick must not expose a block, and inline code has one line.
	case (next == '<' || c.short) && (ownLine || !at.inCode()):
		return blockOpening
	// An opening tag that starts a line may have bare text after it.
	case !at.midLine && (ownLine || space == "" && isLetter(next)):
		return blockOpening
	}
	c.pos = min(c.pos+1, len(c.text))
	return prose
}

// lacksBracket reports whether the name before c is an opening tag with no '>'.
func lacksBracket(c cursor, at place) bool {
	ownLine := newlines(c.span(isSpace, maxWord)) > 0
	return c.peek() == '<' || ownLine && !at.midLine
}

// readTagEnd moves past any attributes and the '>'.
func readTagEnd(c *cursor) bool {
	if c.span(isSpace, maxWord) != "" && c.span(isName, maxWord) != "" {
		if !c.take("=") {
			return false
		}
		c.span(isInsideTag, maxAttrs)
	}
	c.take("/")
	return c.take(">")
}
