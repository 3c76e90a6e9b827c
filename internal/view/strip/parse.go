package strip

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/winnow/winnow/contextmgr"
)

const maxReferences = 2000

// Models write something like XML, which encoding/xml would refuse.
var (
	element    = regexp.MustCompile(`(?i)<!--|<context_summary\s*>|<suggestion\b`)
	summaryEnd = regexp.MustCompile(`(?i)</context_summary\s*>`)
	reference  = regexp.MustCompile(`(?i)^\[?(?:msg[:_ -]? ?|#)?(\d+)\]?` +
		`(?:\s*(?:-|–|—|\.\.\.?|to|through)\s*\[?(?:msg[:_ -]? ?|#)?(\d+)\]?)?(?:[\s,;]+(?:and )?|$)`)
	entities = strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">", "&quot;", `"`, "&apos;", "'", "&#39;", "'")
)

// parser gathers one proposal from the blocks of a reply.
type parser struct {
	proposal contextmgr.Proposal

	// visible is sorted. position finds a message in proposal.Suggestions.
	visible    []contextmgr.ID
	position   map[contextmgr.ID]int
	references int
}

// Propose returns what the complete blocks in reply suggest.
func Propose(reply string, visible []contextmgr.Message) contextmgr.Proposal {
	if !mayHoldMarkup(reply) {
		return contextmgr.Proposal{}
	}
	p := newParser(visible)
	f := Filter{onBlock: p.readBlock}
	f.run(reply, true)
	return p.proposal
}

func newParser(visible []contextmgr.Message) *parser {
	p := &parser{position: map[contextmgr.ID]int{}}
	for _, m := range visible {
		if m.ID > 0 {
			p.visible = append(p.visible, m.ID)
		}
	}
	slices.Sort(p.visible)
	return p
}

func (p *parser) readBlock(text string) {
	summariesClose := true
	for {
		at := element.FindStringIndex(text)
		if at == nil {
			return
		}
		name := strings.ToLower(text[at[0]:at[1]])
		text = text[at[1]:]
		switch name {
		case "<!--":
			_, text, _ = strings.Cut(text, "-->")
		case "<suggestion":
			c := cursor{text: text}
			p.readSuggestion(&c)
			text = c.rest()
		default:
			var end []int
			if summariesClose {
				end = summaryEnd.FindStringIndex(text)
			}
			if end == nil {
				summariesClose = false
				end = []int{nextElement(text), nextElement(text)}
			}
			if summary := plain(text[:end[0]]); summary != "" {
				p.proposal.Summary = summary
			}
			text = text[end[1]:]
		}
	}
}

func nextElement(text string) int {
	if at := element.FindStringIndex(text); at != nil {
		return at[0]
	}
	return len(text)
}

// readSuggestion reads attributes up to the end of the tag. The model's own
// count of tokens is ignored.
func (p *parser) readSuggestion(c *cursor) {
	var ids string
	var s contextmgr.Suggestion
	for next := c.peek(); !c.short && next != '>' && next != '<'; next = c.peek() {
		name := c.span(isName, len(c.text))
		if name == "" {
			c.pos++
			continue
		}
		if !takeEquals(c) {
			continue
		}
		switch value := plain(readValue(c)); strings.ToLower(name) {
		case "id", "ids":
			ids = value
		case "confidence":
			s.Confidence = parseConfidence(value)
		case "reason":
			s.Reason = value
		}
	}
	p.addAll(ids, s)
}

func takeEquals(c *cursor) bool {
	c.span(isSpace, maxSpace)
	if !c.take("=") {
		return false
	}
	c.span(isSpace, maxSpace)
	return true
}

// readValue reads a bare or quoted value. A quote ends it only where the tag
// could go on, so that reason='the user's name' is read whole.
func readValue(c *cursor) string {
	for _, quotes := range [...][2]string{{`"`, `"`}, {"'", "'"}, {"“", "”"}} {
		if !c.take(quotes[0]) {
			continue
		}
		start := c.pos
		for {
			i := strings.Index(c.rest(), quotes[1])
			if i < 0 {
				c.pos = len(c.text)
				return c.text[start:]
			}
			end := c.pos + i
			c.pos = end + len(quotes[1])
			if tagGoesOn(*c) {
				return c.text[start:end]
			}
		}
	}
	return c.span(func(b byte) bool { return b > ' ' && b != '/' && b != '>' }, len(c.text))
}

func tagGoesOn(c cursor) bool {
	c.take(",")
	c.span(isSpace, maxSpace)
	return c.take("/>") || c.take(">") || c.take("<") || c.short || c.span(isName, maxWord) != "" && takeEquals(&c)
}

func plain(text string) string {
	text = strings.TrimSpace(text)
	if data, ok := strings.CutPrefix(text, "<![CDATA["); ok {
		return strings.TrimSpace(strings.TrimSuffix(data, "]]>"))
	}
	return entities.Replace(text)
}

// parseConfidence reads 0.9, 90% or 90. Anything else is no confidence at all.
func parseConfidence(text string) float64 {
	text, percent := strings.CutSuffix(text, "%")
	value, err := strconv.ParseFloat(strings.Replace(strings.TrimSpace(text), ",", ".", 1), 64)
	if percent || value > 1 {
		value /= 100
	}
	if err != nil || !(0 <= value && value <= 1) {
		return 0
	}
	return value
}

// addAll suggests each message in a list of IDs and ranges. The list must be
// readable to its end: "2-9 except 5" does not mean 2 to 9.
func (p *parser) addAll(list string, s contextmgr.Suggestion) {
	var found [][]string
	for list != "" || found == nil {
		if p.references++; p.references > maxReferences {
			return
		}
		match := reference.FindStringSubmatch(list)
		if match == nil {
			p.add(0, s)
			return
		}
		found, list = append(found, match), list[len(match[0]):]
	}
	for _, match := range found {
		if match[2] == "" {
			p.add(parseID(match[1]), s)
		} else {
			p.addRange(parseID(match[1]), parseID(match[2]), s)
		}
	}
}

// addRange refuses a range that ends beyond the reply itself: that end was
// invented, so what the model meant is unknown.
func (p *parser) addRange(first, last contextmgr.ID, s contextmgr.Suggestion) {
	from, _ := slices.BinarySearch(p.visible, first)
	to, _ := slices.BinarySearch(p.visible, last+1)
	if first == 0 || from >= to || last > p.visible[len(p.visible)-1]+1 {
		p.add(0, s)
		return
	}
	for _, id := range p.visible[from:to] {
		p.add(id, s)
	}
}

func (p *parser) add(id contextmgr.ID, s contextmgr.Suggestion) {
	s.Message = id
	i, seen := p.position[id]
	switch {
	case !seen:
		p.position[id] = len(p.proposal.Suggestions)
		p.proposal.Suggestions = append(p.proposal.Suggestions, s)
	case s.Confidence < p.proposal.Suggestions[i].Confidence:
		p.proposal.Suggestions[i] = s
	}
}

// parseID returns 0 for a number too big to be an ID.
func parseID(digits string) contextmgr.ID {
	n, err := strconv.ParseInt(digits, 10, 31)
	if err != nil {
		return 0
	}
	return contextmgr.ID(n)
}
