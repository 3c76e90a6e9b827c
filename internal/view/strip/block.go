package strip

// section is a part of a reply.
type section int

const (
	outside section = iota
	betweenElements
	summary
	suggestion
)

// block is where a Filter stands inside a block.
type block struct {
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

// The tags in a block, with slips in their names, of which 32 bytes are read.
const (
	contextName    = `context[a-z_-]{0,25}`
	suggestionName = `suggestion[a-z_-]{0,22}`
	blockEndName   = `</prune[a-z_-]{0,27}`
	nameEnds       = `(?:[^a-z_-]|$)`
	bracket        = `\s{0,16}>`

	summaryTag    = `<` + contextName + `|(<summary)` + nameEnds
	elementEndTag = `</(?:` + contextName + `|` + suggestionName + `)(?:` + bracket + `)?|</summary` + bracket + `|(</summary)` + nameEnds
)

var (
	blockEnd        = pattern(blockEndName + `(?:` + bracket + `)?`)
	elementEnd      = pattern(elementEndTag)
	summaryStart    = pattern(summaryTag)
	suggestionStart = pattern(`<` + suggestionName)
	cutOffTag       = pattern(`</?[a-z_-]{0,31}$`)
	nextTag         = pattern(blockEndName + `|` + elementEndTag + `|` + summaryTag + `|<` + suggestionName)

	paragraph  = pattern(`\n[ \t\r]{0,126}\n|\s{0,128}` + "```")
	valueStart = pattern(`= {0,16}["']`)
)

// read moves past one piece of a block. It reports whether that was the closing tag.
// The block may also end without one.
func (b *block) read(c *cursor) (closed bool) {
	next := c.text[c.pos]
	enter := func(s section) { b.within, b.hadElement, b.doubtful = s, true, false }
	switch {
	case b.quote != 0 && next == '\n':
		b.quote = 0
	case b.quote != 0:
		if c.pos++; next == b.quote {
			b.quote = 0
		}
	case next == '<' && c.take(summaryStart):
		enter(summary)
	case next == '<' && c.take(suggestionStart):
		enter(suggestion)
	case next == '<' && c.take(elementEnd):
		enter(betweenElements)
	case next == '<' && c.take(blockEnd):
		enter(outside)
		return c.text[c.pos-1] == '>'
	case next == '<' && c.take(cutOffTag):
		b.doubtful = false
	case b.within == betweenElements:
		if !b.skipBareText(c) {
			b.within = outside
		}
	case b.within == summary:
		b.doubtful = b.doubtful || next == '\n' && c.sees(paragraph)
		c.skipTo("<\n")
	case next == '>':
		b.within = betweenElements
		c.pos++
	case next == '\n' && c.sees(paragraph):
		b.within = betweenElements
	case next == '=' && c.take(valueStart):
		b.quote = c.text[c.pos-1]
	default:
		c.skipTo("<>=\n")
	}
	return false
}

// maxBare is how many bytes of bare text a block may have between two tags.
const maxBare = 640

// skipBareText moves to the block's next tag. If none comes soon, the model left
// the block unclosed and went on with its answer: c stays, and it returns false.
func (b *block) skipBareText(c *cursor) bool {
	start := c.pos
	space := c.takeSpace(maxSpace)
	if c.rest() == "" || isSpace(c.text[c.pos]) || c.sees(nextTag) || c.sees(cutOffTag) {
		c.short = c.short || c.rest() == ""
		return true
	}
	if next := c.text[c.pos]; next != '`' && (next == '<' || !b.hadElement || newlines(space) < 2) {
		for first := c.pos; c.pos-start < maxBare && c.rest() != ""; c.skipTo("<") {
			if c.text[c.pos] != '<' || c.pos > first && c.text[c.pos-1] == '`' {
				continue
			}
			if c.sees(nextTag) && !c.short {
				return true
			}
			if c.sees(blockStart) {
				break
			}
		}
		c.short = c.short || c.rest() == "" && c.pos-start < maxBare
	}
	c.pos = start
	return false
}
