package contextmgr

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/winnow/winnow/internal/view/clip"
	"github.com/winnow/winnow/internal/view/markup"
	"github.com/winnow/winnow/internal/view/recall"
	records "github.com/winnow/winnow/internal/view/record"
)

const recallToolName = "recall"

// One search quotes from at most so many messages, and texts of the files that it names.
const mostSources, mostFileTexts = 12, 36

// answerRecall answers a call of the recall tool.
func (p planner) answerRecall(arguments string) string {
	var call struct {
		Query  string          `json:"query"`
		ID     json.RawMessage `json:"id"`
		Offset int             `json:"offset"`
	}
	if err := json.Unmarshal([]byte(arguments), &call); err != nil {
		return "The arguments must be a JSON object with a query or an id: " + err.Error()
	}
	name, query := strings.Trim(string(call.ID), `"[] `), strings.TrimSpace(call.Query)
	if name == "" || name == "null" {
		name, query = markup.CutName(query)
	}
	if name == "" && query == "" {
		return "Give a query or an id."
	} else if name == "" {
		return p.search(query)
	}
	number, _ := strconv.Atoi(strings.TrimPrefix(name, "msg:"))
	e := find(p.entries, ID(number))
	if e == nil {
		return fmt.Sprintf("There is no message %q.", markup.Quote(clip.Text(name, 40, markup.Ellipsis)))
	}
	parts := p.sources(e)
	whole := joinSources(e, parts)
	if query == "" || call.Offset != 0 || p.counter.Count(p.recallable(whole)) <= p.recallAllowance()/2 {
		return p.page(whole, call.Offset)
	}
	var within []match
	for _, s := range parts {
		within = append(within, match{source: s, weight: 1, wanted: s.isAbout(records.NamedFiles(query)...)})
	}
	return p.quoteMatches(within, query, "")
}

// match is a source that a search has found. With wanted, it is about a file that
// the query names.
type match struct {
	source
	weight float64
	wanted bool
}

// search leaves out what is in view, unless the answer may bring on an edit that hides it.
func (p planner) search(query string) string {
	shown := ""
	if size := p.size(); size.total+p.recallAllowance() <= p.limits(size.preamble).trigger {
		shown = p.shownText(&p.layout)
	}
	return p.quoteMatches(p.matches(query), query, shown)
}

// matches returns the texts of the files that the query names, and then the hidden
// messages that hold its words. Earlier answers are left out, as they only repeat.
func (p planner) matches(query string) (found []match) {
	files, weight := records.NamedFiles(query), 1.0
	if len(files) > 0 {
		for _, s := range p.fileTexts(files) {
			found, weight = append(found, match{s, weight, true}), weight*tuning.olderText
		}
	}
	hits, messages := p.words().Search(query), 0
	for _, hit := range hits {
		e := p.entries[hit.Document]
		if hit.Own == 0 || messages == mostSources || !e.archived() {
			continue
		}
		before := len(found)
		for _, s := range p.sources(e) {
			if !s.ofRecall && !s.isAbout(files...) {
				found = append(found, match{source: s, weight: tuning.otherText * hit.Score / hits[0].Score})
			}
		}
		messages += min(1, len(found)-before)
	}
	return found
}

func (p planner) quoteMatches(matches []match, query, shown string) string {
	texts := make([]recall.Source, len(matches))
	for i, m := range matches {
		texts[i] = recall.Source{Text: p.recallable(m.source), Weight: m.weight, Wanted: m.wanted}
	}
	allowance := p.recallAllowance()
	if len(matches) > 0 && !matches[0].wanted {
		allowance = min(allowance, tuning.largestSearch)
	}
	var quotes strings.Builder
	for i, words := range p.words().Passages(texts, query, shown, allowance, p.counter.Count) {
		if words != "" {
			quotes.WriteString(p.quoteWithSource(matches[i].source, words))
		}
	}
	if quotes.Len() == 0 {
		return "No hidden message matches."
	}
	return markup.Recalled.Wrap(quotes.String())
}

// page returns as much of a message, from offset on, as an answer has room for.
func (p planner) page(s source, offset int) string {
	whole, allowance := p.recallable(s), p.recallAllowance()
	offset = len(clip.Head(whole, max(0, offset)))
	page := clip.Head(whole[offset:], allowance*bytesPerToken)
	for tokens := p.counter.Count(page); tokens > allowance && len(page) > 8; tokens = p.counter.Count(page) {
		page = clip.Head(page, max(8, len(page)*allowance/(tokens+1)))
	}
	answer := markup.Recalled.Wrap(p.quoteWithSource(s, page))
	if end := offset + len(page); end < len(whole) {
		answer += fmt.Sprintf("\n%d bytes remain: ask again with offset %d.", len(whole)-end, end)
	}
	return answer
}

// shownText returns all that a layout shows, untagged.
func (p planner) shownText(y *layout) string {
	var shown strings.Builder
	for _, m := range p.render(y, false).items {
		for _, part := range m.Parts {
			shown.WriteString(part.Text)
			shown.WriteByte('\n')
		}
	}
	return shown.String()
}

// bytesPerToken bounds how much text is worth counting to fill some room.
const bytesPerToken = 16

// longestQuote is the most bytes quoted from one message.
const longestQuote = 800

func quoteLine(e *entry, words string) string {
	m := e.message()
	if m.answersCall() {
		m.Role = RoleTool // with the user's text beside it too, which is the safer mistake
	}
	return markup.QuoteMessage(int(m.ID), speakerOf(m), words)
}
