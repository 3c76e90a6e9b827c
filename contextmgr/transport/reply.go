package transport

import (
	"fmt"
	"time"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/align"
	"github.com/winnow/winnow/internal/engine"
	"github.com/winnow/winnow/internal/history"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/prune"
)

// nextRound is what follows a reply.
type nextRound int

const (
	done        nextRound = iota
	askAgain              // the reply had nothing for the client
	afterRecall           // it had no call but of the recall tool
)

// recorder saves the replies to a fitter's attempts, and what they show of the provider.
type recorder struct {
	*fitter
	meter *meter
}

// outcome is what saving one reply led to.
type outcome struct {
	step       []contextmgr.Message // a recall and its results
	events     []contextmgr.Event
	onlyMarkup bool
}

// record saves a reply. Answered says that the client has had some of it.
func (r *recorder) record(body string, answered bool) (nextRound, error) {
	defer r.meter.addTime(time.Now())
	reply, err := r.meter.note(body)
	if !r.sent.managed || r.request.Resumes || provider.StoppedByWindow(r.route.Provider, body) {
		return done, nil
	}
	recalls, others := r.sent.callsIn(reply.Message)
	if err == nil && r.recalls.exhausted() && !reply.Cut && !reply.Refused && !others && !hasPart(isWords, reply.Message) {
		return done, badGateway("The model used up its recalls, and gave no answer when Winnow asked for one.")
	}
	if len(recalls) > 0 && (reply.Cut || reply.Refused || r.recalls.exhausted()) {
		recalls = nil
		reply, err = provider.ParseReply(r.route.Provider, r.cleaner(r.sent).WithoutOwnCalls(body))
	}
	if err != nil {
		r.router.report(contextmgr.Event{Kind: EventPassedThrough, Detail: "the reply cannot be read", Err: err})
		return done, nil //nolint:nilerr // The client may still be able to read it.
	}
	for i, p := range reply.Message.Parts {
		// The client's copy loses its markup even if it is signed or cites sources. After a
		// recall, that copy does not take this one's place.
		reply.Message.Parts[i].Sealed = p.Sealed && (p.Kind != contextmgr.PartText || len(recalls)+r.recalls.rounds > 0)
	}
	var out outcome
	var next nextRound
	if err := r.router.update(false, func(conv *engine.Conversation) (err error) {
		switch out, err = r.save(conv, reply, recalls, others); {
		case err != nil:
		case len(recalls) > 0 && !others:
			next = afterRecall
		case out.onlyMarkup && r.retries.mayAskAgain(r.sent, answered):
			next = askAgain
		default:
			next = done
			r.meter.charge(conv, true) // It is stored with the reply, in one write.
		}
		return err
	}); err != nil {
		r.meter.saving = nil
		return done, fmt.Errorf("transport: saving the reply: %w", err)
	}
	r.retries.reportFallback(r.sent)
	for _, event := range out.events {
		r.router.report(event)
	}
	switch next {
	case afterRecall:
		r.recalls.steps, r.recalls.latest = append(r.recalls.steps, out.step...), body
		r.recalls.rounds++
	case askAgain:
		r.retries.askAgain()
	}
	return next, nil
}

// save may run more than once, if another replica writes first.
func (r *recorder) save(conv *engine.Conversation, reply provider.Reply, recalls []contextmgr.Part, others bool) (out outcome, err error) {
	overtaken := func(d align.Departure) bool {
		return d.Shared < len(r.request.Messages) || d.Beyond > 0 && !d.OnlyReply
	}
	match, err := r.router.match(conv)
	// Another request may have passed meanwhile, or the Store have failed. A recall
	// answers from its own history, and Erase must find it, so it is fitted again first.
	refit := err == nil && (len(recalls) > 0 || r.router.failedOpen()) && overtaken(match)
	if refit {
		if _, err = r.fit(conv, r.history(r.config().Tokenizer)); err == nil {
			match, err = r.router.match(conv)
		}
	}
	if err != nil {
		return out, err
	}
	r.keepFallback(conv, reply.InputTokens)
	counted := reply.InputTokens
	// A new count could edit the request that is about to be sent again.
	if mayContinue := reply.Cut && r.request.Resumable; mayContinue || r.request.HiddenSize || refit || !r.sent.counted() {
		counted = 0
	}
	if window := r.limits.noticeCut(conv, r.sent.view, counted); window > 0 {
		counted, out.events = 0, []contextmgr.Event{{Kind: EventOverflow, Tokens: window, Detail: "the server cut the prompt"}}
	}
	r.limits.keepGuess(conv, r.sent.view.Tokens, counted)
	conv.Calibrate(r.sent.view.Stamp, counted)
	if r.sent.plain || reply.Message.Empty() {
		return out, nil
	}
	if len(recalls) > 0 {
		results, events := r.recalls.answer(conv, recalls, r.sent.counter)
		events = append(events, r.tools.load(conv, recalls, results)...)
		out.step, out.events = []contextmgr.Message{reply.Message, results}, append(out.events, events...)
	}
	// If the client keeps a reply that was overtaken, it will come back with the history.
	if len(recalls) > 0 && !others || overtaken(match) {
		return out, nil
	}
	if match.Beyond > 0 {
		if err := conv.Rewind(match.Last); err != nil {
			return out, err
		}
	}
	if len(recalls) > 0 {
		return out, conv.AddRecallStep(out.step[0], out.step[1], hiddenTools(r.sent.ownTool, out.step))
	}
	shown, err := conv.AddReply(reply.Message)
	out.onlyMarkup = shown.Empty()
	return out, err
}

// keepFallback remembers what the provider has just accepted, and its count of that.
func (r *recorder) keepFallback(conv *engine.Conversation, inputTokens int) {
	conv.UpdateTransport(func(t *history.Transport) {
		if r.sent.own && inputTokens > 0 && !r.request.HiddenSize {
			t.Undercount = max(0, inputTokens-r.sent.view.Tokens)
		}
		if r.sent.untouched && inputTokens > 0 && r.providerShortens() {
			t.Cleared = max(0, r.sent.view.Counted-inputTokens)
		}
		if r.retries.fallback > noFallback {
			t.Fallbacks.Set(r.request.Model, history.Fallback{Level: int(r.sent.fallback), LastEdit: r.sent.view.LastEdit})
		}
	})
}

// isWords reports whether the client would get any words of a part.
func isWords(p contextmgr.Part) bool {
	return p.Kind == contextmgr.PartText && !provider.Blank(new(prune.Suggested).Strip(p.Text))
}
