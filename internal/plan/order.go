package plan

import (
	"cmp"
	"math"
	"slices"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/history"
	"github.com/winnow/winnow/internal/record"
	"github.com/winnow/winnow/internal/view/gist"
)

// move takes a step one stage on: one of its results to a stub, or all of it to hidden.
type move struct {
	step int
	// entry is the message to shorten, and call the one whose output goes. With no
	// entry, the step is hidden.
	entry *history.Entry
	call  string
	// age is highest for the move to make first. Recent ones, which the model is still
	// working from, come after all others.
	age    float64
	recent bool
}

// choose goes down the ordered list until the draft would be at its target. It returns
// the edit that masks, and the steps to hide.
func (k *compaction) choose() (*history.Edit, []*history.Step) {
	steps := k.steps()
	hides, cuts, saved := make([]bool, len(steps)), map[*history.Entry][]history.Cut{}, map[*history.Entry]int{}
	size, count, waits, takesSummary := k.size, k.count, false, k.hidingTakesSummary()
	for _, m := range k.order(steps) {
		target := k.target
		if m.recent {
			target = k.recentTarget
		} else if m.entry == nil && takesSummary && len(saved) > 0 && count == k.count {
			target = (k.target + k.recentTarget) / 2 // Stubs that come this near spare a call.
		}
		switch i, e := m.step, m.entry; {
		case hides[i] || size <= target && (e != nil || count <= k.countTarget()):
		case e != nil:
			more, gain := k.stubs(steps[i], e, m.call)
			if gain > 0 {
				size, cuts[e], saved[e] = size-gain, append(cuts[e], more...), saved[e]+gain
			}
		case waits || steps[i].Spared:
			waits = true // Newer steps would go in an attachment's place, so hiding waits until it is forced.
		default:
			// An answer goes with its question.
			for j := i; j == i || j < len(steps) && steps[j].Hold == history.Free && !hides[j] && k.answers(steps, j); j++ {
				hides[j], size, count = true, size-k.stepCost(steps[j]), count-len(steps[j].Entries)
				for _, e := range steps[j].Entries {
					size += saved[e]
				}
			}
		}
	}
	mask := &history.Edit{Kind: history.EditMask, Reason: "old tool output and quotes"}
	var hidden []*history.Step
	for i, s := range steps {
		if hides[i] && !waits {
			hidden = append(hidden, s)
		}
		for _, e := range s.Entries {
			if saved[e] > 0 {
				mask.Messages, mask.Cuts = append(mask.Messages, e.Msg.ID), append(mask.Cuts, cuts[e]...)
			}
		}
	}
	slices.Sort(mask.Messages)
	return mask, hidden
}

// order is the one list of what goes. What has been superseded is first, and the rest is
// by age. But an agent edits from what it read and wrote, so those age slowly, and a
// reading only from when its file was last touched.
func (k *compaction) order(steps []*history.Step) (moves []move) {
	later := laterWork{options: k.in.RecordOptions(), touched: map[string]float64{}, brought: map[string]int{}}
	hideAging := tuning.hideAging
	if k.hidingTakesSummary() {
		hideAging = 1e-9 // Every stub comes first.
	}
	for i, s := range slices.Backward(steps) {
		age, previous := float64(len(k.in.Entries)-s.Last().Index), i == len(steps)-2
		ages, stepAge := later.note(s, age)
		if s.Hold == history.Free || s.Spared && k.due != nearlyDue {
			moves = append(moves, move{step: i, age: stepAge * hideAging, recent: previous && s.Has(message.PartToolCall) || stepAge <= tuning.recentAge})
		}
		if s.InUse != "" || keptOnRequest(s) {
			continue
		}
		for _, e := range slices.Backward(s.Entries) {
			if e.Recalled() != "" {
				moves = append(moves, move{step: i, entry: e, call: theQuotes, age: superseded})
			}
			for _, p := range slices.Backward(e.Msg.Parts) {
				if p.Kind == message.PartToolResult {
					age := cmp.Or(ages[p.CallID], age)
					moves = append(moves, move{step: i, entry: e, call: p.CallID, age: age, recent: previous && age != superseded || age <= tuning.recentAge})
				}
			}
		}
	}
	slices.Reverse(moves)
	slices.SortStableFunc(moves, func(a, b move) int {
		return cmp.Or(compareBool(a.recent, b.recent), cmp.Compare(b.age, a.age))
	})
	return moves
}

// superseded is the age of quotes that have served their turn, and of output that a
// later call has brought again.
const superseded = math.MaxFloat64

func compareBool(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

// laterWork is what the steps after some point have done.
type laterWork struct {
	options record.Options
	// touched is the age of each file's last use, and brought the bytes of the largest
	// result of each call.
	touched map[string]float64
	brought map[string]int
}

// note takes in the next older step. It returns the age of each call's output, and
// that of the step, which is no more than any of those.
func (w laterWork) note(s *history.Step, age float64) (outputs map[string]float64, step float64) {
	outputs, step = map[string]float64{}, age
	var calls []message.Part
	bytes, masked, failed := map[string]int{}, map[string]bool{}, map[string]bool{}
	for _, e := range s.Entries {
		for i, p := range e.Msg.Parts {
			switch p.Kind {
			case message.PartToolCall:
				calls = append(calls, p)
			case message.PartToolResult:
				_, masked[p.CallID] = e.CutOf(i)
				bytes[p.CallID], failed[p.CallID] = len(p.Text), p.Failed || gist.Failed(p.Text)
			}
		}
	}
	for _, call := range calls {
		files, writes := w.options.Files(call.Name, call.Text)
		own, key, id := age, call.Name+call.Text, call.CallID
		for _, file := range files {
			w.touched[file] = cmp.Or(w.touched[file], age)
			own = min(own, w.touched[file]*tuning.fileAging)
		}
		switch outputs[id] = own; {
		case writes && failed[id]:
			outputs[id] = age // The file holds none of its text.
		case writes:
			outputs[id] = age * tuning.writeAging
			step = min(step, outputs[id])
		case masked[id]:
		case files != nil && 2*w.brought[key] > bytes[id]: // A second reading may say only that nothing has changed.
			outputs[id] = superseded
		default:
			step, w.brought[key] = min(step, own), max(w.brought[key], bytes[id])
		}
	}
	return outputs, step
}
