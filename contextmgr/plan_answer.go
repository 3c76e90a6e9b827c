package contextmgr

import (
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/winnow/winnow/internal/view/clip"
	"github.com/winnow/winnow/internal/view/gist"
	"github.com/winnow/winnow/internal/view/markup"
	"github.com/winnow/winnow/internal/view/recall"
	records "github.com/winnow/winnow/internal/view/record"
)

// mostSources is how many messages one search quotes from.
const mostSources = 12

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
		return p.quoteMatches(p.matches(query), query, p.shownText(&p.layout))
	}
	number, _ := strconv.Atoi(strings.TrimPrefix(name, "msg:"))
	switch e := find(p.entries, ID(number)); {
	case e == nil:
		return fmt.Sprintf("There is no message %q.", markup.Quote(clip.Text(name, 40, markup.Ellipsis)))
	case query != "" && call.Offset == 0 && p.counter.Count(p.recallable(e)) > p.recallAllowance()/2:
		return p.quoteMatches([]match{{entry: e, weight: 1}}, query, "")
	default:
		return p.page(e, call.Offset)
	}
}

// match is a message that a search has found. With wanted, it is about a file that
// the query names.
type match struct {
	*entry
	weight float64
	wanted bool
}

// matches returns the latest texts of the files that the query names, and then the
// messages that hold its words. Earlier answers are left out, as they only repeat.
func (p planner) matches(query string) (found []match) {
	files, weight := records.NamedFiles(query), 1.0
	for i := len(p.entries) - 1; i >= 0 && len(files) > 0 && len(found) < 3*mostSources; i-- {
		e := p.entries[i]
		if _, about := p.about(e); e.archived() && slices.ContainsFunc(about, func(file string) bool {
			return slices.ContainsFunc(files, func(named string) bool { return records.SameFile(file, named) })
		}) {
			found, weight = append(found, match{e, weight, true}), weight*tuning.olderText
		}
	}
	hits, most := p.words().Search(query), len(found)+mostSources
	for _, hit := range hits {
		e := p.entries[hit.Document]
		if hit.Own > 0 && len(found) < most && e.archived() && !strings.HasPrefix(e.msg.Text(), markup.Recalled.Opening()) &&
			!slices.ContainsFunc(found, func(m match) bool { return m.entry == e }) {
			found = append(found, match{entry: e, weight: tuning.otherText * hit.Score / hits[0].Score})
		}
	}
	return found
}

func (p planner) quoteMatches(matches []match, query, shown string) string {
	sources := make([]recall.Source, len(matches))
	for i, m := range matches {
		sources[i] = recall.Source{Text: p.recallable(m.entry), Weight: m.weight, Wanted: m.wanted}
	}
	allowance := p.recallAllowance()
	if len(matches) > 0 && !matches[0].wanted {
		allowance = min(allowance, tuning.largestSearch)
	}
	var quotes strings.Builder
	for i, words := range p.words().Passages(sources, query, shown, allowance, p.counter.Count) {
		if words != "" {
			quotes.WriteString(p.quoteWithSource(matches[i].entry, words))
		}
	}
	if quotes.Len() == 0 {
		return "No hidden message matches."
	}
	return markup.Recalled.Wrap(quotes.String())
}

// page returns as much of a message, from offset on, as an answer has room for.
func (p planner) page(e *entry, offset int) string {
	whole, allowance := p.recallable(e), p.recallAllowance()
	offset = len(clip.Head(whole, max(0, offset)))
	page := clip.Head(whole[offset:], allowance*bytesPerToken)
	for tokens := p.counter.Count(page); tokens > allowance && len(page) > 8; tokens = p.counter.Count(page) {
		page = clip.Head(page, max(8, len(page)*allowance/(tokens+1)))
	}
	answer := markup.Recalled.Wrap(p.quoteWithSource(e, page))
	if end := offset + len(page); end < len(whole) {
		answer += fmt.Sprintf("\n%d bytes remain: ask again with offset %d.", len(whole)-end, end)
	}
	return answer
}

// about returns the calls that a message answers, and the files that its calls or
// those are about.
func (p planner) about(e *entry) (answered, files []string) {
	const farthestCall = 64
	for i := e.index; i >= max(0, e.index-farthestCall) && answered == nil && (i == e.index || e.msg.answersCall()); i-- {
		for _, call := range p.entries[i].msg.Parts {
			answers := func(r Part) bool { return r.Kind == PartToolResult && r.CallID == call.CallID }
			if call.Kind != PartToolCall || i != e.index && !slices.ContainsFunc(e.msg.Parts, answers) {
				continue
			}
			name, own := p.recordOptions().About(call.Name, call.Text)
			if files = append(files, own...); i != e.index {
				answered = append(answered, name)
			}
		}
	}
	return answered, files
}

// quoteWithSource also says which call the words answered, and if they are out of date.
func (p planner) quoteWithSource(e *entry, words string) string {
	answered, files := p.about(e)
	if len(answered)+len(files) == 0 {
		return quoteLine(e, words)
	}
	source := speakerOf(e.msg)
	if len(answered) > 0 {
		source = string(RoleTool) + " " + p.withhold(strings.Join(answered[:min(len(answered), 3)], ", "))
	}
	for _, file := range files {
		if last := p.facts().LastChange(file); last > int(e.msg.ID) {
			source += markup.ChangedSince(path.Base(file), last)
		}
	}
	return markup.QuoteMessage(int(e.msg.ID), source, words)
}

// recallable returns what was said in a message, with JSON's escapes undone where they
// hide lines, less what the caller redacts.
func (p planner) recallable(e *entry) string {
	m := e.msg.clone()
	for i, part := range m.Parts {
		if part.Kind == PartToolCall {
			m.Parts[i].Text = gist.Arguments(part.Text)
		} else if part.Kind == PartToolResult && !gist.Failed(part.Text) {
			m.Parts[i].Text = gist.Unwrap(part.Text)
		}
	}
	if p.cfg.Redact == nil {
		return searchable(m)
	}
	return p.cfg.Redact(searchable(m))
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
	m := e.msg
	if m.answersCall() {
		m.Role = RoleTool // with the user's text beside it too, which is the safer mistake
	}
	return markup.QuoteMessage(int(m.ID), speakerOf(m), words)
}
