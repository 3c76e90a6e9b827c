// Package render turns a snapshot of the log into a view, with its sizes.
package render

import (
	"cmp"
	"slices"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/config"
	"github.com/winnow/winnow/internal/content"
	"github.com/winnow/winnow/internal/count/calibrate"
	"github.com/winnow/winnow/internal/count/framing"
	"github.com/winnow/winnow/internal/history"
	"github.com/winnow/winnow/internal/view/markup"
)

// Renderer turns a snapshot into views, with their sizes. It is made afresh
// whenever the log's status may have changed.
type Renderer struct {
	*history.Snapshot
	Cfg      *config.Config
	Counter  *Counter
	Settings config.Settings

	// edited says that the view has been edited, or is about to be.
	edited      bool
	statedLimit int

	// TagsWanted says that views should carry the instructions and tags.
	TagsWanted bool

	// Calibration and scale turn our counts into the provider's: the one for a
	// whole request, the other for a message.
	Calibration calibrate.Model
	Scale       history.Scale
	Budget      budget
}

func New(s *history.Snapshot, cfg *config.Config, counter *Counter) *Renderer {
	var learnt calibrate.Model
	if s.Status.Fingerprint == counter.Fingerprint {
		learnt = s.Status.Calibration
	}
	r := Renderer{Snapshot: s, Cfg: cfg, Counter: counter.forLog(s), Settings: s.Status.InForce(cfg)}
	r.edited, r.statedLimit = len(s.Edits) > 0, s.Status.StatedLimit
	return new(r.CalibratedBy(learnt))
}

// AfterEdit returns the renderer with all that waits for an edit: the instructions, the
// tags, the transport's tool, and the budget as it now is.
func (r Renderer) AfterEdit() *Renderer {
	r.edited, r.statedLimit = true, 0
	return new(r.CalibratedBy(r.Calibration))
}

// Untouched reports whether the view is just the caller's history.
func (r *Renderer) Untouched() bool { return r.Status.Start == history.Lazy && !r.edited }

// OwnToolTokens is the room for the transport's tool, or zero while it is not offered.
func (r *Renderer) OwnToolTokens() int {
	if r.edited || r.Status.Start == history.Eager {
		return r.Status.OwnToolTokens
	}
	return 0
}

// Rendering is a view with its counts. Its messages share parts with the log.
type Rendering struct {
	items  []message.Message
	tokens []int // of each item
	ViewSize

	// allTags asks for tags even in a view that is far too long to be sent.
	allTags bool
}

type ViewSize struct {
	// Preamble is the part of total that comes before the conversation itself.
	Total, Preamble int
	Messages        int
}

type item struct {
	msg    message.Message
	tokens int
}

func (v *Rendering) add(m message.Message, tokens int) {
	if v.items != nil {
		v.items, v.tokens = append(v.items, m), append(v.tokens, tokens)
	}
	v.Total += tokens
	v.Messages++
}

// addEntry builds no message for a view that is only measured.
func (v *Rendering) addEntry(e *history.Entry, tagged []message.Part, tokens int) {
	if v.items != nil {
		v.items, v.tokens = append(v.items, shownWith(e, tagged)), append(v.tokens, tokens)
	}
	v.Total += tokens
	v.Messages++
}

func (r *Renderer) Pruning() bool {
	return r.Cfg.Pruner != nil && !r.Settings.PausePruning && !r.Untouched()
}

// HasTags reports whether the instructions and tags are wanted, and have room.
func (r *Renderer) HasTags() bool { return r.TagsWanted && !r.Status.Untagged }

// Current renders the log as it stands.
func (r *Renderer) Current() Rendering {
	return r.layOut(Rendering{allTags: true}, &r.Layout, r.HasTags())
}

// Size measures the log as it stands.
func (r *Renderer) Size() ViewSize { return r.Measure(&r.Layout, r.HasTags()) }

// Preamble is the size of what comes before the conversation itself.
func (r *Renderer) Preamble(tagged bool) int { return r.Measure(&history.Layout{}, tagged).Preamble }

// Render lays out a view. With tagged, it adds the instructions and the tags.
func (r *Renderer) Render(y *history.Layout, tagged bool) Rendering {
	return r.layOut(Rendering{}, y, tagged)
}

func (r *Renderer) layOut(v Rendering, y *history.Layout, tagged bool) Rendering {
	n := len(r.Head) + len(y.Visible) + 4
	v.items, v.tokens = make([]message.Message, 0, n), make([]int, 0, n)
	r.fill(&v, y, tagged)
	return v
}

// Measure is render for the size alone.
func (r *Renderer) Measure(y *history.Layout, tagged bool) ViewSize {
	var v Rendering
	r.fill(&v, y, tagged)
	return v.ViewSize
}

func (r *Renderer) fill(v *Rendering, y *history.Layout, tagged bool) {
	r.Checkpoint()
	instructions := ""
	if tagged {
		instructions = r.instructions(0)
	}
	v.Total = framing.Request + r.ToolTokens() + r.OwnToolTokens()
	head := r.systemPrompt(instructions)
	for _, it := range head {
		v.add(it.msg, it.tokens)
	}
	v.Preamble = v.Total
	r.fillBody(v, y, instructions != "")
	if instructions == "" || len(y.Visible) == 0 {
		return
	}
	// Live usage is written last, so that it moves no tally.
	used := y.Visible[len(y.Visible)-1].Scale.Total(r.tally(v.ViewSize))
	if live := r.instructions(used); live != instructions && live != "" {
		last := len(head) - 1
		updated := r.systemPrompt(live)[last]
		if v.Total += updated.tokens - head[last].tokens; v.items != nil {
			v.items[last], v.tokens[last] = updated.msg, updated.tokens
		}
	}
}

// AsksOnce reports whether the model is to suggest only when it is asked, before an edit.
func (r *Renderer) AsksOnce() bool { return r.Status.Start == history.Lazy }

func (r *Renderer) instructions(used int) string {
	text := r.Cfg.Pruner.Instructions(r.Budget.Stated, used)
	if text != "" && r.AsksOnce() {
		text += "\n" + markup.WhenAsked
	}
	return text
}

func (r *Renderer) systemPrompt(instructions string) []item {
	items := make([]item, len(r.Head), len(r.Head)+1)
	for i, e := range r.Head {
		items[i] = item{e.Message(), r.Counter.Entry(e)}
	}
	if instructions == "" {
		return items
	}
	text := markup.Instructions.Wrap(instructions)
	if len(items) == 0 {
		m := message.WithText(message.RoleSystem, text)
		return append(items, item{m, r.Counter.note(text, m)})
	}
	last, e := &items[len(items)-1], r.Head[len(items)-1]
	last.msg.Parts = append(slices.Clip(last.msg.Parts), message.Part{Kind: message.PartText, Text: text})
	last.msg.Edited = true
	if t := e.Tagged; t == nil || t.Fingerprint != r.Counter.Fingerprint || t.Carried != text {
		e.Tagged = &history.TagCache{Fingerprint: r.Counter.Fingerprint, Carried: text, Tokens: r.Counter.Message(last.msg)}
	}
	last.tokens = e.Tagged.Tokens
	return items
}

func (r *Renderer) fillBody(v *Rendering, y *history.Layout, tagged bool) {
	notes := Notes(y)
	tags := tagger{Renderer: r, all: v.allTags}
	var speaker message.Role
	previous, afterGap, asked := -1, false, false
	for _, e := range y.Visible {
		gap := e.Index != previous+1 || e.FollowsLoss()
		afterGap = afterGap || gap
		// Nothing may come between a call and its results, unless something did:
		// a tool that runs in the background answers many turns later.
		if gap || (afterGap || len(notes) > 0) && !e.Msg.AnswersCall() {
			text := takeNotes(&notes, e.Msg.ID)
			// At the start, a system message would pass for part of the system prompt.
			needsUser := e.Msg.Role == message.RoleAssistant && speaker == message.RoleAssistant || e.Msg.Role != message.RoleUser && speaker == ""
			// Or else the reply would seem to be the answer to words that had another.
			needsUser = needsUser || e.Msg.Role == message.RoleAssistant && asked && r.Cfg.MaxMessages == 0
			if text == "" && afterGap && needsUser {
				text = markup.Gap
			}
			// Some providers refuse a user's message straight after a tool's.
			if afterGap && speaker == message.RoleTool && (text != "" || e.Msg.Role == message.RoleUser) {
				v.add(message.WithText(message.RoleAssistant, markup.Gap), r.Counter.note("reply", message.WithText(message.RoleAssistant, markup.Gap)))
			}
			if text != "" {
				v.add(message.WithText(message.RoleUser, text), r.Counter.note(text, message.WithText(message.RoleUser, text)))
				speaker = message.RoleUser
			}
		}
		previous = e.Index
		if !e.Msg.Instructs() {
			speaker, afterGap, asked = e.Msg.Role, false, e.Spoken()
		}
		if !tagged || e.Msg.Instructs() {
			v.addEntry(e, nil, r.Counter.Entry(e))
			continue
		}
		parts, tokens := tags.tag(e, r.tally(v.ViewSize))
		v.addEntry(e, parts, tokens)
	}
}

// tally counts from the first tagged view's system prompt and tools. If it followed the
// present ones, a date or a nonce in them would rewrite every tag.
func (r *Renderer) tally(v ViewSize) int {
	return v.Total - v.Preamble + cmp.Or(r.Status.TallyBase, v.Preamble)
}

// ScaleForNew makes up for that, so that a new message's tally is true.
func (r *Renderer) ScaleForNew() history.Scale {
	s := r.Scale
	if r.Status.TallyBase > 0 && r.HasTags() {
		s.Offset += s.Size(r.Preamble(true) - r.Status.TallyBase)
	}
	return s
}

// SharedTokens returns the size of the start that v has in common with other.
func (v Rendering) SharedTokens(other Rendering) int {
	n, same := v.Total, true
	for i := range v.items {
		same = same && i < len(other.items) && v.items[i].ID == other.items[i].ID && content.Same(v.items[i], other.items[i])
		if !same {
			n -= v.tokens[i]
		}
	}
	return n
}

// HeadTokens returns the size of what comes before the first reply or note.
func (v Rendering) HeadTokens() int {
	n, ended := v.Total, false
	for i, m := range v.items {
		if ended = ended || m.Role == message.RoleAssistant || m.ID == 0 && !content.Instructs(m); ended {
			n -= v.tokens[i]
		}
	}
	return n
}

// Export turns a rendering into a view, whose messages still share parts with the log.
func (r *Renderer) Export(v Rendering) View {
	view := View{
		Messages: v.items, Tokens: r.Calibration.Predict(v.Total),
		LastEdit: r.Status.LastEdit, Stamp: Stamp{Counted: v.Total, Fingerprint: r.Counter.Fingerprint},
		Untouched: r.Untouched(), OffersTool: r.OwnToolTokens() > 0,
	}
	if e := history.Find(r.Entries, view.NewestID()); e != nil {
		view.Newest = content.DigestOf(e.Message())
	}
	return view
}

// VisibleUpTo returns copies of the messages in view up to last, untagged.
func (r *Renderer) VisibleUpTo(last message.ID) []message.Message {
	n, _ := history.Position(r.Layout.Visible, last+1)
	visible := make([]message.Message, 0, len(r.Head)+n)
	for _, entries := range [...][]*history.Entry{r.Head, r.Layout.Visible[:n]} {
		for _, e := range entries {
			visible = append(visible, e.Current())
		}
	}
	return content.CloneAll(visible)
}
