package contextmgr

import "slices"

// step is the unit of hiding: a user message, or an assistant message with its
// tool results.
type step struct {
	entries []*entry

	// These are set by the planner. Of kept steps, the highest rank goes first.
	hold   hold
	rank   int
	brief  bool   // it tells the agent what to do, and is clipped before it is dropped
	spared bool   // it is kept only for its attachment, while the view fits
	inUse  string // why it may not even be shortened, if so
}

func (s *step) last() *entry { return s.entries[len(s.entries)-1] }

func (s *step) any(is func(*entry) bool) bool { return slices.ContainsFunc(s.entries, is) }

// groupSteps returns the steps of entries, oldest first. A result belongs to
// the nearest earlier call with its ID, or else to the message before it.
func groupSteps(entries []*entry) []*step {
	first := make([]int, len(entries))
	root := func(i int) int {
		for first[i] != i {
			first[i] = first[first[i]]
			i = first[i]
		}
		return i
	}
	callers := map[string]int{}
	for i, e := range entries {
		first[i] = i
		join := func(j int) {
			a, b := root(i), root(j)
			first[max(a, b)] = min(a, b)
		}
		paired := false
		for _, p := range e.msg.Parts {
			switch caller, known := callers[p.CallID]; {
			case p.Kind == PartToolCall:
				callers[p.CallID] = i
			case p.Kind == PartToolResult && known:
				join(caller)
				paired = true
			}
		}
		if !paired && i > 0 && e.msg.answersCall() {
			join(i - 1)
		}
	}
	var steps []*step
	byRoot := make([]*step, len(entries))
	for i, e := range entries {
		r := root(i)
		if byRoot[r] == nil {
			byRoot[r] = &step{}
			steps = append(steps, byRoot[r])
		}
		byRoot[r].entries = append(byRoot[r].entries, e)
	}
	return steps
}

// open reports whether a call of the step still awaits results.
func (s *step) open() bool {
	waiting := map[string]bool{}
	for _, e := range s.entries {
		for i := range e.msg.Parts {
			if p := &e.msg.Parts[i]; p.Open && (p.Kind == PartToolCall || p.Kind == PartToolResult) {
				waiting[p.CallID] = true
			} else if p.Kind == PartToolCall || p.Kind == PartToolResult {
				delete(waiting, p.CallID)
			}
		}
	}
	return len(waiting) > 0
}

func (s *step) has(kind PartKind) bool { return s.any(func(e *entry) bool { return e.msg.has(kind) }) }

// tools returns the name of the tool behind each of the step's results. Calls that
// share an ID are answered in their order.
func (s *step) tools() map[*Part]string {
	tools, names := map[*Part]string{}, map[string][]string{}
	for _, e := range s.entries {
		for i := range e.msg.Parts {
			p := &e.msg.Parts[i]
			switch queue := names[p.CallID]; {
			case p.Kind == PartToolCall:
				names[p.CallID] = append(queue, p.Name)
			case len(queue) == 0 || p.Name != "":
				tools[p] = p.Name
			default:
				if tools[p] = queue[0]; len(queue) > 1 && p.Kind == PartToolResult {
					names[p.CallID] = queue[1:]
				}
			}
		}
	}
	return tools
}

// spoken reports whether the user wrote something in the message.
func (e *entry) spoken() bool {
	m := &e.msg
	return m.Role == RoleUser && (!m.has(PartToolResult) || m.has(PartText))
}

// currentRequest returns the latest thing that the user wrote, or nil.
func currentRequest(entries []*entry) *entry {
	return lastWhere(entries, (*entry).spoken)
}

// newestEntry returns the last message of the newest step, or nil.
func newestEntry(entries []*entry) *entry {
	return lastWhere(entries, func(e *entry) bool { return !e.msg.instructs() })
}

func lastWhere(entries []*entry, is func(*entry) bool) *entry {
	for _, e := range slices.Backward(entries) {
		if is(e) {
			return e
		}
	}
	return nil
}

func entriesOf(steps []*step) []*entry {
	var entries []*entry
	for _, s := range steps {
		entries = append(entries, s.entries...)
	}
	slices.SortFunc(entries, func(a, b *entry) int { return a.index - b.index })
	return entries
}

// hold is how firmly a step stays in the view.
type hold int

const (
	free      hold = iota
	kept           // hidden only when nothing else is left
	protected      // never hidden
)
