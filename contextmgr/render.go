package contextmgr

import (
	"cmp"
	"slices"
	"strings"

	"github.com/winnow/winnow/internal/count/framing"
	"github.com/winnow/winnow/internal/view/tag"
)

// rendering is a view with its counts. Its messages share parts with the log.
type rendering struct {
	items []item
	total int

	// fixed is the part of total that is not the conversation itself.
	fixed int
}

type item struct {
	msg    Message
	tokens int
}

// shownCache is an entry as last tagged, which saves counting it on every turn.
type shownCache struct {
	probe  digest
	before int
	riding string

	item

	// passed holds the tags that it could not take.
	passed string
}

// render lays out a board. With tagged, it adds the instructions and the tags.
func (c *Conversation) render(b *board, tagged bool) rendering {
	instructions := ""
	if tagged {
		instructions = c.cfg.Pruner.Instructions(c.steadyBudget(), 0)
	}
	r := rendering{items: make([]item, 0, len(c.head)+len(b.visible)+4)}
	r.total = framing.Request + c.toolTokens()
	head := c.renderHead(instructions)
	for _, it := range head {
		r.add(it)
	}
	r.fixed = r.total
	c.renderBody(&r, b, instructions != "")
	if instructions == "" || len(b.visible) == 0 {
		return r
	}
	// Live usage is written last, so that it moves no tally.
	used := b.visible[len(b.visible)-1].scale.total(r.total)
	if live := c.cfg.Pruner.Instructions(c.steadyBudget(), used); live != instructions && live != "" {
		last := len(head) - 1
		r.items[last] = c.renderHead(live)[last]
		r.total += r.items[last].tokens - head[last].tokens
	}
	return r
}

func (r *rendering) add(it item) {
	r.items = append(r.items, it)
	r.total += it.tokens
}

func (c *Conversation) renderHead(instructions string) []item {
	items := make([]item, len(c.head), len(c.head)+1)
	for i, e := range c.head {
		items[i] = item{e.msg, c.counter.entry(e)}
	}
	if instructions == "" {
		return items
	}
	text := instructionsOpen + instructions + instructionsClose
	if len(items) == 0 {
		m := System(text)
		return append(items, item{m, c.counter.note(text, m)})
	}
	last, e := &items[len(items)-1], c.head[len(items)-1]
	last.msg.Parts = append(slices.Clip(last.msg.Parts), Part{Kind: PartText, Text: text})
	last.msg.Edited = true
	if s := e.shown; s == nil || s.probe != c.counter.probe || s.riding != text {
		e.shown = &shownCache{probe: c.counter.probe, riding: text, item: item{tokens: c.counter.message(last.msg)}}
	}
	last.tokens = e.shown.tokens
	return items
}

func (c *Conversation) renderBody(r *rendering, b *board, tagged bool) {
	notes := b.notes()
	addNote := func(text string) {
		m := User(text)
		r.add(item{m, c.counter.note(text, m)})
	}
	var riding string
	hopeless := 2 * c.countedLimit()
	var speaker Role
	previous, afterGap := -1, false
	for _, e := range b.visible {
		gap := e.index != previous+1 || e.erased().Count > 0
		afterGap = afterGap || gap
		// Nothing may come between a call and its results, unless something did:
		// a tool that runs in the background answers many turns later.
		if !e.msg.answersCall() || gap {
			text := takeNotes(&notes, e.msg.ID)
			// At the start, a system message would pass for part of the system prompt.
			needsUser := e.msg.Role == RoleAssistant && speaker == RoleAssistant || e.msg.Role != RoleUser && speaker == ""
			if text == "" && afterGap && needsUser {
				text = gapMarker
			}
			if text != "" {
				addNote(text)
				speaker = RoleUser
			}
		}
		previous = e.index
		if !e.msg.instructs() {
			speaker, afterGap = e.msg.Role, false
		}
		if !tagged || e.msg.instructs() {
			r.add(item{e.current(), c.counter.entry(e)})
			continue
		}
		shown := c.tag(e, r.total, riding, hopeless)
		r.add(shown.item)
		riding = shown.passed
	}
}

type note struct {
	anchor ID
	text   string
}

func (b *board) notes() []note {
	var notes []note
	if b.summary != nil && !b.summaryShed {
		notes = append(notes, note{b.summary.Anchor, summaryHeading + "\n" + string(b.summary.Text)})
	}
	if b.breadcrumb != nil && !b.breadcrumbShed {
		text := cmp.Or(string(b.breadcrumb.Text), "Messages that were no longer needed have been removed.")
		notes = append(notes, note{b.breadcrumb.Anchor, breadcrumbHeading + "\n" + text})
	}
	if b.ledger.Text != "" {
		notes = append(notes, note{b.ledger.Anchor, ledgerHeading + "\n" + string(b.ledger.Text)})
	}
	slices.SortStableFunc(notes, func(a, b note) int { return cmp.Compare(a.anchor, b.anchor) })
	return notes
}

// takeNotes removes the notes that go before the message id, and joins them.
func takeNotes(notes *[]note, id ID) string {
	var texts []string
	for len(*notes) > 0 && (*notes)[0].anchor < id {
		texts, *notes = append(texts, (*notes)[0].text), (*notes)[1:]
	}
	return strings.Join(texts, "\n\n")
}

// tag labels an entry that comes after before tokens, and after messages whose
// tags are still riding. A view that passes hopeless tokens is never sent, so
// from there on the tag is counted apart, and the text not again.
func (c *Conversation) tag(e *entry, before int, riding string, hopeless int) *shownCache {
	tokens := c.counter.entry(e)
	exact := before+tokens <= hopeless
	if s := e.shown; exact && s != nil && s.probe == c.counter.probe && s.before == before && s.riding == riding {
		return s
	}
	m := e.current()
	line := func(total int) string { return tag.Line(int(m.ID), e.scale.size(tokens), e.scale.total(total)) }
	shown := &shownCache{probe: c.counter.probe, before: before, riding: riding}
	part := taggablePart(m)
	if part < 0 {
		shown.item, shown.passed = item{m, tokens}, riding+line(before+tokens)
		e.shown = shown
		return shown
	}
	estimate := tokens + c.counter.Count(riding+line(before+tokens))
	m.Parts, m.Edited = slices.Clone(m.Parts), true
	m.Parts[part].Text = riding + line(before+estimate) + m.Parts[part].Text
	if !exact {
		shown.item = item{m, estimate}
		return shown
	}
	shown.item = item{m, c.counter.message(m)}
	e.shown = shown
	return shown
}

// taggablePart returns the part to put a tag in, or -1. A message with
// reasoning takes none, since signatures may cover the text around them.
func taggablePart(m Message) int {
	if m.has(PartReasoning) {
		return -1
	}
	return slices.IndexFunc(m.Parts, func(p Part) bool {
		return !p.Sealed && (p.Kind == PartToolResult && m.Role != RoleAssistant || p.Kind == PartText && p.Text != "")
	})
}

// sharedTokens returns the size of the start that r has in common with other.
func (r rendering) sharedTokens(other rendering) int {
	n := r.total
	for i, it := range r.items {
		if i >= len(other.items) || it.msg.ID != other.items[i].msg.ID || !sameContent(it.msg, other.items[i].msg) {
			for _, rest := range r.items[i:] {
				n -= rest.tokens
			}
			break
		}
	}
	return n
}

func (c *Conversation) export(r rendering) View {
	view := View{
		Messages: make([]Message, len(r.items)), Tokens: c.calibration().Predict(r.total),
		LastEdit: c.status.LastEdit, counted: r.total, probe: c.counter.probe,
	}
	for i, it := range r.items {
		view.Messages[i] = it.msg.clone()
	}
	return view
}

// wantsTags reports whether views should carry the instructions and tags.
func (c *Conversation) wantsTags() bool { return c.pruning() && !c.status.Plain }

func (c *Conversation) renderCurrent() rendering {
	return c.render(c.currentBoard(), c.wantsTags() && !c.status.Untagged)
}
