package transport

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/winnow/winnow/contextmgr"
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
}

// noticeCut holds the server's count of the view, or zero for none, against earlier
// ones. If the view was cut, it lowers the guess and returns the window that it found.
func (c *call) noticeCut(conv *contextmgr.Conversation, reported int) (window int) {
	if !c.cutsSilently() || reported == 0 {
		return 0
	}
	var before wholePrompt
	label := wholePromptLabel + c.request.Model
	_, _ = fmt.Sscan(conv.Label(label), &before.text, &before.reasoning, &before.reported, &before.last, &before.lastEdit) // It can be learnt again.
	now, grew := c.measurePrompt(before)

	// To mistake a frugal tokenizer for a cut would cramp the conversation for good. So a
	// count must be far too low for the bytes, which are quick to sum, and for our tokens.
	const usualBytes, tooLow, leastGrowth = 4, 3, 200
	fallsShort := func(tokens, bytes int, after contextmgr.ID) bool {
		return tokens*tooLow*usualBytes < bytes && tokens*tooLow < c.shownTokens(after)
	}
	lags := grew && fallsShort(reported-before.reported+before.reasoning, now.text-before.text, before.last)
	switch {
	case lags && now.text-before.text < leastGrowth:
		return 0 // Let it add to the next.
	case lags:
		window = max(reported, before.reported)
	case reported == c.request.Window, now.text > leastWindow*usualBytes && fallsShort(reported, now.text, 0):
		window = reported
	default:
		conv.SetLabel(label, fmt.Sprint(now.text, now.reasoning, reported, int(now.last), int(now.lastEdit)))
		return 0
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
func (c *call) measurePrompt(before wholePrompt) (now wholePrompt, grew bool) {
	now.lastEdit = c.sent.view.LastEdit
	for _, m := range c.sent.view.Messages {
		if now.last = max(now.last, m.ID); m.Role == contextmgr.RoleUser && m.ID != 0 {
			now.reasoning = 0
		}
		for _, p := range m.Parts {
			shown := len(alwaysShown(m, p))
			if now.text += shown; m.Role == contextmgr.RoleAssistant {
				now.reasoning += len(p.Text) - shown
			}
		}
		if m.ID == before.last && m.ID != 0 {
			grew = now.lastEdit == before.lastEdit && now.text == before.text
		}
	}
	return now, grew && now.last > before.last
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
