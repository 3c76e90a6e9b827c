package strip

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// verdict is what a piece of text outside a block turned out to be.
type verdict int

const (
	prose verdict = iota
	markup
	blockOpening
	strayElement // of a block whose opening tag is missing or far behind
	fenceOpening
	fenceClosing
)

// All markup starts with one of these. A model may echo a tag in any brackets, the
// wide ones of Chinese and Japanese too.
var starts = []string{"[msg:", "(msg:", "{msg:", "<msg:", "【msg:", "［msg:", "（msg:", "<prune", "</prune", "<suggestion", "<context_summary>"}

// mayHoldMarkup is the quick test that spares most replies the full scan.
func mayHoldMarkup(text string) bool {
	return slices.ContainsFunc(starts, func(start string) bool {
		_, opener := utf8.DecodeRuneInString(start)
		for rest, found := text, true; found; {
			if _, rest, found = strings.Cut(rest, start[:opener]); len(rest) >= len(start)-opener && agree(rest, start[opener:]) {
				return true
			}
		}
		return false
	})
}

// mayStartMarkup reports whether text starts as markup or a fence does, as far as it goes.
func mayStartMarkup(text string) bool {
	return agree(text, "```") || slices.ContainsFunc(starts, func(start string) bool { return text[0] == start[0] && agree(text, start) })
}

func agree(a, b string) bool {
	n := min(len(a), len(b))
	return strings.EqualFold(a[:n], b[:n])
}

// The block's name may be singular, and its words joined in any way.
const (
	blockName  = `prune[_-]?suggestions?`
	attributes = `(?:\s{1,16}[a-z_-]{1,16}=[ -;=?-~]{0,80}|\s{0,16})`
)

var (
	blockStart    = pattern(`<` + blockName)
	emptyBlock    = pattern(`<` + blockName + attributes + `/>`)
	openingTag    = pattern(`<` + blockName + attributes + `>`)
	nameBeforeTag = pattern(`(<` + blockName + `)\s{0,16}<`)
	nameEndsLine  = pattern(`(<` + blockName + `)\s{0,15}\n`)
	partOfOpening = pattern(`<` + blockName + `(?:\s{1,16}[a-z_-]{1,16}(?:=[ -;=?-~]{0,80}/?)?|\s{0,16}/?)|<prune_(?:` + anyStart("suggestion") + `)?`)
	tagOrEnd      = pattern(`<|$`)
	letter        = pattern(`[a-z]`)

	closingTag    = pattern(`</` + blockName + bracket + `|(</` + blockName + `)` + nameEnds)
	ownSuggestion = pattern(`<suggestion id="msg:`)
	anyElement    = pattern(`<suggestion |<context_summary>`)
	partOfStray   = pattern(`<suggestion(?:` + anyStart(` id="msg`) + `)?`)
)

// readOpening judges the text at "<prune". What follows the name tells a block from a mention of one.
func readOpening(c *cursor, at place) verdict {
	switch {
	case c.take(emptyBlock):
		if at.inCode() {
			return prose
		}
		return markup
	case c.take(openingTag):
		space := c.takeSpace(maxSpace)
		// A stray backtick must not expose a block, and inline code has one line.
		ownLine := newlines(space) > 0
		if c.sees(tagOrEnd) && (ownLine || !at.inCode()) || !at.midLine && (ownLine || space == "" && c.sees(letter)) {
			return blockOpening
		}
	case !at.inCode() && c.take(nameBeforeTag), !at.midLine && c.take(nameEndsLine):
		return blockOpening
	case c.take(partOfOpening) && !at.inCode():
		return nearMiss(c, markup)
	}
	return nearMiss(c, prose)
}

// readStray judges any other '<'. unclosed says that a block was left open earlier in
// the reply. Elsewhere, and in code, these names may be the user's.
func readStray(c *cursor, at place, unclosed bool) verdict {
	switch {
	case at.inCode() || at.fence > 0:
	case (unclosed || !at.midLine) && c.take(closingTag):
		return markup
	case c.sees(ownSuggestion), unclosed && !at.midLine && c.sees(anyElement):
		return strayElement
	default:
		c.take(partOfStray)
	}
	return nearMiss(c, prose)
}

// nearMiss judges text that began like markup and went no further: it is cutOff if the
// reply stops there, and else prose. It keeps the byte that showed this: were that byte
// removed with later markup, a second pass would judge differently.
func nearMiss(c *cursor, cutOff verdict) verdict {
	if c.rest() == "" {
		return cutOff
	}
	c.pos++
	return prose
}
