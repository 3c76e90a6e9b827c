package contextmgr

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/winnow/winnow/internal/view/clip"
	"github.com/winnow/winnow/internal/view/markup"
)

// Strategies only propose. What they propose is screened here.

// checkSummary turns what a Compressor proposed into a summary that can be used.
func (p planner) checkSummary(request summaryRequest, summary Summary) (*readySummary, error) {
	steps := request.steps
	if summary.Steps < 0 || summary.Steps > len(steps) {
		return nil, fmt.Errorf("the summary claims %d of %d steps", summary.Steps, len(steps))
	}
	if summary.Steps > 0 {
		steps = steps[:summary.Steps]
	}
	words := strings.TrimPrefix(strings.TrimSpace(summary.Text), markup.SummaryHeading)
	ready := &readySummary{Text: markup.Quote(p.withhold(strings.TrimSpace(words))), Base: request.base}
	if ready.Text == "" {
		return nil, errors.New("the summary is blank")
	}
	source := p.counter.Count(request.span.Earlier)
	ready.Messages = slices.Concat(steps...)
	for _, id := range ready.Messages {
		if e := find(p.entries, id); e != nil {
			source += e.size
		} else {
			return nil, nil
		}
	}
	switch tokens := p.counter.Count(ready.Text); {
	case tokens >= source:
		return nil, fmt.Errorf("the summary has %d tokens and its source only %d", tokens, source)
	case tokens > portion(p.budget.counted, tuning.summaryBudget):
		return nil, fmt.Errorf("the summary has %d tokens, over half of the budget", tokens)
	}
	return ready, nil
}

// retryAt returns the message before which no summary is asked for, after so
// many have failed in a row.
func (p planner) retryAt(failures int) ID {
	return p.status.LastID + ID(tuning.retryAfterMessages<<max(0, min(failures, tuning.retryDoublings)))
}

// screenSuggestions returns those of a reply that may be approved, and an account
// of them all. The model had seen the messages up to seen.
func (p planner) screenSuggestions(suggestions []Suggestion, seen ID) (passed []Suggestion, events []Event) {
	named := map[ID]bool{}
	for _, s := range suggestions {
		if named[s.Message] {
			continue
		}
		named[s.Message] = true
		s.Reason, s.Tokens = strings.Clone(quoteUpTo(s.Reason, tuning.reasonBytes)), 0
		e := p.lookup(s.Message)
		if e != nil {
			s.Tokens = p.scale.size(p.counter.entry(e))
		}
		cause := whyNotPrune(e)
		switch {
		case !(s.Confidence >= 0 && s.Confidence <= 1):
			cause, s.Confidence = "the confidence is not between 0 and 1", 0
		case cause != "":
		case s.Message > seen:
			cause = "the model had not seen it"
		case s.Confidence < p.settings.Thresholds.of(e.message()):
			cause = fmt.Sprintf("confidence %v is below the threshold of %v", s.Confidence, p.settings.Thresholds.of(e.message()))
		}
		events = append(events, Event{Kind: EventPruneSuggestion, Messages: []ID{s.Message}, Tokens: s.Tokens, Confidence: s.Confidence, Detail: s.Reason})
		if cause != "" {
			events = append(events, rejection(s.Message, s.Confidence, cause))
		} else {
			passed = append(passed, s)
		}
	}
	return passed, events
}

func quoteUpTo(words string, bytes int) string {
	return markup.Quote(clip.Text(words, bytes, markup.Ellipsis))
}

func rejection(id ID, confidence float64, cause string) Event {
	return Event{Kind: EventPruneRejected, Messages: []ID{id}, Confidence: confidence, Detail: cause}
}
