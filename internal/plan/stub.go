package plan

import (
	"slices"
	"strings"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/content"
	"github.com/winnow/winnow/internal/history"
	"github.com/winnow/winnow/internal/view/gist"
	"github.com/winnow/winnow/internal/view/markup"
)

// shortResult is the bytes up to which a stub would save little.
const shortResult = 400

// theQuotes stands in place of a call's ID for what was recalled into a message.
const theQuotes = "\x00quotes"

// stubs returns the cuts that mask one call's output in an entry, and about what they
// save. A failure stays.
func (d *draft) stubs(s *history.Step, e *history.Entry, call string) (cuts []history.Cut, gain int) {
	count := d.in.Counter
	if call == theQuotes {
		return nil, count.Count(e.Recalled())
	}
	if d.in.Cfg.NoMasking || s.Brief || untouchable(e) {
		return nil, 0
	}
	cuts = d.in.OutputCuts(e, s.Tools(), func(p *message.Part, tool string) bool {
		return p.CallID == call && !slices.Contains(d.in.Cfg.UnmaskedTools, tool) &&
			(p.Kind == message.PartMedia || len(p.Text) > shortResult && !p.Failed && !gist.Failed(p.Text))
	})
	if len(cuts) > 0 && len(cuts) == len(e.Msg.Parts) {
		gain = d.gain(e, cuts) // which needs no second count of the output
	} else {
		for _, c := range cuts {
			part := e.Msg.Parts[c.Part]
			if shown, isCut := e.CutOf(c.Part); isCut {
				part.Text = shown
			}
			gain += count.Message(message.Message{Role: e.Msg.Role, Parts: []message.Part{part}}) - count.Message(message.WithText(e.Msg.Role, string(c.Text)))
		}
	}
	if gain <= 0 {
		return nil, 0
	}
	return cuts, gain
}

// gain returns what the cuts would save.
func (d *draft) gain(e *history.Entry, cuts []history.Cut) int {
	trial := *e
	trial.SetRecalled("")
	trial.SetCuts(cuts, nil)
	return d.in.Counter.Entry(e) - d.in.Counter.Message(trial.Current())
}

// OutputCuts returns the cuts that put stubs in place of an entry's tool output, or
// of what is chosen if that is not nil.
func (in Planner) OutputCuts(e *history.Entry, tools map[*message.Part]string, chosen func(p *message.Part, tool string) bool) []history.Cut {
	var cuts []history.Cut
	id := int(e.Msg.ID)
	for i := range e.Msg.Parts {
		p := &e.Msg.Parts[i]
		old, isCut := e.CutOf(i)
		switch {
		case p.Sealed || p.Kind != message.PartToolResult && (p.Kind != message.PartMedia || p.CallID == "" || isCut):
		case isCut && markup.IsStub(old, id) || chosen != nil && !chosen(p, tools[p]):
		case p.Kind == message.PartMedia:
			cuts = append(cuts, history.Cut{Message: e.Msg.ID, Part: i, Text: history.Text(in.mediaStub(e.Msg.ID, p.Media))})
		default:
			// Of what the model asked to forget, only a failure is quoted.
			failed, words, rules := p.Failed || gist.Failed(p.Text), "", folderRules(*p)
			if failed || chosen != nil && rules == "" {
				const tellingLine = 100 // bytes
				words = strings.Join(gist.Lines(in.Withhold(p.Text), tellingLine), " | ")
			}
			cuts = append(cuts, history.Cut{Message: e.Msg.ID, Part: i, Text: history.Text(markup.OutputStub(id, tools[p], failed, p.Text, words, in.Withhold(rules)))})
		}
	}
	return cuts
}

func (in Planner) mediaStub(id message.ID, m *message.Media) string {
	return markup.MediaStub(int(id), content.MediaName(m, in.Withhold))
}
