package plan

import (
	"cmp"
	"slices"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/history"
)

// oldest returns the free steps whose hiding would take the draft down to its goals,
// with growth to spare. Recent ones go only for the cap, or if they leave too little free.
func (k *compaction) oldest(steps []*history.Step, growth int) []*history.Step {
	var chosen []*history.Step
	steps = k.byUse(steps)
	size, count, recent := k.size+growth, k.count, k.firstRecent(steps)
	for i, s := range steps {
		goal := k.goal
		if i >= recent {
			goal = max(goal, k.lastResort+growth)
		}
		// An answer goes with its question.
		orphan := len(chosen) > 0 && s.Hold == history.Free && chosen[len(chosen)-1].Last().Index+1 == s.Entries[0].Index && k.needsQuestion(s)
		if !orphan && size <= goal && count <= k.countGoal() && (k.in.Cfg.MaxMessages == 0 || count < k.in.Cfg.MaxMessages) {
			break
		}
		if s.Spared && !k.early {
			return nil // Newer steps would go in its place, so the edit waits until it is forced.
		}
		if s.Hold == history.Free {
			chosen, size, count = append(chosen, s), size-k.stepCost(s), count-len(s.Entries)
		}
	}
	return chosen
}

// firstRecent returns the index of the oldest step that stays whole while others can
// make room. A large one on the edge counts, unless it would leave too little free.
func (k *compaction) firstRecent(steps []*history.Step) int {
	size, enough := k.base, k.base+portion(k.goal-k.base, tuning.recent)
	for i, s := range slices.Backward(steps) {
		if s.Hold == history.Free || s.InUse != "" && !s.Brief {
			size += k.stepCost(s)
		}
		if size > k.lastResort {
			return min(i+1, len(steps)-1)
		} else if size > enough {
			return i
		}
	}
	return 0
}

func (d *draft) cost(steps []*history.Step) (tokens int) {
	for _, s := range steps {
		tokens += d.stepCost(s)
	}
	return tokens
}

// byUse returns the steps in the order in which they go. That is by age, but one that
// writes a file ages slowly: it is small, and the next edit is often of the same lines.
func (k *compaction) byUse(steps []*history.Step) []*history.Step {
	ages := map[*history.Step]float64{}
	for _, s := range steps {
		if ages[s] = float64(steps[len(steps)-1].Entries[0].Index - s.Entries[0].Index); s.Hold == history.Free && k.writes(s) {
			ages[s] /= tuning.writesOutlast
		}
	}
	return slices.SortedStableFunc(slices.Values(steps), func(a, b *history.Step) int { return cmp.Compare(ages[b], ages[a]) })
}

func (d *draft) writes(s *history.Step) bool {
	return s.Any(func(e *history.Entry) bool {
		return slices.ContainsFunc(e.Msg.Parts, func(p message.Part) bool {
			return p.Kind == message.PartToolCall && d.in.RecordOptions().WritesFiles(p.Name, p.Text)
		})
	})
}

// usualStep returns the median size of the latest tool results, or zero if they are few.
func (p Planner) usualStep() int {
	var sizes []int
	for _, e := range p.Entries[max(0, len(p.Entries)-tuning.agentMessages):] {
		if e.Msg.AnswersCall() {
			sizes = append(sizes, e.Size)
		}
	}
	if slices.Sort(sizes); len(sizes) <= tuning.lastingSteps {
		return 0
	}
	return sizes[len(sizes)/2]
}
