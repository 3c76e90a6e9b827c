package plan

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/config"
	"github.com/winnow/winnow/internal/history"
	"github.com/winnow/winnow/internal/view/clip"
	"github.com/winnow/winnow/internal/view/markup"
)

// Strategies only propose. What they propose is screened here.

// CheckSummary turns what a Compressor proposed into a summary that can be used.
func (p Planner) CheckSummary(request SummaryRequest, summary config.Summary) (*history.ReadySummary, error) {
	steps := request.steps
	if summary.Steps < 0 || summary.Steps > len(steps) {
		return nil, fmt.Errorf("the summary claims %d of %d steps", summary.Steps, len(steps))
	}
	if summary.Steps > 0 {
		steps = steps[:summary.Steps]
	}
	words := strings.TrimPrefix(strings.TrimSpace(summary.Text), markup.SummaryHeading)
	ready := &history.ReadySummary{Text: markup.Quote(p.Withhold(strings.TrimSpace(words))), Base: request.base, SkipsClosing: request.SkipsClosing}
	if ready.Text == "" {
		return nil, errors.New("the summary is blank")
	}
	source := p.Counter.Count(request.Span.Earlier)
	ready.Messages = slices.Concat(steps...)
	for _, id := range ready.Messages {
		if e := history.Find(p.Entries, id); e != nil {
			source += e.Size
		} else {
			return nil, nil
		}
	}
	switch tokens := p.Counter.Count(ready.Text); {
	case tokens >= source:
		return nil, fmt.Errorf("the summary has %d tokens and its source only %d", tokens, source)
	case tokens > p.Budget.Counted/2:
		return nil, fmt.Errorf("the summary has %d tokens, over half of the budget", tokens)
	}
	return ready, nil
}

// RetryAt returns the message before which no summary is asked for, after so
// many have failed in a row.
func (p Planner) RetryAt(failures int) message.ID {
	const messages, doublings = 4, 5 // a failing model is not called on every turn, but still now and then
	return p.Status.LastID + message.ID(messages<<max(0, min(failures, doublings)))
}

// ScreenSuggestions returns those of a reply that may be approved, and an account
// of them all. The model had seen the messages up to seen.
func (p Planner) ScreenSuggestions(suggestions []config.Suggestion, seen message.ID) (passed []config.Suggestion, events []config.Event) {
	const longestReason = 400
	named := map[message.ID]bool{}
	for _, s := range suggestions {
		if named[s.Message] {
			continue
		}
		named[s.Message] = true
		s.Reason, s.Tokens = strings.Clone(QuoteUpTo(s.Reason, longestReason)), 0
		e := p.Lookup(s.Message)
		if e != nil {
			s.Tokens = p.Scale.Size(p.Counter.Entry(e))
		}
		cause := WhyNotPrune(e)
		switch {
		case !(s.Confidence >= 0 && s.Confidence <= 1):
			cause, s.Confidence = "the confidence is not between 0 and 1", 0
		case cause != "":
		case s.Message > seen:
			cause = "the model had not seen it"
		case s.Confidence < p.Settings.ThresholdOf(e.Message()):
			cause = fmt.Sprintf("confidence %v is below the threshold of %v", s.Confidence, p.Settings.ThresholdOf(e.Message()))
		}
		events = append(events, config.Event{Kind: config.EventPruneSuggestion, Messages: []message.ID{s.Message}, Tokens: s.Tokens, Confidence: s.Confidence, Detail: s.Reason})
		if cause != "" {
			events = append(events, Rejection(s.Message, s.Confidence, cause))
		} else {
			passed = append(passed, s)
		}
	}
	return passed, events
}

func QuoteUpTo(words string, bytes int) string {
	return markup.Quote(clip.Text(words, bytes, markup.Ellipsis))
}

func Rejection(id message.ID, confidence float64, cause string) config.Event {
	return config.Event{Kind: config.EventPruneRejected, Messages: []message.ID{id}, Confidence: confidence, Detail: cause}
}
