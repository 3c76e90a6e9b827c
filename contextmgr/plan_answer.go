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

const noMatch = "No hidden message matches."

// answerer makes one answer of the recall tool, of about allowance tokens at most.
type answerer struct {
	planner
	allowance int
	partners  map[*Part]placedPart
}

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
	a := answerer{p, p.recallAllowance(), pairCalls(p.entries)}
	if name == "" && query == "" {
		return "Give a query or an id."
	} else if name == "" {
		return a.search(query)
	}
	number, _ := strconv.Atoi(strings.TrimPrefix(name, "msg:"))
	e := find(p.entries, ID(number))
	if e == nil {
		return fmt.Sprintf("There is no message %q.", markup.Quote(clip.Text(name, 40, markup.Ellipsis)))
	}
	parts, size := a.sources(e), 0
	var within []match
	files := namedFiles(query)
	for _, s := range parts {
		within = append(within, match{source: s, weight: 1, wanted: s.isAbout(files...)})
		size += p.counter.Count(s.text)
	}
	if query == "" || call.Offset != 0 || size <= a.allowance/2 {
		return a.page(parts, call.Offset)
	}
	return a.quoteMatches(within, query, "")
}

// namedFiles also takes any other word with a dot for a file, as no list has every extension.
func namedFiles(query string) []string {
	named := source{files: records.NamedFiles(query)}
	for word := range strings.FieldsSeq(query) {
		if word = strings.TrimRight(strings.Trim(word, "\"'`,:;?()"), "."); strings.Contains(word, ".") && !named.isAbout(word) {
			named.files = append(named.files, word)
		}
	}
	return named.files
}

// match is a source that a search has found. With wanted, it is about a file that
// the query names.
type match struct {
	source
	weight float64
	wanted bool
}

// search leaves out what is in view, unless the answer may bring on an edit that hides it.
func (a answerer) search(query string) string {
	shown := ""
	if size := a.size(); size.total+a.allowance <= a.limits(size.preamble).trigger {
		shown = a.shownText(&a.layout)
	}
	return a.quoteMatches(a.matches(query), query, shown)
}

// matches returns the texts of the files that the query names, and then the hidden
// messages that hold its words. Earlier answers are left out, as they only repeat.
func (a answerer) matches(query string) (found []match) {
	files, weight := namedFiles(query), 1.0
	if len(files) > 0 {
		for _, s := range a.fileTexts(files) {
			found, weight = append(found, match{s, weight, true}), weight*tuning.olderText
		}
	}
	hits, messages := a.words().Search(query), 0
	for _, hit := range hits {
		e := a.entries[hit.Document]
		if hit.Own == 0 || messages == mostSources || !e.archived() {
			continue
		}
		before := len(found)
		for _, s := range a.sources(e) {
			if !s.ofRecall && !s.isAbout(files...) {
				found = append(found, match{source: s, weight: tuning.otherText * hit.Score / hits[0].Score})
			}
		}
		messages += min(1, len(found)-before)
	}
	return found
}

func (a answerer) quoteMatches(matches []match, query, shown string) string {
	texts := make([]recall.Source, len(matches))
	for i, m := range matches {
		texts[i] = recall.Source{Text: a.recallable(m.text), Weight: m.weight, Wanted: m.wanted}
	}
	if len(matches) > 0 && !matches[0].wanted {
		a.allowance = min(a.allowance, tuning.largestSearch)
	}
	return a.fitted(a.allowance, func(room int) string {
		var quotes strings.Builder
		for i, words := range a.words().Passages(texts, query, shown, room, a.counter.Count) {
			if words != "" {
				quotes.WriteString(a.quote(matches[i].source, words))
			}
		}
		if quotes.Len() == 0 {
			return noMatch
		}
		return markup.Recalled.Wrap(quotes.String())
	})
}

// page returns as much of a message, from offset on, as an answer has room for.
func (a answerer) page(parts []source, offset int) string {
	length := 0
	for i, s := range parts {
		parts[i].text = a.recallable(s.text)
		length += len(parts[i].text)
	}
	return a.fitted(a.allowance*bytesPerToken, func(room int) string {
		var quotes strings.Builder
		end := 0
		for _, s := range parts {
			skipped := len(clip.Head(s.text, max(0, max(0, offset)-end)))
			words := clip.Head(s.text[skipped:], room)
			if end, room = end+skipped+len(words), room-len(words); words != "" {
				quotes.WriteString(a.quote(s, words))
			}
			if skipped+len(words) < len(s.text) {
				return markup.Recalled.Wrap(quotes.String()) + fmt.Sprintf("\n%d bytes remain: ask again with offset %d.", length-end, end)
			}
		}
		return markup.Recalled.Wrap(quotes.String())
	})
}

// fitted gives an answer less and less room until it is small enough with its labels
// and escapes, or has so little that reading would get nowhere.
func (a answerer) fitted(room int, write func(room int) string) string {
	most := a.allowance + a.allowance/10
	for {
		answer := write(room)
		tokens := a.counter.Count(answer)
		if tokens <= most || room <= tuning.smallestAnswer {
			return answer
		}
		room = max(tuning.smallestAnswer, room*a.allowance/tokens)
	}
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
	return markup.QuoteMessage(int(e.msg.ID), quotedSpeaker(e), words)
}

func quotedSpeaker(e *entry) string {
	m := e.message()
	if m.answersCall() {
		m.Role = RoleTool // with the user's text beside it too, which is the safer mistake
	}
	return speakerOf(m)
}
