package history

import (
	"slices"

	"github.com/winnow/winnow/contextmgr/message"
)

// Step is the unit of hiding: a user message, or an assistant message with its
// tool results.
type Step struct {
	Entries []*Entry

	// These are set by the planner. Of kept steps, the highest rank goes first.
	Hold   hold
	Rank   int
	Brief  bool   // it tells the agent what to do, and is clipped before it is dropped
	Spared bool   // it is kept only for its attachment, while the view fits
	InUse  string // why it may not even be shortened, if so
}

func (s *Step) Last() *Entry { return s.Entries[len(s.Entries)-1] }

func (s *Step) Any(is func(*Entry) bool) bool { return slices.ContainsFunc(s.Entries, is) }

// GroupSteps returns the steps of entries, oldest first. A result belongs to
// the nearest earlier call with its ID, or else to the message before it.
func GroupSteps(entries []*Entry) []*Step {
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
		for _, p := range e.Msg.Parts {
			switch caller, known := callers[p.CallID]; {
			case p.Kind == message.PartToolCall:
				callers[p.CallID] = i
			case p.Kind == message.PartToolResult && known:
				join(caller)
				paired = true
			}
		}
		if !paired && i > 0 && e.Msg.AnswersCall() {
			join(i - 1)
		}
	}
	var steps []*Step
	byRoot := make([]*Step, len(entries))
	for i, e := range entries {
		r := root(i)
		if byRoot[r] == nil {
			byRoot[r] = &Step{}
			steps = append(steps, byRoot[r])
		}
		byRoot[r].Entries = append(byRoot[r].Entries, e)
	}
	return steps
}

// Open reports whether a call of the step still awaits results.
func (s *Step) Open() bool {
	waiting := map[string]bool{}
	for _, e := range s.Entries {
		for i := range e.Msg.Parts {
			if p := &e.Msg.Parts[i]; p.Open && (p.Kind == message.PartToolCall || p.Kind == message.PartToolResult) {
				waiting[p.CallID] = true
			} else if p.Kind == message.PartToolCall || p.Kind == message.PartToolResult {
				delete(waiting, p.CallID)
			}
		}
	}
	return len(waiting) > 0
}

func (s *Step) Has(kind message.PartKind) bool {
	return s.Any(func(e *Entry) bool { return e.Msg.Has(kind) })
}

// Tools returns the name of the tool behind each of the step's results. Calls that
// share an ID are answered in their order.
func (s *Step) Tools() map[*message.Part]string {
	tools, names := map[*message.Part]string{}, map[string][]string{}
	for _, e := range s.Entries {
		for i := range e.Msg.Parts {
			p := &e.Msg.Parts[i]
			switch queue := names[p.CallID]; {
			case p.Kind == message.PartToolCall:
				names[p.CallID] = append(queue, p.Name)
			case len(queue) == 0 || p.Name != "":
				tools[p] = p.Name
			default:
				if tools[p] = queue[0]; len(queue) > 1 && p.Kind == message.PartToolResult {
					names[p.CallID] = queue[1:]
				}
			}
		}
	}
	return tools
}

// Spoken reports whether the user wrote something in the message.
func (e *Entry) Spoken() bool {
	m := &e.Msg
	return m.Role == message.RoleUser && (!m.Has(message.PartToolResult) || m.Has(message.PartText))
}

// EntriesOf returns the steps' entries in the log's order.
func EntriesOf(steps []*Step) []*Entry {
	var entries []*Entry
	for _, s := range steps {
		entries = append(entries, s.Entries...)
	}
	slices.SortFunc(entries, func(a, b *Entry) int { return a.Index - b.Index })
	return entries
}

// hold is how firmly a step stays in the view.
type hold int

const (
	Free      hold = iota
	Kept           // hidden only when nothing else is left
	Protected      // never hidden
)
