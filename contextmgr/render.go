package contextmgr

import (
	"cmp"
	"slices"

	"github.com/winnow/winnow/internal/count/calibrate"
	"github.com/winnow/winnow/internal/count/framing"
	"github.com/winnow/winnow/internal/link"
	"github.com/winnow/winnow/internal/view/markup"
)

// renderer turns a snapshot into views, with their sizes. It is made afresh
// whenever the log's status may have changed.
type renderer struct {
	*snapshot
	cfg      *Config
	counter  *counter
	settings Settings

	// edited says that the view has been edited, or is about to be.
	edited bool

	// tagsWanted says that views should carry the instructions and tags.
	tagsWanted bool

	// calibration and scale turn our counts into the provider's: the one for a
	// whole request, the other for a message.
	calibration calibrate.Model
	scale       scale
	budget      budget
}

func newRenderer(s *snapshot, cfg *Config, counter *counter) *renderer {
	var learnt calibrate.Model
	if s.status.Probe == counter.probe {
		learnt = s.status.Calibration
	}
	r := renderer{snapshot: s, cfg: cfg, counter: counter, settings: s.status.settings(cfg)}
	return new(r.asEdited(len(s.edits) > 0).calibratedBy(learnt))
}

// asEdited returns the renderer for views before the first edit, or after it.
func (r renderer) asEdited(edited bool) renderer {
	r.edited = edited
	r.tagsWanted = r.pruning() && !r.status.Plain
	return r
}

// untouched reports whether the view is just the caller's history.
func (r *renderer) untouched() bool { return r.status.Start == link.Lazy && !r.edited }

// ownToolTokens is the room for the transport's tool, or zero while it is not offered.
func (r *renderer) ownToolTokens() int {
	if r.edited || r.status.Start == link.Eager {
		return r.status.OwnToolTokens
	}
	return 0
}

// rendering is a view with its counts. Its messages share parts with the log.
type rendering struct {
	items  []Message
	tokens []int // of each item
	viewSize

	// allTags asks for tags even in a view that is far too long to be sent.
	allTags bool
}

type viewSize struct {
	// preamble is the part of total that comes before the conversation itself.
	total, preamble int
	messages        int
}

type item struct {
	msg    Message
	tokens int
}

func (v *rendering) add(m Message, tokens int) {
	if v.items != nil {
		v.items, v.tokens = append(v.items, m), append(v.tokens, tokens)
	}
	v.total += tokens
	v.messages++
}

// addEntry builds no message for a view that is only measured.
func (v *rendering) addEntry(e *entry, tagged []Part, tokens int) {
	if v.items != nil {
		v.items, v.tokens = append(v.items, e.shownWith(tagged)), append(v.tokens, tokens)
	}
	v.total += tokens
	v.messages++
}

func (r *renderer) pruning() bool {
	return r.cfg.Pruner != nil && !r.settings.PausePruning && !r.untouched()
}

// hasTags reports whether the instructions and tags are wanted, and have room.
func (r *renderer) hasTags() bool { return r.tagsWanted && !r.status.Untagged }

// current renders the log as it stands.
func (r *renderer) current() rendering {
	return r.layOut(rendering{allTags: true}, &r.layout, r.hasTags())
}

// size measures the log as it stands.
func (r *renderer) size() viewSize { return r.measure(&r.layout, r.hasTags()) }

// render lays out a view. With tagged, it adds the instructions and the tags.
func (r *renderer) render(y *layout, tagged bool) rendering { return r.layOut(rendering{}, y, tagged) }

func (r *renderer) layOut(v rendering, y *layout, tagged bool) rendering {
	n := len(r.head) + len(y.visible) + 4
	v.items, v.tokens = make([]Message, 0, n), make([]int, 0, n)
	r.fill(&v, y, tagged)
	return v
}

// measure is render for the size alone.
func (r *renderer) measure(y *layout, tagged bool) viewSize {
	var v rendering
	r.fill(&v, y, tagged)
	return v.viewSize
}

func (r *renderer) fill(v *rendering, y *layout, tagged bool) {
	r.checkpoint()
	instructions := ""
	if tagged {
		instructions = r.cfg.Pruner.Instructions(r.budget.stated, 0)
	}
	v.total = framing.Request + r.toolTokens() + r.ownToolTokens()
	head := r.systemPrompt(instructions)
	for _, it := range head {
		v.add(it.msg, it.tokens)
	}
	v.preamble = v.total
	r.fillBody(v, y, instructions != "")
	if instructions == "" || len(y.visible) == 0 {
		return
	}
	// Live usage is written last, so that it moves no tally.
	used := y.visible[len(y.visible)-1].scale.total(r.tally(v.viewSize))
	if live := r.cfg.Pruner.Instructions(r.budget.stated, used); live != instructions && live != "" {
		last := len(head) - 1
		updated := r.systemPrompt(live)[last]
		if v.total += updated.tokens - head[last].tokens; v.items != nil {
			v.items[last], v.tokens[last] = updated.msg, updated.tokens
		}
	}
}

func (r *renderer) systemPrompt(instructions string) []item {
	items := make([]item, len(r.head), len(r.head)+1)
	for i, e := range r.head {
		items[i] = item{e.message(), r.counter.entry(e)}
	}
	if instructions == "" {
		return items
	}
	text := markup.Instructions.Wrap(instructions)
	if len(items) == 0 {
		m := System(text)
		return append(items, item{m, r.counter.note(text, m)})
	}
	last, e := &items[len(items)-1], r.head[len(items)-1]
	last.msg.Parts = append(slices.Clip(last.msg.Parts), Part{Kind: PartText, Text: text})
	last.msg.Edited = true
	if t := e.tagged; t == nil || t.probe != r.counter.probe || t.carried != text {
		e.tagged = &tagCache{probe: r.counter.probe, carried: text, tokens: r.counter.message(last.msg)}
	}
	last.tokens = e.tagged.tokens
	return items
}

func (r *renderer) fillBody(v *rendering, y *layout, tagged bool) {
	notes := y.notes()
	tags := tagger{renderer: r, all: v.allTags}
	var speaker Role
	previous, afterGap := -1, false
	for _, e := range y.visible {
		gap := e.index != previous+1 || e.erased().Count > 0
		afterGap = afterGap || gap
		// Nothing may come between a call and its results, unless something did:
		// a tool that runs in the background answers many turns later.
		if gap || (afterGap || len(notes) > 0) && !e.msg.answersCall() {
			text := takeNotes(&notes, e.msg.ID)
			// At the start, a system message would pass for part of the system prompt.
			needsUser := e.msg.Role == RoleAssistant && speaker == RoleAssistant || e.msg.Role != RoleUser && speaker == ""
			if text == "" && afterGap && needsUser {
				text = markup.Gap
			}
			// Some providers refuse a user's message straight after a tool's.
			if afterGap && speaker == RoleTool && (text != "" || e.msg.Role == RoleUser) {
				v.add(Assistant(markup.Gap), r.counter.note("reply", Assistant(markup.Gap)))
			}
			if text != "" {
				v.add(User(text), r.counter.note(text, User(text)))
				speaker = RoleUser
			}
		}
		previous = e.index
		if !e.msg.instructs() {
			speaker, afterGap = e.msg.Role, false
		}
		if !tagged || e.msg.instructs() {
			v.addEntry(e, nil, r.counter.entry(e))
			continue
		}
		parts, tokens := tags.tag(e, r.tally(v.viewSize))
		v.addEntry(e, parts, tokens)
	}
}

// tally counts from the first tagged view's system prompt and tools. If it followed the
// present ones, a date or a nonce in them would rewrite every tag.
func (r *renderer) tally(v viewSize) int {
	return v.total - v.preamble + cmp.Or(r.status.TallyBase, v.preamble)
}

// scaleForNew makes up for that, so that a new message's tally is true.
func (r *renderer) scaleForNew() scale {
	s := r.scale
	if r.status.TallyBase > 0 && r.hasTags() {
		s.Offset += s.size(r.measure(&layout{}, true).preamble - r.status.TallyBase)
	}
	return s
}

// sharedTokens returns the size of the start that v has in common with other.
func (v rendering) sharedTokens(other rendering) int {
	n, same := v.total, true
	for i := range v.items {
		same = same && i < len(other.items) && v.items[i].ID == other.items[i].ID && sameContent(v.items[i], other.items[i])
		if !same {
			n -= v.tokens[i]
		}
	}
	return n
}

// export turns a rendering into a view, whose messages still share parts with the log.
func (r *renderer) export(v rendering) View {
	view := View{
		Messages: v.items, Tokens: r.calibration.Predict(v.total),
		LastEdit: r.status.LastEdit, counted: v.total, probe: r.counter.probe,
	}
	if e := find(r.entries, view.newestID()); e != nil {
		view.newest = contentDigest(e.message())
	}
	return view
}

// visibleUpTo returns copies of the messages in view up to last, untagged.
func (r *renderer) visibleUpTo(last ID) []Message {
	n, _ := search(r.layout.visible, last+1)
	visible := make([]Message, 0, len(r.head)+n)
	for _, entries := range [...][]*entry{r.head, r.layout.visible[:n]} {
		for _, e := range entries {
			visible = append(visible, e.current())
		}
	}
	return cloneAll(visible)
}
