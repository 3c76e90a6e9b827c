package strip

// idWidth is the fewest digits that a tag of ours has in its ID.
const idWidth = 3

var sizeFields = [...]string{"tokens:", "tally:"}

// A model may echo a tag in any brackets, the wide ones of Chinese and Japanese too.
var (
	openers = []string{"[", "(", "{", "<", "【", "［", "（"}
	closers = []string{"]", ")", "}", ">", "】", "］", "）"}
)

// mayOpenTag leaves any other '<' to be read as the start of a block.
func mayOpenTag(text string) bool {
	if text[0] == '<' {
		return len(text) > 1 && lower(text[1]) == 'm'
	}
	c := cursor{text: text}
	return c.takeAny(openers) || c.short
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
	if !c.takeAny(openers) || !c.take("msg:") {
		c.pos = start + 1
		return prose
	}
	afterName := c.pos
	id := c.span(isDigit, maxWord)
	c.takeAny(closers)
	named := square && c.text[c.pos-1] == ']'
	if id == "" {
		c.pos = afterName
	}
	sure := named && len(id) >= idWidth && !at.started
	for _, field := range sizeFields {
		before := c.pos
		if sure {
			c.take(" ")
		}
		opens := id != "" && c.takeAny(openers)
		if opened := c.pos; opens && c.follow(field) && readSize(c) {
			c.takeAny(closers)
			sure = true
		} else if c.short && (sure || square && (!named && c.pos == before || c.pos > opened)) {
			c.pos = len(c.text) // The reply stops within the tag.
			return markup
		} else if !sure && square && c.pos > opened {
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
