package transport

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/engine"
	"github.com/winnow/winnow/internal/provider"
)

// Some servers cut a long prompt and say nothing. They are asked to refuse it instead.
// One that is too old to be asked gives itself away by its count of the prompt.

const (
	// With no other limit, such a server is taken to have assumedWindow, since only a
	// managed conversation can find the true one. leastWindow is the smallest in common use.
	assumedWindow, leastWindow = 256 << 10, 2 << 10

	// maxRefusals is high because a refusal costs next to nothing, and may name no size.
	maxRefusals = 10

	// wholePromptLabel holds a [wholePrompt].
	wholePromptLabel = "transport/whole-prompt/"
)

func (c *call) cutsSilently() bool { return c.route.Provider.Traits().CutSwitch != "" }

// sendUncut shortens the view until the server takes all of it. If no view is short
// enough, the client's own request goes, to be cut as it would be without Winnow.
func (c *call) sendUncut(req *http.Request, retried func(why string)) (*http.Response, error) {
	for refusals := 0; c.sent.managed && !c.sent.own && refusals < maxRefusals; refusals++ {
		resp, err := c.deliver(withBody(req.Context(), req, c.request.Uncut(c.sent.body)...), retried)
		if err != nil || resp.StatusCode == http.StatusOK || !provider.Decompress(resp) {
			return resp, err
		}
		failure, _ := provider.ReadBody(resp.Body, resp.ContentLength) // The next to read it meets the same error.
		resp.Body = rejoin(failure, resp.Body)
		overflow, tooLong := provider.ParseOverflow(resp.StatusCode, failure)
		unknown := provider.Invalid(resp.StatusCode, failure) && strings.Contains(failure, c.route.Provider.Traits().CutSwitch)
		if !tooLong && !unknown {
			return resp, nil
		}
		resp.Body.Close()
		c.attempts++
		if !tooLong {
			retried("the server does not know how to refuse a long prompt")
			break
		}
		c.learn(overflow, c.locator.at.key)
		retried("the request overflowed")
		c.guess = c.guessAfter(overflow, refusals)
		if req, err = c.prepare(); err != nil {
			return nil, err
		}
		dropIdempotencyKey(req.Header)
	}
	return c.deliver(req, retried)
}

// guessAfter takes a small step first, as a conversation that grows is refused when
// it is just too long.
func (c *call) guessAfter(overflow provider.Overflow, refusals int) int {
	size := c.sent.view.Tokens
	guess := max(1, size-size/8)
	if refusals > 0 {
		guess = shrink(size)
	}
	if overflow.InputTokens > 0 {
		return least(guess, int(float64(size)*float64(c.inputWithin(overflow.Limit))/float64(overflow.InputTokens)))
	}
	return guess
}

// wholePrompt is a view that the server is thought to have read to the end.
type wholePrompt struct {
	// In bytes: what any template shows, and the reasoning of the open turn, which one
	// may show now and leave out later.
	text, reasoning int

	reported       int
	last, lastEdit contextmgr.ID
	counts         counting
}

// counting is what a server's counts have been seen to cover.
type counting int

const (
	countsUnknown counting = iota
	countsAll
	countsUncached // wholePrompt.reported is then a sum, or an estimate
)

// newest is the end of a view, which a server has not had in a prompt before. In bytes.
type newest struct{ reply, afterReply int }

// noticeCut holds the server's count of the view, or zero for none, against earlier
// ones. If the view was cut, it lowers the guess and returns the window that it found.
func (c *call) noticeCut(conv *engine.Conversation, reported int) (window int) {
	if !c.cutsSilently() || reported == 0 {
		return 0
	}
	var before wholePrompt
	label := wholePromptLabel + c.request.Model
	_, _ = fmt.Sscan(conv.Label(label), &before.text, &before.reasoning, &before.reported, &before.last, &before.lastEdit, &before.counts) // It can be learnt again.
	now, end, grew := c.measurePrompt(before)
	now.reported, now.counts = reported, before.counts
	keep := func() int {
		conv.SetLabel(label, fmt.Sprint(now.text, now.reasoning, now.reported, int(now.last), int(now.lastEdit), int(now.counts)))
		return 0
	}

	// To mistake a frugal tokenizer for a cut would cramp the conversation for good. So a
	// count must be far too low for the bytes, which are quick to sum, and for our tokens.
	const usualBytes, tooLow, leastGrowth = 4, 3, 200
	fallsShort := func(tokens, bytes int, after contextmgr.ID) bool {
		return tokens*tooLow*usualBytes < bytes && tokens*tooLow < c.shownTokens(after)
	}
	lags := grew && fallsShort(reported-before.reported+before.reasoning, now.text-before.text, before.last)
	low := now.text > leastWindow*usualBytes && fallsShort(reported, now.text, 0)

	// Some servers leave out of the count what they had cached. A cut that leaves only the
	// newest messages looks the same, but needs a full window and a server that counts all.
	const framing = 64
	perByte := 1.0 / 3
	if before.text > 0 {
		perByte = min(1, float64(before.reported)/float64(before.text))
	}
	onlyNewest := reported <= framing+int(1.25*perByte*float64(end.reply+end.afterReply))
	mayBeFull := before.counts == countsAll && before.reported+reported > cmp.Or(c.request.Window, leastWindow)
	switch {
	case reported == c.request.Window:
		window = reported
	case now.last == before.last && now.text == before.text && reported < before.reported:
		return 0 // The same prompt again.
	case before.counts == countsUncached && (!grew || onlyNewest || reported*2 < before.reported),
		(lags || low) && onlyNewest && !mayBeFull && reported*tooLow*usualBytes >= end.afterReply:
		if now.counts = countsUncached; grew {
			now.reported += before.reported
			conv.Calibrate(c.sent.view.Stamp, now.reported)
		} else {
			now.reported = max(reported, int(perByte*float64(now.text)))
		}
		return keep()
	case lags && now.text-before.text < leastGrowth:
		return 0 // Let it add to the next.
	case lags:
		window = max(reported, before.reported)
	case low:
		window = reported
	default:
		if grew && !onlyNewest {
			now.counts = max(now.counts, countsAll)
		}
		return keep()
	}
	// Whole messages are cut, so what is left may be far less than the window.
	size := c.sent.view.Tokens
	window = least(max(window, min(leastWindow, size/2)), c.request.Window)
	if c.guess = c.inputWithin(window); size <= c.guess {
		c.guess = shrink(size) // By our count it fitted, so our count is too low.
	}
	return window
}

// measurePrompt also reports whether the view is an earlier one with more at its end.
func (c *call) measurePrompt(before wholePrompt) (now wholePrompt, end newest, grew bool) {
	now.lastEdit = c.sent.view.LastEdit
	for _, m := range c.sent.view.Messages {
		if now.last = max(now.last, m.ID); m.Role == contextmgr.RoleUser && m.ID != 0 {
			now.reasoning = 0
		}
		start := now.text
		for _, p := range m.Parts {
			shown := len(alwaysShown(m, p))
			if now.text += shown; m.Role == contextmgr.RoleAssistant {
				now.reasoning += len(p.Text) - shown
			}
		}
		if end.afterReply += now.text - start; m.Role == contextmgr.RoleAssistant {
			end = newest{reply: now.text - start}
		}
		if m.ID == before.last && m.ID != 0 {
			grew = now.lastEdit == before.lastEdit && now.text == before.text
		}
	}
	return now, end, grew && now.last > before.last
}

// shownTokens counts what any template shows of the messages after one.
func (c *call) shownTokens(after contextmgr.ID) (tokens int) {
	for _, m := range c.sent.view.Messages {
		for _, p := range m.Parts {
			if m.ID > after {
				tokens += c.model.Tokenizer.Count(alwaysShown(m, p))
			}
		}
	}
	return tokens
}

// alwaysShown leaves out reasoning, even within a reply's text, and the system prompt.
func alwaysShown(m contextmgr.Message, p contextmgr.Part) string {
	if p.Kind == contextmgr.PartReasoning || m.Role == contextmgr.RoleSystem || m.Role == contextmgr.RoleDeveloper {
		return ""
	}
	if m.Role == contextmgr.RoleAssistant {
		if _, answer, thinks := strings.Cut(p.Text, "</think>"); thinks {
			return answer
		}
	}
	return p.Text
}
