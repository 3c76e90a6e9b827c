package contextmgr

import (
	"cmp"
	"slices"
)

// oldest returns the free steps whose hiding would take the draft down to its goals,
// with growth to spare. Recent ones go only for the cap, or if they leave too little free.
func (k *compaction) oldest(steps []*step, growth int) []*step {
	var chosen []*step
	steps = k.byUse(steps)
	size, count, recent := k.size+growth, k.count, k.firstRecent(steps)
	for i, s := range steps {
		goal := k.goal
		if i >= recent {
			goal = max(goal, k.lastResort+growth)
		}
		// An answer goes with its question.
		orphan := len(chosen) > 0 && s.hold == free && chosen[len(chosen)-1].last().index+1 == s.entries[0].index && k.needsQuestion(s)
		if !orphan && size <= goal && count <= k.countGoal() && (k.in.cfg.MaxMessages == 0 || count < k.in.cfg.MaxMessages) {
			break
		}
		if s.spared && !k.early {
			return nil // Newer steps would go in its place, so the edit waits until it is forced.
		}
		if s.hold == free {
			chosen, size, count = append(chosen, s), size-k.stepCost(s), count-len(s.entries)
		}
	}
	return chosen
}

// firstRecent returns the index of the oldest step that stays whole while others can
// make room. A large one on the edge counts, unless it would leave too little free.
func (k *compaction) firstRecent(steps []*step) int {
	size, enough := k.base, k.base+portion(k.goal-k.base, tuning.recent)
	for i, s := range slices.Backward(steps) {
		if s.hold == free || s.inUse != "" && !s.brief {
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

func (d *draft) cost(steps []*step) (tokens int) {
	for _, s := range steps {
		tokens += d.stepCost(s)
	}
	return tokens
}

// byUse returns the steps in the order in which they go. That is by age, but one that
// writes a file ages slowly: it is small, and the next edit is often of the same lines.
func (k *compaction) byUse(steps []*step) []*step {
	ages := map[*step]float64{}
	for _, s := range steps {
		if ages[s] = float64(steps[len(steps)-1].entries[0].index - s.entries[0].index); s.hold == free && k.writes(s) {
			ages[s] /= tuning.writesOutlast
		}
	}
	return slices.SortedStableFunc(slices.Values(steps), func(a, b *step) int { return cmp.Compare(ages[b], ages[a]) })
}

func (d *draft) writes(s *step) bool {
	return s.any(func(e *entry) bool {
		return slices.ContainsFunc(e.msg.Parts, func(p Part) bool { return p.Kind == PartToolCall && d.in.recordOptions().WritesFiles(p.Name, p.Text) })
	})
}

// usualStep returns the median size of the latest tool results, or zero if they are few.
func (p planner) usualStep() int {
	var sizes []int
	for _, e := range p.entries[max(0, len(p.entries)-tuning.agentMessages):] {
		if e.msg.answersCall() {
			sizes = append(sizes, e.size)
		}
	}
	if slices.Sort(sizes); len(sizes) <= tuning.lastingSteps {
		return 0
	}
	return sizes[len(sizes)/2]
}
