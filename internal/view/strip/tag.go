package strip

import "regexp/syntax"

// tagForms are the ways in which a tag is echoed. An ID with a size after it is a tag.
// An ID alone is a citation, unless the reply starts with it.
type tagForms struct{ leading, sized, partOfSize, citation, partOfID *syntax.Prog }

var (
	// A leading ID has three digits or more, as ours do.
	tags = newTagForms(`[\[({<【［（]`, `[\])}>】］）]?`, `[\])}>】］）]?`, ` ?`, `\d{3,16}`)
	// keyTags are those that stored keys were made with.
	keyTags = newTagForms(`\[`, `\]?`, `\]`, ``, `\d{1,16}`)
)

func newTagForms(opener, closer, idCloser, space, leadingID string) tagForms {
	const size = `: ?~?\d{1,16}[\d,]{0,16}` // It may be written loosely, as in " ~2,310".
	partOf := func(name string) string { return `(?:` + name + `: ?~?|` + anyStart(name) + `)` }
	// A field may be missing, or the reply may stop within it.
	field := func(name string) string {
		return `(?:` + space + opener + `(?:` + name + size + closer + `|` + partOf(name) + `?$))?`
	}
	id := `msg:\d{1,16}` + idCloser
	return tagForms{
		leading:    pattern(`\[msg:` + leadingID + `\]` + field("tokens") + field("tally")),
		sized:      pattern(opener + id + opener + `tokens` + size + closer + field("tally")),
		partOfSize: pattern(`\[` + id + opener + partOf("tokens")),
		citation:   pattern(`\[msg:\d{1,16}\]`),
		partOfID:   pattern(`\[` + id + `|\[msg:\d{0,16}`),
	}
}

func (t tagForms) read(c *cursor, at place) verdict {
	switch {
	case !at.started && c.take(t.leading), c.take(t.sized):
		return markup
	case c.take(t.partOfSize), !c.sees(t.citation) && c.take(t.partOfID):
		return nearMiss(c, markup)
	}
	c.pos++
	return prose
}

// readTag judges the text at a bracket. The user's own words stay, and so does
// code, unless it quotes a message along with the tag that it was sent with.
func (f *Filter) readTag(c *cursor, at place) verdict {
	start := c.pos
	switch quoted := at.last == '"' || at.last == '\'' || at.fence > 0; {
	case at.inCode():
	case f.forKey:
		return keyTags.read(c, at)
	case !quoted || f.Sent != nil:
		found := tags.read(c, at)
		tag := c.text[start:c.pos]
		if own := found == markup && f.Own != nil && f.Own(tag); !own && (!quoted || found == markup && f.Sent(tag)) {
			return found
		}
	}
	c.pos = start + 1
	return prose
}
