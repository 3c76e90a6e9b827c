package strip

import (
	"slices"
	"strings"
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
		for rest, found := text, true; found; {
			if _, rest, found = strings.Cut(rest, start[:1]); len(rest) >= len(start)-1 && agree(rest, start[1:]) {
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
	openingTag = `<` + blockName + attributes + `>`
	lineBreak  = `[ \t\r]{0,127}\n`
)

// What follows the name tells a block from a mention of one.
var (
	blockStart    = pattern(`<` + blockName)
	emptyBlock    = pattern(`<` + blockName + attributes + `/>`)
	aboveElement  = pattern(`(` + openingTag + lineBreak + `\s{0,127})(?:<|$)`)
	beforeElement = pattern(`(` + openingTag + `\s{0,128})(?:<|$)|(<` + blockName + `)\s{0,16}<`)
	beforeText    = pattern(`(` + openingTag + lineBreak + `\s{0,127})|(` + openingTag + `)[a-z]|(<` + blockName + `)\s{0,15}\n`)
	mention       = pattern(openingTag + `\s{0,128}`)
	partOfOpening = pattern(`<` + blockName + `(?:\s{1,16}[a-z_-]{1,16}(?:=[ -;=?-~]{0,80})?|\s{0,16}/?)|<prune_(?:` + anyStart("suggestion") + `)?`)

	closingTag    = pattern(`(</` + blockName + `\s{0,16}>)|(</` + blockName + `)(?:[^a-z_-]|$)`)
	ownSuggestion = pattern(`<suggestion id="msg:`)
	anyElement    = pattern(`<suggestion |<context_summary>`)
	partOfStray   = pattern(`<suggestion(?:` + anyStart(` id="msg`) + `)?|</` + blockName)
)

// readOpening judges the text at "<prune".
func readOpening(c *cursor, at place) verdict {
	switch named := c.sees(blockStart); {
	case named && !at.inCode() && c.take(emptyBlock):
		return markup
	// A stray backtick must not expose a block, and inline code has one line.
	case named && (c.take(aboveElement) || !at.inCode() && c.take(beforeElement) || !at.midLine && c.take(beforeText)):
		return blockOpening
	case named && c.take(mention), !c.take(partOfOpening), at.inCode():
		return nearMiss(c, prose)
	}
	return nearMiss(c, markup)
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
