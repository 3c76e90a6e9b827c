package strip

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/winnow/winnow/contextmgr"
)

const maxReferences = 2000

// Models write something like XML, which encoding/xml would refuse.
var (
	element    = regexp.MustCompile(`(?i)<!--|<context_summary\s*>|<suggestion\b`)
	summaryEnd = regexp.MustCompile(`(?i)</context_summary\s*>`)
	reference  = regexp.MustCompile(`(?i)^\[?(?:msg[:_ -]? ?|#)?(\d+)\]?` +
		`(?:\s*(?:-|–|—|\.\.\.?|to|through)\s*\[?(?:msg[:_ -]? ?|#)?(\d+)\]?)?(?:[\s,;]+(?:and )?|$)`)
	// A quote ends a value only where the tag could go on, so that reason='the user's name' is read whole.
	attribute = regexp.MustCompile(`(?is)^[^<>=]*?([a-z_-]+)\s*=\s*(?:(".*?"|'.*?'|“.*?”),?\s*(?:/?>|<|$|[a-z_-]+\s*=)|(["'“].*|[^\s/>]*))`)
	entities  = strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">", "&quot;", `"`, "&apos;", "'", "&#39;", "'")
)

// parser gathers one proposal from the blocks of a reply.
type parser struct {
	proposal contextmgr.Proposal

	// visible is sorted. suggested finds a message in proposal.Suggestions.
	visible    []contextmgr.ID
	suggested  map[contextmgr.ID]int
	references int
}

// Propose returns what the complete blocks in reply suggest.
func Propose(reply string, visible []contextmgr.Message) contextmgr.Proposal {
	p := parser{suggested: map[contextmgr.ID]int{}}
	for _, m := range visible {
		if m.ID > 0 {
			p.visible = append(p.visible, m.ID)
		}
	}
	slices.Sort(p.visible)
	Filter{onBlock: p.readBlock}.Text(reply)
	return p.proposal
}

func (p *parser) readBlock(text string) {
	summariesClose := true
	for at := element.FindStringIndex(text); at != nil; at = element.FindStringIndex(text) {
		name := strings.ToLower(text[at[0]:at[1]])
		switch text = text[at[1]:]; name {
		case "<!--":
			_, text, _ = strings.Cut(text, "-->")
		case "<suggestion":
			text = p.readSuggestion(text)
		default:
			// A summary that is never closed ends at the next element.
			end := element
			if summariesClose = summariesClose && summaryEnd.MatchString(text); summariesClose {
				end = summaryEnd
			}
			summary := end.Split(text, 2)[0]
			p.proposal.Summary, text = cmp.Or(plain(summary), p.proposal.Summary), text[len(summary):]
		}
	}
}

// readSuggestion reads attributes, and returns the text after them. The model's own
// count of tokens is ignored.
func (p *parser) readSuggestion(text string) string {
	given := map[string]string{}
	for at := attribute.FindStringSubmatchIndex(text); at != nil; at = attribute.FindStringSubmatchIndex(text) {
		start, end := max(at[4], at[6]), max(at[5], at[7])
		value := text[start:end]
		if _, quote := utf8.DecodeRuneInString(value); at[4] >= 0 {
			value = value[quote : len(value)-quote]
		}
		given[strings.ToLower(text[at[2]:at[3]])], text = plain(value), text[end:]
	}
	for _, id := range p.readIDs(cmp.Or(given["id"], given["ids"])) {
		s := contextmgr.Suggestion{Message: id, Confidence: parseConfidence(given["confidence"]), Reason: given["reason"]}
		if i, seen := p.suggested[id]; !seen {
			p.suggested[id], p.proposal.Suggestions = len(p.proposal.Suggestions), append(p.proposal.Suggestions, s)
		} else if s.Confidence < p.proposal.Suggestions[i].Confidence {
			p.proposal.Suggestions[i] = s
		}
	}
	return text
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

// readIDs returns the messages in a list of IDs and ranges, with 0 for what makes no sense.
// The list must be readable to its end: "2-9 except 5" does not mean 2 to 9.
func (p *parser) readIDs(list string) (ids []contextmgr.ID) {
	for list != "" || ids == nil {
		if p.references++; p.references > maxReferences {
			return nil
		}
		match := reference.FindStringSubmatch(list)
		if match == nil {
			return []contextmgr.ID{0}
		}
		first, last := parseID(match[1]), parseID(match[2])
		from, _ := slices.BinarySearch(p.visible, first)
		to, _ := slices.BinarySearch(p.visible, last+1)
		switch list = list[len(match[0]):]; {
		case match[2] == "":
			ids = append(ids, first)
		// An end beyond the reply itself was invented, so what the model meant is unknown.
		case first == 0 || from >= to || last > p.visible[len(p.visible)-1]+1:
			ids = append(ids, 0)
		default:
			ids = append(ids, p.visible[from:to]...)
		}
	}
	return ids
}

// parseID returns 0 for a number too big to be an ID.
func parseID(digits string) contextmgr.ID {
	n, err := strconv.ParseInt(digits, 10, 31)
	if err != nil {
		return 0
	}
	return contextmgr.ID(n)
}
