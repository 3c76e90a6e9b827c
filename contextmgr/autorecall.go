package contextmgr

import (
	"fmt"
	"slices"
	"strings"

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

// Quotes are never cached and hasten the next edit. So a message that is all
// question gets much of the room, and one that asks nothing gets a little, and
// only if some hidden message covers enough of what it says.
const (
	questionShare, statementShare = 0.55, 0.15
	statementCoverage             = 0.5

	// largestRecall is in tokens.
	largestRecall = 2500
)

func (c *Conversation) wantedRecall(l limits, size int) wantedRecall {
	if !c.cfg.AutoRecall || c.status.Plain || !c.fresh() || len(c.entries) == 0 || len(c.edits) == 0 && size <= l.trigger {
		return wantedRecall{}
	}
	request := c.entries[len(c.entries)-1]
	if !request.spoken() || request.msg.answersCall() || request.msg.Pinned || request.recalled() != "" {
		return wantedRecall{}
	}
	query := request.msg.Text()
	asking := float64(len(recall.Questions(query))) / float64(max(1, len(query)))
	hits, coverage := c.words().Related(query)
	if coverage < statementCoverage*(1-asking) {
		return wantedRecall{}
	}
	share := statementShare + (questionShare-statementShare)*asking
	allowance := min(l.share(share), largestRecall) - c.counter.Count(recallOpen+recallClose)
	w := wantedRecall{request: request.msg.ID}
	for _, hit := range hits {
		e := c.entries[hit.Document]
		if e == request || e.untouchable() {
			continue
		}
		line := quoteEntry(e, query)
		tokens := c.counter.Count(line)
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
	return min(n, max(0, d.hard-d.size-d.ledgerAllowance()/2))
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
			Kind: EditRecall, Messages: []ID{w.request}, Reason: fmt.Sprintf("%d hidden messages match the request", len(hits)),
			Text: text(recallOpen + strings.Join(lines, "") + recallClose),
		})
		if trial.fits() {
			*d = *trial
			return
		}
	}
}
