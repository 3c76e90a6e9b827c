package plan

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/content"
	"github.com/winnow/winnow/internal/history"
	"github.com/winnow/winnow/internal/render"
	"github.com/winnow/winnow/internal/search"
	"github.com/winnow/winnow/internal/view/markup"
)

// longestQuote is the most bytes quoted from one message.
const longestQuote = 800

// Quotes are never cached, so a remark gets few, and only if a hidden message covers
// enough of it. Late hits are seldom right. An agent needs the room for its files, and has
// the record, so it gets one whole quote, and only for a question.
const (
	remarkShare, remarkCoverage = 0.15, 0.5
	agentQuotes, mostQuotes     = 300, 2500
)

// wantedRecall is what a new request would have quoted, were it all hidden.
type wantedRecall struct {
	request message.ID
	hits    []recallHit

	// tokens is the size of all the hits, and hiddenTokens of those hidden now.
	tokens, hiddenTokens int
}

type recallHit struct {
	id     message.ID
	line   string
	tokens int
}

// Retrieved is the Retriever's order of messages for a request.
type Retrieved struct {
	Request message.ID
	Order   []message.ID
}

// QuotedRequest returns the request that a Fit may add quotes to, or nil, and whether
// that Fit is due to hide more.
func (p Planner) QuotedRequest() (request *history.Entry, editDue bool) {
	v := p.Size()
	l := p.Limits(v.Preamble)
	return p.requestToQuoteIn(l, v.Total), v.Total > l.Trigger || p.IsOver(v) || p.HasApproved()
}

func (p Planner) requestToQuoteIn(l limits, size int) *history.Entry {
	if !p.Cfg.AutoRecall || p.Status.Plain || p.Untouched() || !p.HasUnsent() || len(p.Entries) == 0 || len(p.Edits) == 0 && size <= l.Trigger && !p.HasApproved() {
		return nil
	}
	request := p.Entries[len(p.Entries)-1]
	if !request.Spoken() || request.Msg.AnswersCall() || request.Pinned || request.Recalled() != "" {
		return nil
	}
	return request
}

// wantedRecall gives a message that is all question much of the room, and one
// that asks nothing a little.
func (p Planner) wantedRecall(l limits, size int) wantedRecall {
	request := p.requestToQuoteIn(l, size)
	if request == nil {
		return wantedRecall{}
	}
	query := request.Message().Text()
	asking := float64(len(search.Questions(query))) / float64(max(1, len(query)))
	hits, coverage := p.Words().Related(query)
	if coverage < remarkCoverage*(1-asking) {
		hits = nil
	}
	if p.Retrieved.Request == request.Msg.ID {
		hits = search.Merge(hits, history.Places(p.Entries, p.Retrieved.Order))
	}
	if len(hits) == 0 {
		return wantedRecall{}
	}
	wanted := l.share(remarkShare + (tuning.question-remarkShare)*asking)
	most := mostQuotes
	if p.usesTools() {
		most = portion(agentQuotes, math.Ceil(asking))
	}
	// Quotes must not cost the view the exchange that the request follows.
	for _, e := range p.Entries[max(0, request.Index-2):] {
		l.held += e.Size
	}
	most = min(most, l.workspace()-portion(l.room(), tuning.briefRoom))
	allowance := min(wanted, most) - p.Counter.Count(markup.Recalled.Wrap(""))
	w := wantedRecall{request: request.Msg.ID}
	for _, hit := range hits {
		e := p.Entries[hit.Document]
		if e == request || untouchable(e) {
			continue
		}
		// A credential is known by its label, which must not be cut off first.
		around := search.Excerpt(content.Searchable(e.Message()), query, 8*longestQuote)
		line := render.QuoteLine(e, search.Excerpt(p.Withhold(around), query, longestQuote))
		tokens := p.Counter.Count(line)
		if w.tokens+tokens > allowance {
			break
		}
		w.hits, w.tokens = append(w.hits, recallHit{e.Msg.ID, line, tokens}), w.tokens+tokens
		if e.Archived() {
			w.hiddenTokens += tokens
		}
	}
	return w
}

// missingFrom returns the hits that a draft does not show.
func (w wantedRecall) missingFrom(d *draft) []recallHit {
	return slices.DeleteFunc(slices.Clone(w.hits), func(hit recallHit) bool {
		if e := history.Find(d.Visible, hit.id); e != nil && len(e.Cuts()) == 0 {
			return true
		}
		return slices.ContainsFunc(d.Visible, func(e *history.Entry) bool { return strings.Contains(e.Recalled(), hit.line) })
	})
}

func (w wantedRecall) tokensIn(d *draft) int {
	n := 0
	for _, hit := range w.missingFrom(d) {
		n += hit.tokens
	}
	return min(n, max(0, d.hard-d.size-d.recordAllowance(d.hiddenTokens())/2))
}

// attach quotes in the request as many of the best hits as fit.
func (d *draft) attach(w wantedRecall) {
	hits := w.missingFrom(d)
	spare := d.hard - d.size
	for i, hit := range hits {
		spare -= hit.tokens
		if spare < 0 {
			hits = hits[:i]
			break
		}
	}
	for ; len(hits) > 0; hits = hits[:len(hits)-1] {
		lines := make([]string, len(hits))
		for i, hit := range slices.SortedFunc(slices.Values(hits), func(a, b recallHit) int { return int(a.id - b.id) }) {
			lines[i] = hit.line
		}
		trial := d.clone()
		trial.add(&history.Edit{
			Kind: history.EditRecall, Messages: []message.ID{w.request}, Reason: fmt.Sprintf("hidden messages that match the request: %d", len(hits)),
			Text: history.Text(markup.Recalled.Wrap(strings.Join(lines, ""))),
		})
		if trial.fits() {
			*d = *trial
			return
		}
	}
}
