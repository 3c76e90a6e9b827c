package plan

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/content"
	"github.com/winnow/winnow/internal/history"
	"github.com/winnow/winnow/internal/view/brief"
	"github.com/winnow/winnow/internal/view/gist"
)

// The user's messages, by their bytes. A remark is more likely a follow-up than a task, nor
// does a sentence or two take the place of an agent's long task. A short message can
// hold a rule or a decision, but no pasted log.
const remark, followUp, shortMessage = 80, 200, 400

// keeper chooses, best first, the steps that are hidden only when nothing else is left.
type keeper struct {
	*draft
	all []*history.Step

	// rank is the next step's, and places how many more messages a cap allows.
	rank, places int

	briefTokens int
}

func (d *draft) newKeeper(steps []*history.Step) *keeper {
	k := &keeper{draft: d, all: steps, rank: 1, places: math.MaxInt}
	if most := d.in.Cfg.MaxMessages; most > 0 {
		k.places = most / 4 // which leaves most for recent messages
	}
	return k
}

func (k *keeper) keep(s *history.Step) {
	if s.Hold == history.Free {
		s.Hold, s.Rank = history.Kept, k.rank
		k.rank, k.places = k.rank+1, k.places-len(s.Entries)
	}
}

// keepBrief keeps what the agent was told and what it agreed to: the task and the reply
// that it responds to, the opening messages, loaded skills and the answers to its questions.
func (k *keeper) keepBrief() {
	add := func(s *history.Step) {
		if k.keep(s); !s.Brief {
			s.Brief, k.briefTokens = true, k.briefTokens+k.stepCost(s)
		}
	}
	replies := 0
	for n, i := range k.taskSteps(k.all) {
		add(k.all[i])
		refersBack := n == 0 || k.in.usesTools() && len(userText(k.all[i].Entries[0].Message())) <= followUp
		switch reply := k.replyBefore(i); {
		case reply == nil:
		case (refersBack || k.needsQuestion(k.all[i])) && replies+k.in.Counter.Entry(reply.Entries[0]) <= k.room()/2:
			// It is not clipped as the brief is, and its calls' output may give way to stubs.
			k.keep(reply)
			replies += k.in.Counter.Entry(reply.Entries[0])
		case k.needsQuestion(k.all[i]) && !reply.Has(message.PartToolCall):
			add(reply) // A mere answer needs its question, even a clipped one.
		}
	}
	k.briefTokens += replies
	k.places = max(k.places, 1) // for the first rules
	for _, s := range slices.Concat(k.opening(), k.skills()) {
		if len(s.Entries) <= k.places {
			add(s)
		}
	}
}

// taskSteps returns the user's latest words and, if they say little, as "go on" does,
// what they follow up: the last remark that is no mere answer, and the last request.
func (d *draft) taskSteps(steps []*history.Step) (task []int) {
	agent := d.in.usesTools()
	answers, remarks := true, true
	for i, s := range slices.Backward(steps) {
		e := s.Entries[0]
		if !standsAlone(e) || !brief.IsOwn(userText(e.Message())) {
			continue
		}
		size := len(userText(e.Message()))
		if size > followUp || !agent && size > remark {
			return append(task, i)
		}
		if isAnswer := d.needsQuestion(s); task == nil || answers && !isAnswer || remarks && size > remark {
			// To an agent, a word or two only spur it on with what was said before.
			const fewWords, mostNudges = 24, 3
			nudge := agent && size <= fewWords && len(task) < mostNudges
			task, answers, remarks = append(task, i), isAnswer || nudge, remarks && size <= remark
		}
	}
	return task
}

// replyBefore returns what the model last said before a step, if that is in view.
func (k *keeper) replyBefore(step int) *history.Step {
	reply := history.LastWhere(k.in.Entries[:k.all[step].Entries[0].Index], func(e *history.Entry) bool { return e.Msg.Role == message.RoleAssistant })
	if reply == nil || !reply.Msg.Has(message.PartText) {
		return nil
	}
	for _, s := range slices.Backward(k.all[:step]) {
		if s.Any(func(e *history.Entry) bool { return e.Index == reply.Index }) {
			return s
		}
	}
	return nil
}

// answers reports whether a step means nothing without the one before it.
func (d *draft) answers(steps []*history.Step, i int) bool {
	return i > 0 && steps[i-1].Last().Index+1 == steps[i].Entries[0].Index && d.needsQuestion(steps[i])
}

func (d *draft) needsQuestion(s *history.Step) bool {
	e := s.Entries[0]
	if e.Index == 0 || !standsAlone(e) {
		return false
	}
	before := d.in.Entries[e.Index-1].Message()
	return before.Role == message.RoleAssistant && brief.IsAnswer(userText(e.Message()), before.Text())
}

// opening returns what came before the first reply. Under a cap, places are too
// few for a channel's first remarks.
func (k *keeper) opening() (opening []*history.Step) {
	for _, s := range k.all {
		e := s.Entries[0]
		if e.Msg.ID > k.openingEnd {
			break
		}
		words := userText(e.Message())
		if e.Spoken() && (k.in.Cfg.MaxMessages == 0 || k.in.usesTools() || len(words) > remark || brief.SoundsLikeRule(words)) {
			opening = append(opening, s)
		}
	}
	return opening
}

// openingEnd returns the last of the few messages that open the conversation.
func (p Planner) openingEnd() (last message.ID) {
	const most = 4 // rules, the machine's state and a request; in a channel the rest is talk
	for i, e := range p.Entries {
		if last != 0 && (e.Msg.Role == message.RoleAssistant || i >= most) {
			break
		}
		if e.Spoken() {
			last = e.Msg.ID
		}
	}
	return last
}

// skills returns the latest loading of each, and the user's answers to a question tool, newest first.
func (k *keeper) skills() (skills []*history.Step) {
	const leastSkill = 200 // tokens: one that is clipped to less says nothing
	// A later loading stands for an earlier one only if it brought half as much.
	loaded, room := map[string]int{}, portion(k.room(), tuning.briefRoom)
	for _, s := range slices.Backward(k.all) {
		isNew := false
		for _, e := range s.Entries {
			for _, p := range e.Msg.Parts {
				loads := p.Kind == message.PartToolCall && (brief.LoadsSkill(p.Name, p.Text) || brief.AsksUser(p.Name) || slices.Contains(k.in.Cfg.ToolRoles.Keep, p.Name)) ||
					p.Kind == message.PartText && e.Msg.Role == message.RoleUser && brief.IsSkill(p.Text)
				if loads && k.stepCost(s) > loaded[p.Name+p.Text]*2 {
					loaded[p.Name+p.Text], isNew = max(k.stepCost(s), s.Last().Size), true
				}
			}
		}
		if isNew && min(k.stepCost(s), leastSkill) <= room {
			skills, room = append(skills, s), room-min(k.stepCost(s), leastSkill)
		}
	}
	return skills
}

// keepLoadedTools keeps the latest loading of each tool that a later step in view calls.
// A tool that the provider's search found is defined only while that step is sent.
func (k *keeper) keepLoadedTools() {
	var loadings [][]*history.Step
	var called []string
	for _, s := range slices.Backward(k.all) {
		unloaded := slices.DeleteFunc(called, func(tool string) bool {
			return s.Any(func(e *history.Entry) bool { return loadsTool(e.Msg.Parts, tool) })
		})
		if len(unloaded) < len(called) && s.Hold == history.Free {
			loadings = append(loadings, []*history.Step{s})
		}
		called = unloaded
		for _, e := range s.Entries {
			for _, p := range e.Msg.Parts {
				if p.Kind == message.PartToolCall && !slices.Contains(called, p.Name) {
					called = append(called, p.Name)
				}
			}
		}
	}
	k.keepWithin(loadings, k.room()/2)
}

// loadsTool reads the provider's blocks, whose text has a line for each field.
func loadsTool(parts []message.Part, tool string) bool {
	return slices.ContainsFunc(parts, func(p message.Part) bool {
		return (p.Kind == message.PartOpaque || p.Kind == message.PartToolResult && p.Sealed) &&
			(strings.Contains(p.Text, "type: tool_reference") || strings.Contains(p.Text, "type: tool_search_output")) &&
			strings.Contains(p.Text+"\n", "name: "+tool+"\n")
	})
}

// keepFolderRules keeps the steps that brought them, newest first, in the room that the
// brief leaves, or a little more. The rest of such a step may give way to stubs.
func (k *keeper) keepFolderRules() {
	seen := map[string]bool{}
	most := max(portion(k.room(), tuning.briefRoom), k.briefTokens+k.room()/10)
	for _, s := range slices.Backward(k.all) {
		tokens := 0
		for _, e := range s.Entries {
			for _, p := range e.Msg.Parts {
				if rules := folderRules(p); rules != "" && !seen[rules] {
					seen[rules], tokens = true, tokens+k.in.Counter.Count(rules)+s.Entries[0].Size
				}
			}
		}
		if tokens > 0 && k.briefTokens+tokens <= most && len(s.Entries) <= k.places {
			k.briefTokens += tokens
			k.keep(s)
		}
	}
}

// folderRules returns those that a harness has added to a tool's result. They stay in
// that result, since text in one must never gain the user's voice.
func folderRules(p message.Part) string {
	if p.Kind != message.PartToolResult || !brief.MayHoldRules(p.Text) {
		return ""
	}
	const longest = 32 << 10 // harnesses load no more; a longer text only starts like rules
	if rules := brief.Rules(gist.Unwrap(p.Text)); len(rules) <= longest {
		return rules
	}
	return ""
}

// keepShortMessages keeps those that sound like rules first. One that means nothing
// without its question is kept with it, or not at all.
func (k *keeper) keepShortMessages() {
	var rules, others, answers [][]*history.Step
	for i, s := range k.all {
		e := history.LastWhere(s.Entries, (*history.Entry).Spoken)
		if e == nil || s.Hold != history.Free {
			continue
		}
		switch words := userText(e.Message()); {
		case len(words) > shortMessage || !brief.IsOwn(words):
		case k.needsQuestion(s):
			if k.answers(k.all, i) && !k.all[i-1].Has(message.PartToolCall) && len(k.all[i-1].Last().Message().Text()) <= shortMessage && k.in.Cfg.MaxMessages == 0 {
				answers = append(answers, k.all[i-1:i+1])
			}
		case brief.SoundsLikeRule(words):
			rules = append(rules, []*history.Step{s})
		case k.in.Cfg.MaxMessages == 0:
			others = append(others, []*history.Step{s})
		}
	}
	// An old "yes" has long been acted on. A tight budget still holds a few short messages.
	const newestAnswers, atLeast = 2, 200
	slices.Reverse(answers)
	third := portion(k.room(), tuning.briefRoom)
	allowance := max(min(portion(k.room(), tuning.shortMessagesRoom), third-k.briefTokens), min(third, atLeast))
	k.keepWithin(slices.Concat(fromBothEnds(rules), fromBothEnds(others), answers[:min(len(answers), newestAnswers)]), allowance)
}

func (k *keeper) keepRestored() {
	var restored [][]*history.Step
	for _, s := range slices.Backward(k.all) {
		if s.Hold == history.Free && s.Any(isRestored) {
			restored = append(restored, []*history.Step{s})
		}
	}
	k.places = k.newKeeper(nil).places
	allowance := k.room() / 2
	if len(k.in.justRestored()) > 0 {
		// What has just been restored is sent once at least.
		allowance, k.places = k.room(), max(k.places, k.in.Cfg.MaxMessages-capMargin)
	}
	k.keepWithin(restored, allowance)
}

// keepAttachments keeps them while the view fits, since no note can stand for one.
func (k *keeper) keepAttachments() {
	for _, s := range slices.Backward(k.all) {
		if k.sparesAttachments && s.Hold == history.Free && s.Any(showsAttachment) {
			s.Spared = true
			k.keep(s)
		}
	}
}

func showsAttachment(e *history.Entry) bool {
	return e.Msg.Role == message.RoleUser && slices.ContainsFunc(e.Current().Parts, content.Attached)
}

// keepWithin keeps as many of the groups, best first, as the allowance takes.
func (k *keeper) keepWithin(groups [][]*history.Step, allowance int) {
	for _, group := range groups {
		cost, messages := 0, 0
		for _, s := range group {
			cost, messages = cost+k.stepCost(s), messages+len(s.Entries)
			if e := s.Entries[0]; e.Recalled() != "" {
				cost -= k.in.Counter.Entry(e) - e.Size
			}
		}
		if cost <= allowance && messages <= k.places {
			allowance -= cost
			for _, s := range group {
				k.keep(s)
			}
		}
	}
}

// fromBothEnds takes two of the oldest for each of the newest: ground rules
// come early, but a full allowance must not shut out a late one.
func fromBothEnds(steps [][]*history.Step) [][]*history.Step {
	ordered := make([][]*history.Step, 0, len(steps))
	for len(steps) > 0 {
		if len(ordered)%3 == 2 {
			ordered, steps = append(ordered, steps[len(steps)-1]), steps[:len(steps)-1]
		} else {
			ordered, steps = append(ordered, steps[0]), steps[1:]
		}
	}
	return ordered
}

// userText returns what the user wrote, without what a harness added beside it.
func userText(m message.Message) string {
	var own, first string
	for _, p := range m.Parts {
		if p.Kind == message.PartText && len(own) <= shortMessage {
			first, own = cmp.Or(first, p.Text), own+brief.Own(p.Text)
		}
	}
	return cmp.Or(own, first)
}
