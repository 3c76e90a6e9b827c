package transport

import (
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/content"
	"github.com/winnow/winnow/internal/engine"
	"github.com/winnow/winnow/internal/history"
	"github.com/winnow/winnow/internal/render"
)

// Some servers cut a long prompt and say nothing. They are asked to refuse it instead.
// One that is too old to be asked gives itself away by a count that lags behind the prompt.

func (r *clientRequest) cutsSilently() bool { return r.route.Provider.Traits().CutSwitch != "" }

// noticeCut holds the server's count of the view, or zero for none, against the one
// before. If the view was cut, it lowers the guess and returns the window that it found.
func (l *limits) noticeCut(conv *engine.Conversation, view render.View, reported int) (window int) {
	if !l.cutsSilently() || reported == 0 {
		return 0
	}
	// To mistake a frugal tokenizer for a cut would cramp the conversation for good, so
	// the count must lag far behind.
	const tooLow, leastGrowth, framing = 3, 50, 64
	before := conv.Transport().Prompts[l.request.Model]
	now, added := l.measurePrompt(view, before)
	now.Reported = reported
	lags := added > 0 && (reported-before.Reported+before.Reasoning)*tooLow < added
	switch {
	case reported == l.request.Window:
		window = reported
	case lags && reported <= framing+2*added:
		now = history.WholePrompt{} // Some servers leave out of the count what they had cached.
	case lags && added < leastGrowth:
		now = before // Let it add to the next.
	case lags:
		window = max(reported, before.Reported)
	}
	if window == 0 {
		conv.UpdateTransport(func(t *history.Transport) { t.Prompts.Set(l.request.Model, now) })
		return 0
	}
	// Whole messages are cut, so what is left may be far less than the window.
	const leastWindow = 2 << 10
	window = least(max(window, min(leastWindow, view.Tokens/2)), l.request.Window)
	if l.guess = l.within(window, false); view.Tokens <= l.guess {
		l.guess = shrink(view.Tokens) // By our count it fitted, so our count is too low.
	}
	return window
}

// measurePrompt also returns the tokens that the view has added to the end of an earlier
// one, or zero if it differs in any other way.
func (l *limits) measurePrompt(view render.View, before history.WholePrompt) (now history.WholePrompt, added int) {
	now.LastEdit = view.LastEdit
	extends := false
	for _, m := range view.Messages {
		if now.Last = max(now.Last, m.ID); m.Role == contextmgr.RoleUser && m.ID != 0 {
			now.Reasoning = 0
		}
		for _, p := range m.Parts {
			shown := alwaysShown(m, p)
			if now.Text += len(shown); isReply(m) {
				now.Reasoning += len(p.Text) - len(shown)
			}
			if extends {
				added += l.model.Tokenizer.Count(shown)
			}
		}
		if m.ID == before.Last && m.ID != 0 {
			extends = now.LastEdit == before.LastEdit && now.Text == before.Text
		}
	}
	return now, added
}

// alwaysShown leaves out reasoning, even within a reply's text, and the system prompt.
func alwaysShown(m contextmgr.Message, p contextmgr.Part) string {
	if p.Kind == contextmgr.PartReasoning || content.Instructs(m) {
		return ""
	}
	if _, answer, thinks := strings.Cut(p.Text, "</think>"); thinks && isReply(m) {
		return answer
	}
	return p.Text
}
