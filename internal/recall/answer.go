package recall

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/history"
	"github.com/winnow/winnow/internal/render"
	"github.com/winnow/winnow/internal/search"
	"github.com/winnow/winnow/internal/view/clip"
	"github.com/winnow/winnow/internal/view/markup"
)

// mostHits bounds the messages that one search reads.
const mostHits = 100

const (
	answerShare    = 0.3 // of the room: it holds most messages whole, and leaves the newest steps in view
	smallestAnswer = 32  // tokens: reading must get somewhere
)

const noMatch = "No hidden message matches."

// answerer makes one answer of the recall tool, of about allowance tokens at most.
type answerer struct {
	*render.Renderer
	trigger   int
	allowance int
	partners  map[*message.Part]placedPart
}

// Answer answers a call, from a view that is edited at trigger tokens. Retrieved is the
// Retriever's order for a search.
func Answer(p *render.Renderer, trigger int, call Call, retrieved []message.ID) string {
	if call.mistake != "" {
		return call.mistake
	}
	a := answerer{p, trigger, max(int(answerShare*float64(p.Budget.Counted-p.Size().Preamble)+1e-6), smallestAnswer), pairCalls(p.Entries)}
	if call.Searches() {
		return a.search(call.Query, history.Places(p.Entries, retrieved))
	}
	e, query := call.Message(p.Entries), call.Query
	if e == nil {
		return fmt.Sprintf("There is no message %q.", markup.Quote(clip.Text(call.name, 40, markup.Ellipsis)))
	}
	parts, size := a.sources(e), 0
	for _, s := range parts {
		size += p.Counter.Count(s.text)
	}
	// An offset counts the matching rows, if there are any, and else bytes.
	tables, others := a.takeTables(parts, query)
	switch {
	case query == "", call.offset == 0 && size <= a.allowance/2, call.offset > 0 && len(tables) == 0:
		return a.page(parts, call.offset)
	case call.offset > 0:
		others = nil // The first page had them.
	}
	return a.quoteMatches(tables, others, query, "", call.offset)
}

// search leaves out what is in view, unless the answer may bring on an edit that hides it.
func (a answerer) search(query string, retrieved []int) string {
	shown := ""
	if a.Size().Total+a.allowance <= a.trigger {
		shown = a.ShownText(&a.Layout)
	}
	found := a.matches(query, retrieved, shown == "")
	tables, others := a.takeTables(found, query)
	answer := a.quoteMatches(tables, others, query, shown, 0)
	if i := slices.IndexFunc(found, func(s source) bool { return HidesMedia(s.in) && markup.Quotes(answer, int(s.in.Msg.ID)) }); i >= 0 {
		answer += markup.AskForAttachment(int(found[i].in.Msg.ID))
	}
	return answer
}

// matches returns the texts that hold the query's words or were retrieved, and the results
// of such calls. It leaves out earlier answers, which only repeat. Of what is in view, it takes only
// calls and results, and only if the view is crowded.
func (a answerer) matches(query string, retrieved []int, crowded bool) (found []source) {
	hits, messages, seen := a.Words().Search(query), 0, map[*message.Part]bool{}
	// Of equals the oldest comes first, since a later one may only repeat it.
	slices.SortFunc(hits, func(g, h search.Hit) int { return cmp.Or(cmp.Compare(h.Own, g.Own), h.Document-g.Document) })
	for _, hit := range search.Merge(hits, retrieved) {
		if messages == mostHits {
			break
		}
		weight, standing := 0.0, 0.0
		if hit.Own > 0 {
			weight = hit.Own / hits[0].Own
		}
		if place := slices.Index(retrieved, hit.Document); place >= 0 {
			standing = search.Standing(place)
		}
		before := len(found)
		add := func(s source) {
			if !seen[s.Part] && !s.ofRecall && (s.in.Archived() || crowded && a.partners[s.Part].Part != nil) {
				s.about.Weight, s.about.Retrieved, seen[s.Part] = weight, standing, true
				found = append(found, s)
			}
		}
		for _, s := range a.sources(a.Entries[hit.Document]) {
			add(s)
			if result, answered := a.resultOf(s); answered {
				add(result)
			}
		}
		messages += min(1, len(found)-before)
	}
	return found
}

// quoteMatches gives the best passages and rows, in the order in which they were written.
func (a answerer) quoteMatches(tables []table, others []source, query, shown string, offset int) string {
	texts := make([]search.Source, len(others))
	for i, s := range others {
		texts[i], texts[i].Text = s.about, s.text
	}
	return a.fitted(a.allowance, func(room int) string {
		var quoted []source
		for i, words := range a.Words().Passages(texts, query, shown, room/min(2, 1+len(tables)), a.Counter.Count) {
			if s := others[i]; words != "" {
				s.text = words
				quoted, room = append(quoted, s), room-a.Counter.Count(words)
			}
		}
		rows, nextPages := a.quoteRows(tables, query, offset, max(smallestAnswer, room))
		if quoted = a.withResults(append(quoted, rows...)); quoted == nil {
			return noMatch
		}
		slices.SortStableFunc(quoted, func(s, t source) int { return s.in.Index - t.in.Index })
		var quotes strings.Builder
		for _, s := range quoted {
			quotes.WriteString(a.quote(s, s.text))
		}
		return markup.Recalled.Wrap(quotes.String()) + nextPages
	})
}

// withResults adds in brief each result that is missing, since a call on its own would
// read as if it had been carried out.
func (a answerer) withResults(quoted []source) []source {
	const briefBytes = 200
	for _, s := range quoted {
		if result, answered := a.resultOf(s); answered && !slices.ContainsFunc(quoted, func(q source) bool { return q.Part == result.Part }) {
			result.text = clip.Text(result.text, briefBytes, markup.Ellipsis)
			quoted = append(quoted, result)
		}
	}
	return quoted
}

// page returns as much of a message, from offset on, as an answer has room for.
func (a answerer) page(parts []source, offset int) string {
	length := 0
	for _, s := range parts {
		length += len(s.text)
	}
	return a.fitted(a.allowance*render.MostBytesPerToken, func(room int) string {
		var quotes strings.Builder
		end := 0
		for _, s := range parts {
			skipped := len(clip.Head(s.text, max(0, offset-end)))
			words := clip.Head(s.text[skipped:], room)
			if end, room = end+skipped+len(words), room-len(words); words != "" {
				quotes.WriteString(a.quote(s, words))
			}
			if skipped+len(words) < len(s.text) {
				return markup.Recalled.Wrap(quotes.String()) + fmt.Sprintf("\n%d bytes remain: ask again with offset %d.", length-end, end)
			}
		}
		for _, result := range a.withResults(parts)[len(parts):] {
			if room -= len(result.text); room >= 0 {
				quotes.WriteString(a.quote(result, result.text))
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
		tokens := a.Counter.Count(answer)
		if tokens <= most || room <= smallestAnswer {
			return answer
		}
		room = max(smallestAnswer, room*a.allowance/tokens)
	}
}
