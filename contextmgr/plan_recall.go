package contextmgr

import (
	"fmt"
	"slices"
	"strings"

	"github.com/winnow/winnow/internal/view/markup"
	"github.com/winnow/winnow/internal/view/recall"
)

// wantedRecall is what a new request would have quoted, were it all hidden.
type wantedRecall struct {
	request ID
	hits    []recallHit

	// tokens is the size of all the hits, and hiddenTokens of those hidden now.
	tokens, hiddenTokens int
}

type recallHit struct {
	id     ID
	line   string
	tokens int
}

// wantedRecall gives a message that is all question much of the room, and one
// that asks nothing a little.
func (p planner) wantedRecall(l limits, size int) wantedRecall {
	if !p.cfg.AutoRecall || p.status.Plain || p.untouched() || !p.hasUnsent() || len(p.entries) == 0 || len(p.edits) == 0 && size <= l.trigger && !p.hasApproved() {
		return wantedRecall{}
	}
	request := p.entries[len(p.entries)-1]
	if !request.spoken() || request.msg.answersCall() || request.pinned || request.recalled() != "" {
		return wantedRecall{}
	}
	query := request.message().Text()
	asking := float64(len(recall.Questions(query))) / float64(max(1, len(query)))
	hits, coverage := p.words().Related(query)
	if coverage < tuning.statementCoverage*(1-asking) {
		return wantedRecall{}
	}
	wanted := l.share(tuning.statement + (tuning.question-tuning.statement)*asking)
	most := tuning.largestRecall
	if p.usesTools() {
		most = max(l.share(tuning.agentQuotes), tuning.leastAgentQuotes)
	}
	// Quotes must not cost the view the exchange that the request follows.
	for _, e := range p.entries[max(0, request.index-2):] {
		l.held += e.size
	}
	most = min(most, l.workspace()-portion(l.room(), tuning.briefRoom))
	allowance := min(wanted, most) - p.counter.Count(markup.Recalled.Wrap(""))
	w := wantedRecall{request: request.msg.ID}
	for _, hit := range hits {
		e := p.entries[hit.Document]
		if e == request || e.untouchable() {
			continue
		}
		// A credential is known by its label, which must not be cut off first.
		around := recall.Excerpt(searchable(e.message()), query, 8*longestQuote)
		line := quoteLine(e, recall.Excerpt(p.withhold(around), query, longestQuote))
		tokens := p.counter.Count(line)
		if w.tokens+tokens > allowance {
			break
		}
		w.hits, w.tokens = append(w.hits, recallHit{e.msg.ID, line, tokens}), w.tokens+tokens
		if e.archived() {
			w.hiddenTokens += tokens
		}
	}
	return w
}

// missingFrom returns the hits that a draft does not show.
func (w wantedRecall) missingFrom(d *draft) []recallHit {
	return slices.DeleteFunc(slices.Clone(w.hits), func(hit recallHit) bool {
		if e := find(d.visible, hit.id); e != nil && len(e.cuts()) == 0 {
			return true
		}
		return slices.ContainsFunc(d.visible, func(e *entry) bool { return strings.Contains(e.recalled(), hit.line) })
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
		trial.add(&edit{
			Kind: EditRecall, Messages: []ID{w.request}, Reason: fmt.Sprintf("hidden messages that match the request: %d", len(hits)),
			Text: text(markup.Recalled.Wrap(strings.Join(lines, ""))),
		})
		if trial.fits() {
			*d = *trial
			return
		}
	}
}

// recallAllowance is the room for an answer of the recall tool.
func (p planner) recallAllowance() int {
	room := p.limits(p.size().preamble).room()
	return max(portion(room, tuning.answerRoom), tuning.smallestAnswer)
}
