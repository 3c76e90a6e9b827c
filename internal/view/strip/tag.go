package strip

import "strings"

// idWidth is the fewest digits that a tag of ours has in its ID.
const idWidth = 3

var sizeFields = [...]string{"tokens:", "tally:"}

func isOpener(b byte) bool { return b == '[' || b == '(' || b == '{' || b == '<' }

// mayOpenTag leaves any other '<' to be read as the start of a block.
func mayOpenTag(text string) bool {
	return isOpener(text[0]) && (text[0] != '<' || len(text) > 1 && lower(text[1]) == 'm')
}

// readTag judges the text at a bracket. The user's own words stay, and so does
// code, unless it quotes a message along with the tag that it was sent with.
func (f *Filter) readTag(c *cursor) verdict {
	start, at := c.pos, f.here()
	inCode := at.quoted || at.inFence()
	if at.inCode() || inCode && f.Sent == nil {
		c.pos++
		return prose
	}
	found := readLikeTag(c, at)
	switch tag := c.text[start:c.pos]; {
	case found == markup && f.Own != nil && f.Own(tag), inCode && (found != markup || !f.Sent(tag)):
		c.pos = start + 1
		return prose
	default:
		return found
	}
}

// readLikeTag takes an ID with a size after it for a tag, whatever the brackets.
// An ID alone is a citation, unless the reply starts with it, written as we do.
func readLikeTag(c *cursor, at place) verdict {
	start, square := c.pos, c.peek() == '['
	if c.pos++; !c.take("msg:") {
		return prose
	}
	id := c.span(isDigit, maxWord)
	takeCloser(c)
	named := square && c.text[c.pos-1] == ']'
	if id == "" {
		c.pos = start + len(tagStart)
	}
	sure := named && len(id) >= idWidth && !at.started
	for _, field := range sizeFields {
		before := c.pos
		if sure {
			c.take(" ")
		}
		if id != "" && c.span(isOpener, 1) != "" && c.follow(field) && readSize(c) {
			takeCloser(c)
			sure = true
		} else if c.short && (sure || square && (!named && c.pos == before || c.pos > before+1)) {
			c.pos = len(c.text) // The reply stops within the tag.
			return markup
		} else if !sure && square && c.pos > before+1 {
			return nearMiss(c)
		} else {
			c.pos = before
		}
	}
	switch {
	case sure:
		return markup
	case square && !named:
		return nearMiss(c)
	}
	c.pos = start + 1
	return prose
}

func takeCloser(c *cursor) {
	for closer := range strings.FieldsSeq("] ) } > 】 ］") {
		if c.take(closer) {
			return
		}
	}
}

// readSize allows for a size written loosely, as in " ~2,310".
func readSize(c *cursor) bool {
	c.take(" ")
	c.take("~")
	if c.span(isDigit, maxWord) == "" {
		return false
	}
	c.span(func(b byte) bool { return isDigit(b) || b == ',' }, maxWord)
	return true
}

// readKeyTag judges the text at a '[' by the rule that stored keys were made with.
func readKeyTag(c *cursor, at place) verdict {
	if at.inCode() || !c.take(tagStart) {
		c.pos++
		return prose
	}
	if c.span(isDigit, maxWord) == "" || !c.take("]") {
		return nearMiss(c)
	}
	sure := !at.started
	for _, field := range [...]string{"okens:", "ally:"} {
		start := c.pos
		switch {
		case c.take("[t") && c.follow(field) && readSize(c):
			c.take("]")
			sure = true
		case c.short && (sure || c.pos > start):
			c.pos = len(c.text)
			return markup
		case !sure && c.pos > start:
			return nearMiss(c)
		default:
			c.pos = start
		}
	}
	if sure {
		return markup
	}
	return prose
}
