package summarize

import (
	"cmp"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/view/gist"
	"github.com/winnow/winnow/internal/view/markup"
)

// quote is a piece of the conversation, in an element that says whose it is.
type quote struct {
	element string

	// text has been escaped.
	text string

	// step is the index of the step that it comes from.
	step int
}

const earlierElement = "earlier_summary"

func newQuote(element, text string) quote {
	return quote{element: element, text: markup.QuoteForSummary(text)}
}

func (q quote) String() string { return "<" + q.element + ">" + q.text + "</" + q.element + ">\n" }

// quoter shows the model so many tokens of each result and each call's arguments.
type quoter struct {
	tok                          contextmgr.Tokenizer
	resultTokens, argumentTokens int
}

// quoteStep leaves out reasoning, which is long and not part of what was said.
// An opaque part, such as a server tool's output, is quoted as a tool's is.
func (q quoter) quoteStep(step []contextmgr.Message) (quotes []quote) {
	tools := map[string]string{}
	for _, m := range step {
		for _, p := range m.Parts {
			switch {
			case p.Kind == contextmgr.PartToolCall:
				tools[p.CallID] = p.Name
				quotes = append(quotes, newQuote("tool_call", byline(m)+p.Name+" "+skimArguments(p.Text, q.argumentTokens, q.tok)))
			case p.Kind == contextmgr.PartToolResult, p.Kind == contextmgr.PartText && m.Role == contextmgr.RoleTool:
				quotes = append(quotes, q.quoteResult(cmp.Or(p.Name, tools[p.CallID], "tool"), p))
			case p.Kind == contextmgr.PartText && strings.TrimSpace(p.Text) != "":
				quotes = append(quotes, newQuote(roleElement(m.Role), byline(m)+p.Text))
			case p.Kind == contextmgr.PartOpaque && p.Text != "":
				quotes = append(quotes, q.quoteResult(cmp.Or(p.Name, "data"), p))
			case p.Kind == contextmgr.PartMedia && p.Media != nil:
				quotes = append(quotes, newQuote(roleElement(m.Role), byline(m)+"["+strings.TrimSpace(p.Media.Title+" "+cmp.Or(p.Media.Type, "media"))+" omitted]"))
			}
		}
	}
	return quotes
}

func (q quoter) quoteResult(tool string, result contextmgr.Part) quote {
	if result.Failed || gist.Failed(result.Text) {
		tool += " FAILED"
	}
	return newQuote("tool_result", tool+": "+skimResult(result.Text, q.resultTokens, q.tok))
}

// byline says who wrote a message and when, as far as that is known.
func byline(m contextmgr.Message) string {
	var known []string
	if m.Speaker != "" {
		known = append(known, m.Speaker)
	}
	if !m.Time.IsZero() {
		known = append(known, m.Time.Format("Mon 2006-01-02 15:04 MST"))
	}
	if known == nil {
		return ""
	}
	return "(" + strings.Join(known, ", ") + ") "
}

func roleElement(role contextmgr.Role) string {
	switch role {
	case contextmgr.RoleSystem, contextmgr.RoleDeveloper, contextmgr.RoleAssistant, contextmgr.RoleTool:
		return string(role)
	default:
		return "user"
	}
}
