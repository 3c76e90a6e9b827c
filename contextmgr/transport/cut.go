package transport

import (
	"cmp"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/engine"
	"github.com/winnow/winnow/internal/history"
	"github.com/winnow/winnow/internal/render"
)

// Some servers cut a long prompt and say nothing. They are asked to refuse it instead.
// One that is too old to be asked gives itself away by its count of the prompt.

// leastWindow is the smallest in common use.
const leastWindow = 2 << 10

func (r *clientRequest) cutsSilently() bool { return r.route.Provider.Traits().CutSwitch != "" }

// What a server's counts have been seen to cover, once that is known. The numbers are stored.
const (
	countsAll      = 1
	countsUncached = 2 // The count that is kept is then a sum, or an estimate.
)

// newest is the end of a view, which a server has not had in a prompt before. In bytes.
type newest struct{ reply, afterReply int }

// noticeCut holds the server's count of the view, or zero for none, against earlier
// ones. If the view was cut, it lowers the guess and returns the window that it found.
func (l *limits) noticeCut(conv *engine.Conversation, view render.View, reported int) (window int) {
	if !l.cutsSilently() || reported == 0 {
		return 0
	}
	before := conv.Transport().Prompts[l.request.Model]
	now, end, grew := measurePrompt(view, before)
	now.Reported, now.Counts = reported, before.Counts
	keep := func() int {
		conv.UpdateTransport(func(t *history.Transport) { t.Prompts.Set(l.request.Model, now) })
		return 0
	}

	// To mistake a frugal tokenizer for a cut would cramp the conversation for good. So a
	// count must be far too low for the bytes, which are quick to sum, and for our tokens.
	const usualBytes, tooLow, leastGrowth = 4, 3, 200
	fallsShort := func(tokens, bytes int, after contextmgr.ID) bool {
		return tokens*tooLow*usualBytes < bytes && tokens*tooLow < l.shownTokens(view, after)
	}
	lags := grew && fallsShort(reported-before.Reported+before.Reasoning, now.Text-before.Text, before.Last)
	low := now.Text > leastWindow*usualBytes && fallsShort(reported, now.Text, 0)

	// Some servers leave out of the count what they had cached. A cut that leaves only the
	// newest messages looks the same, but needs a full window and a server that counts all.
	const framing = 64
	perByte := 1.0 / 3
	if before.Text > 0 {
		perByte = min(1, float64(before.Reported)/float64(before.Text))
	}
	onlyNewest := reported <= framing+int(1.25*perByte*float64(end.reply+end.afterReply))
	mayBeFull := before.Counts == countsAll && before.Reported+reported > cmp.Or(l.request.Window, leastWindow)
	switch {
	case reported == l.request.Window:
		window = reported
	case now.Last == before.Last && now.Text == before.Text && reported < before.Reported:
		return 0 // The same prompt again.
	case before.Counts == countsUncached && (!grew || onlyNewest || reported*2 < before.Reported),
		(lags || low) && onlyNewest && !mayBeFull && reported*tooLow*usualBytes >= end.afterReply:
		if now.Counts = countsUncached; grew {
			now.Reported += before.Reported
			conv.Calibrate(view.Stamp, now.Reported)
		} else {
			now.Reported = max(reported, int(perByte*float64(now.Text)))
		}
		return keep()
	case lags && now.Text-before.Text < leastGrowth:
		return 0 // Let it add to the next.
	case lags:
		window = max(reported, before.Reported)
	case low:
		window = reported
	default:
		if grew && !onlyNewest {
			now.Counts = max(now.Counts, countsAll)
		}
		return keep()
	}
	// Whole messages are cut, so what is left may be far less than the window.
	size := view.Tokens
	window = least(max(window, min(leastWindow, size/2)), l.request.Window)
	if l.guess = l.within(window, false); size <= l.guess {
		l.guess = shrink(size) // By our count it fitted, so our count is too low.
	}
	return window
}

// measurePrompt also reports whether the view is an earlier one with more at its end.
func measurePrompt(view render.View, before history.WholePrompt) (now history.WholePrompt, end newest, grew bool) {
	now.LastEdit = view.LastEdit
	for _, m := range view.Messages {
		if now.Last = max(now.Last, m.ID); m.Role == contextmgr.RoleUser && m.ID != 0 {
			now.Reasoning = 0
		}
		start := now.Text
		for _, p := range m.Parts {
			shown := len(alwaysShown(m, p))
			if now.Text += shown; m.Role == contextmgr.RoleAssistant {
				now.Reasoning += len(p.Text) - shown
			}
		}
		if end.afterReply += now.Text - start; m.Role == contextmgr.RoleAssistant {
			end = newest{reply: now.Text - start}
		}
		if m.ID == before.Last && m.ID != 0 {
			grew = now.LastEdit == before.LastEdit && now.Text == before.Text
		}
	}
	return now, end, grew && now.Last > before.Last
}

// shownTokens counts what any template shows of the messages after one.
func (l *limits) shownTokens(view render.View, after contextmgr.ID) (tokens int) {
	for _, m := range view.Messages {
		for _, p := range m.Parts {
			if m.ID > after {
				tokens += l.model.Tokenizer.Count(alwaysShown(m, p))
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
