package transport

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/align"
	"github.com/winnow/winnow/internal/engine"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/prune"
)

// record saves a reply and its usage. It reports whether to ask again, because
// the reply held only suggestions, or no call but of the recall tool.
func (c *call) record(body string, answered bool) (again bool, err error) {
	defer c.meter.addTime(time.Now())
	c.charge(body)
	if !c.sent.managed || c.request.Resumes || provider.StoppedByWindow(c.route.Provider, body) {
		return false, nil
	}
	reply, err := provider.ParseReply(c.route.Provider, body)
	recalls, mixed := c.recallsIn(reply.Message)
	if err == nil && c.recall.exhausted() && !reply.Cut && !reply.Refused && !mixed && !hasText(reply.Message) {
		return false, &provider.Refusal{Status: http.StatusBadGateway, Message: "The model used up its recalls, and gave no answer when Winnow asked for one."}
	}
	if len(recalls) > 0 && (reply.Cut || reply.Refused || c.offer().Name == "") {
		recalls = nil
		reply, err = provider.ParseReply(c.route.Provider, c.cleaner().WithoutOwnCalls(body))
	}
	if err != nil {
		c.report(contextmgr.Event{Kind: EventPassedThrough, Detail: "the reply cannot be read", Err: err})
		return false, nil //nolint:nilerr // The client may still be able to read it.
	}
	for i, p := range reply.Message.Parts {
		// The client's copy loses its markup even if it is signed or cites sources. After a
		// recall, that copy does not take this one's place.
		reply.Message.Parts[i].Sealed = p.Sealed && (p.Kind != contextmgr.PartText || len(recalls)+c.recall.rounds > 0)
	}
	var step []contextmgr.Message
	var recalled []contextmgr.Event
	onlyMarkup, cutTo := false, 0
	err = c.update(false, func(conv *engine.Conversation) error {
		match, err := c.locator.match(c.ctx, conv)
		if err != nil {
			return err
		}
		// Another request may have passed meanwhile, or the Store have failed. A recall
		// answers from its own history, and Erase must find it, so it is fitted again first.
		standsIn := (len(recalls) > 0 || c.failedOpen()) && (match.Shared < len(c.request.Messages) || match.Beyond > 0 && !match.OnlyReply)
		if standsIn {
			if _, err := c.fit(conv, c.history(c.transport.conversationConfig(c.locator.at.key).Tokenizer)); err != nil {
				return err
			}
			if match, err = c.locator.match(c.ctx, conv); err != nil {
				return err
			}
		}
		c.keepReserve(conv, reply.InputTokens)
		counted := reply.InputTokens
		// A new count could edit the request that is about to be sent again.
		if mayContinue := reply.Cut && c.request.Resumable; mayContinue || c.request.HiddenSize || standsIn || !c.sent.counted() {
			counted = 0
		}
		if cutTo = c.noticeCut(conv, counted); cutTo > 0 {
			counted = 0
		}
		c.keepGuess(conv, counted)
		conv.Calibrate(c.sent.view.Stamp, counted)
		if c.sent.plain || reply.Message.Empty() {
			return nil
		}
		if len(recalls) > 0 {
			if step, recalled = c.answer(conv, reply.Message, recalls); !mixed {
				return nil
			}
		}
		if ready, err := c.makeWayForReply(conv, match); !ready {
			return err
		}
		if mixed && len(recalls) > 0 {
			return conv.AddRecallStep(step[0], step[1], c.sent.ownTool)
		}
		shown, err := conv.AddReply(reply.Message)
		onlyMarkup = err == nil && shown.Empty()
		return err
	})
	if err != nil {
		return false, fmt.Errorf("transport: saving the reply: %w", err)
	}
	c.reportAccepted()
	if cutTo > 0 {
		c.report(contextmgr.Event{Kind: EventOverflow, Tokens: cutTo, Detail: "the server cut the prompt"})
	}
	for _, event := range recalled {
		c.report(event)
	}
	if len(recalls) > 0 && !mixed {
		c.recall.steps = append(c.recall.steps, step...)
		c.recall.rounds++
		return true, nil
	}
	if !onlyMarkup || c.sent.untouched || answered || c.askedAgain {
		return false, nil
	}
	c.askedAgain = true
	return c.retry("the reply held only prune suggestions"), nil
}

// hasText reports whether the client would get any words of a reply.
func hasText(reply contextmgr.Message) bool {
	return slices.ContainsFunc(reply.Parts, func(p contextmgr.Part) bool {
		return p.Kind == contextmgr.PartText && !provider.Blank(new(prune.Suggested).Strip(p.Text))
	})
}

// makeWayForReply is false for a reply that another request has overtaken. If the
// client keeps it, it will come back with the history.
func (c *call) makeWayForReply(conv *engine.Conversation, match align.Departure) (ready bool, err error) {
	if match.Shared < len(c.request.Messages) || match.Beyond > 0 && !match.OnlyReply {
		return false, nil
	}
	if match.Beyond > 0 {
		err = conv.Rewind(match.Last)
	}
	return err == nil, err
}

// streamEnded is the [provider.EndFunc] of a streamed reply.
func (c *call) streamEnded(ending provider.Ending) (_ *provider.Sequel, err error) {
	defer func() { c.meter.failure = cmp.Or(err, c.meter.failure) }()
	if ending.Answered || !c.cures(http.StatusOK, cmp.Or(ending.Failure, ending.Reply)) {
		if ending.Failure != "" {
			c.meter.failure = errors.New(redact(provider.ErrorMessage(ending.Failure), c.original))
			return nil, nil
		}
		if again, err := c.record(ending.Reply, ending.Answered); !again {
			return nil, err
		}
	}
	resp, body, err := c.send()
	if errors.Is(err, errNothingElse) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if c.streams(resp) {
		return &provider.Sequel{Body: resp.Body, Cleaner: c.cleaner()}, nil
	}
	resp.Body.Close()
	if resp.StatusCode == http.StatusOK {
		return nil, &provider.Refusal{Status: http.StatusBadGateway, Message: "Winnow asked the provider again, and the reply was not a stream."}
	}
	_, overflow := provider.ParseOverflow(resp.StatusCode, body)
	return nil, &provider.Refusal{Status: resp.StatusCode, Message: redact(provider.ErrorMessage(body), c.original), Overflow: overflow}
}
