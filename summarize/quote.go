package summarize

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/view/markup"
)

// quote is a piece of the conversation, in an element that says whose it is.
type quote struct {
	element string

	// text has been escaped.
	text string
}

const earlierElement = "earlier_summary"

func newQuote(element, text string) quote { return quote{element, markup.QuoteForSummary(text)} }

func (q quote) String() string { return "<" + q.element + ">" + q.text + "</" + q.element + ">\n" }

// quoteSteps leaves out reasoning, which is long and not part of what was said.
// An opaque part, such as a server tool's output, is quoted as a tool's is.
func (o *OldestHalf) quoteSteps(steps [][]contextmgr.Message, tok contextmgr.Tokenizer) []quote {
	var quotes []quote
	for _, step := range steps {
		tools := map[string]string{}
		for _, m := range step {
			for _, p := range m.Parts {
				switch {
				case p.Kind == contextmgr.PartToolCall:
					tools[p.CallID] = p.Name
					quotes = append(quotes, newQuote("tool_call", p.Name+" "+excerpt(p.Text, o.ArgumentTokens, tok)))
				case p.Kind == contextmgr.PartToolResult, p.Kind == contextmgr.PartText && m.Role == contextmgr.RoleTool:
					name := cmp.Or(p.Name, tools[p.CallID], "tool")
					quotes = append(quotes, newQuote("tool_result", name+": "+excerpt(p.Text, o.ResultTokens, tok)))
				case p.Kind == contextmgr.PartText && strings.TrimSpace(p.Text) != "":
					quotes = append(quotes, newQuote(speaker(m.Role), p.Text))
				case p.Kind == contextmgr.PartOpaque && p.Text != "":
					quotes = append(quotes, newQuote("tool_result", cmp.Or(p.Name, "data")+": "+excerpt(p.Text, o.ResultTokens, tok)))
				case p.Kind == contextmgr.PartMedia && p.Media != nil:
					quotes = append(quotes, newQuote(speaker(m.Role), "["+cmp.Or(p.Media.Type, "media")+" omitted]"))
				}
			}
		}
	}
	return quotes
}

func speaker(role contextmgr.Role) string {
	switch role {
	case contextmgr.RoleSystem, contextmgr.RoleDeveloper, contextmgr.RoleAssistant, contextmgr.RoleTool:
		return string(role)
	default:
		return "user"
	}
}

// excerpt keeps about limit tokens of text, two thirds of them from its start.
func excerpt(text string, limit int, tok contextmgr.Tokenizer) string {
	if limit < 0 {
		return text
	}
	limit = cmp.Or(limit, defaultExcerpt)
	head := longestPrefix(text, limit-limit/3, tok)
	rest := text[len(head):]
	tail := longestSuffix(rest, limit/3, tok)
	middle := rest[:len(rest)-len(tail)]
	note := fmt.Sprintf(" [%d characters omitted] ", utf8.RuneCountInString(middle))
	if len(middle) <= len(note) {
		return text
	}
	return head + note + tail
}
