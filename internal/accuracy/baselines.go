package accuracy

import (
	"context"
	"slices"
	"strings"

	"github.com/winnow/winnow/contextmgr"
)

// Baselines returns the simple strategies. They share no code with Winnow. All
// keep the system prompt and the first request, keep calls with their results, and
// cut the middle out of a newest step that is too big, so that none fails where
// it could go on.
func Baselines() []Strategy {
	return []Strategy{FIFO(), baseline("masking-alone", (*window).mask), baseline("summary-alone", (*window).summarize)}
}

// FIFO drops the oldest steps, and no more of them than it must.
func FIFO() Strategy {
	return baseline("fifo", func(w *window) { w.dropTo(w.Budget) })
}

// baseline calls shrink whenever the window is over the budget.
func baseline(name string, shrink func(*window)) Strategy {
	return Strategy{Name: name, Start: func(setup Setup) (Manager, error) {
		kept, seen := window{Setup: setup}, 0
		return func(_ context.Context, turn Turn) ([]contextmgr.Message, error) {
			w, prompt := kept, promptLength(turn.History)
			w.prompt, w.body = turn.History[:prompt], slices.Concat(w.body, turn.History[max(seen, prompt):])
			if w.size() > w.Budget {
				w.keepTask()
				shrink(&w)
				w.clip()
			}
			if !turn.Aside {
				kept, seen = w, len(turn.History)
			}
			return w.messages(), nil
		}, nil
	}}
}

// window is the part of a history that a baseline still sends.
type window struct {
	Setup

	// task is the first request, and note stands for what has gone since.
	prompt, task, note, body []contextmgr.Message
}

func (w *window) messages() []contextmgr.Message {
	return slices.Concat(w.prompt, w.task, w.note, w.body)
}

// keepTask sets the first request aside before anything goes, unless it would take
// over a quarter of the room.
func (w *window) keepTask() {
	if w.task == nil && w.note == nil && w.newestStep() > 0 && !isReply(w.body[0]) &&
		4*w.Counter.Message(w.body[0]) <= w.Budget-w.Counter.Size(w.prompt) {
		w.task, w.body = w.body[:1], w.body[1:]
	}
}

func (w *window) size() int { return w.Counter.Size(w.messages()) }

// halfway is the size at which half of the room after the system prompt is free.
func (w *window) halfway() int { return (w.Budget + w.Counter.Size(w.prompt)) / 2 }

func (w *window) newestStep() int {
	i := max(0, len(w.body)-1)
	for i > 0 && !startsStep(w.body[i]) {
		i--
	}
	return i
}

// oldest returns how many messages make up the fewest old steps that hold that
// many tokens. It stops at the newest step.
func (w *window) oldest(tokens int) int {
	n := 0
	for newest := w.newestStep(); n < newest && (tokens > 0 || !startsStep(w.body[n])); n++ {
		tokens -= w.Counter.Message(w.body[n])
	}
	return n
}

func (w *window) dropTo(size int) {
	w.note = []contextmgr.Message{contextmgr.User("[Earlier messages dropped]")}
	w.body = w.body[w.oldest(w.size()-size):]
}

// mask blanks old tool output until half the room is free, so that the cache then
// holds for a while. If masking cannot make the window fit, it drops steps.
func (w *window) mask() {
	excess := w.size() - w.halfway()
	for i := 0; i < w.newestStep() && excess > 0; i++ {
		for j, p := range w.body[i].Parts {
			const stub = "[output removed]"
			if saved := w.Counter.Count(p.Text) - w.Counter.Count(stub); isResult(p) && saved > 0 {
				w.rewrite(i, j, stub)
				excess -= saved
			}
		}
	}
	if w.size() > w.Budget {
		w.dropTo(w.halfway())
	}
}

// summarize replaces the oldest half, by tokens, or more if that is too little.
func (w *window) summarize() {
	n := w.oldest(max(w.Counter.Size(w.body)/2, w.size()-w.Budget+usualSummaryLimit))
	if n == 0 {
		return
	}
	// The request starts as earlier ones did, so most of it comes from the cache.
	ask := []contextmgr.Message{contextmgr.User("Summarise the conversation so far. Keep every fact that may be needed.")}
	summary := w.Summarize(slices.Concat(w.prompt, w.task, w.note, w.body[:n], ask), usualSummaryLimit)
	w.note, w.body = []contextmgr.Message{contextmgr.User(summary)}, w.body[n:]
}

// clip cuts the middle out of the longest texts until the window fits.
func (w *window) clip() {
	const shortest = 128
	for w.size() > w.Budget {
		text, at, part := "", 0, 0
		for i, m := range w.body {
			for j, p := range m.Parts {
				if len(p.Text) > len(text) && p.Kind != contextmgr.PartReasoning {
					text, at, part = p.Text, i, j
				}
			}
		}
		if len(text) < shortest {
			return
		}
		end := len(text) * 2 / 5
		w.rewrite(at, part, strings.ToValidUTF8(text[:end]+" … "+text[len(text)-end:], ""))
	}
}

func (w *window) rewrite(message, part int, text string) {
	m := &w.body[message]
	m.Parts, m.Edited = slices.Clone(m.Parts), true
	m.Parts[part].Text = text
}
