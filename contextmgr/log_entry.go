package contextmgr

import (
	"cmp"
	"math"
	"slices"
)

// entry is a message in the log, and what the edits have made of it. A short
// message is smaller than its entry, so what few entries have is behind pointers,
// and the flags stand together.
type entry struct {
	msg    essentials
	labels *labels

	// size is the count when it was added. It serves only for statistics.
	size int

	// scale is frozen, so that calibrating never changes a tag already sent.
	scale scale

	past *past

	// index is the place in the log.
	index int

	// Rendering fills these in, to save counting on every request.
	counted countCache
	tagged  *tagCache

	// These four are derived by replaying the edits. Restored says that someone asked
	// to have it back, and wasHidden lets an older view be recognised after a restore.
	hiddenBy            *edit
	rewording           *rewording
	restored, wasHidden bool

	// Unpinned says that a pin was taken off, which copies from a view still carry.
	pinned, unpinned, edited bool

	standing
}

// standing is how an entry relates to a caller's history.
type standing struct {
	// Optional says that a history need not hold the message.
	Optional bool `json:"optional,omitempty"`

	// Blank says that it only keeps the place of an erased message, and AfterGap
	// that an erased message came directly before it.
	Blank    bool `json:"blank,omitempty"`
	AfterGap bool `json:"after_gap,omitempty"`
}

// recallMarks are on a reply in a recall step. OwnTool names the tool whose calls
// were kept from the client. Copy is the contentDigest of what it got, on a reply
// that ends such recalls.
type recallMarks struct {
	OwnTool text   `json:"own_tool,omitempty"`
	Copy    digest `json:"copy,omitempty"`
}

// past is never changed in place.
type past struct {
	expired erasedRun // directly before the entry
	ids     []ID      // that it had before it made way for a reply
	marks   recallMarks
}

func (e *entry) setPast(expired erasedRun, ids []ID, marks recallMarks) {
	e.past = nil
	if expired != (erasedRun{}) || len(ids) > 0 || marks != (recallMarks{}) {
		e.past = &past{expired, ids, marks}
	}
}

func (e *entry) formerIDs() []ID {
	if e.past == nil {
		return nil
	}
	return e.past.ids
}

func (e *entry) marks() recallMarks {
	if e.past == nil {
		return recallMarks{}
	}
	return e.past.marks
}

func (e *entry) setMarks(marks recallMarks) { e.setPast(e.expired(), e.formerIDs(), marks) }

// rewording is how a visible message differs from its original. It is never
// changed in place, since a draft's entry shares it with the log's.
type rewording struct {
	cuts     []cut
	cutBy    *edit
	recalled string
}

// cut replaces the text of one part. A media part gives way to the text.
type cut struct {
	Message ID   `json:"message"`
	Part    int  `json:"part"`
	Text    text `json:"text"`
}

// scale turns our count into the provider's. The zero value changes nothing.
type scale struct {
	Ratio  float64 `json:"ratio"`
	Offset int     `json:"offset"`
}

func (s scale) size(tokens int) int  { return int(math.Round(float64(tokens) * cmp.Or(s.Ratio, 1))) }
func (s scale) total(tokens int) int { return max(0, s.size(tokens)+s.Offset) }

func (e *entry) hidden() bool { return e.hiddenBy != nil }

// forget drops what was worked out from the entry's current form.
func (e *entry) forget() { e.counted, e.tagged = countCache{}, nil }

// current returns the message as the edits leave it, untagged. It may share
// its parts with the log.
func (e *entry) current() Message {
	m := e.message()
	if len(e.cuts()) == 0 && e.recalled() == "" {
		return m
	}
	m.Edited, m.Parts = true, make([]Part, 0, len(m.Parts)+1)
	var added []Part
	for i, p := range e.msg.Parts {
		c, isCut := e.cutOf(i)
		switch {
		case !isCut:
			m.Parts = append(m.Parts, p)
		case p.Kind != PartMedia:
			p.Text = c
			m.Parts = append(m.Parts, p)
		case c != "":
			added = append(added, Part{Kind: PartText, Text: c})
		}
	}
	if e.recalled() != "" {
		added = append(added, Part{Kind: PartText, Text: e.recalled()})
	}
	m.Parts = append(m.Parts, added...)
	return m
}

func (e *entry) cutOf(part int) (string, bool) {
	if i, ok := slices.BinarySearchFunc(e.cuts(), part, func(c cut, part int) int { return c.Part - part }); ok {
		return string(e.cuts()[i].Text), true
	}
	return "", false
}

func (e *entry) reworded() rewording {
	if e.rewording == nil {
		return rewording{}
	}
	return *e.rewording
}

func (e *entry) cuts() []cut      { return e.reworded().cuts }
func (e *entry) cutBy() *edit     { return e.reworded().cutBy }
func (e *entry) recalled() string { return e.reworded().recalled }

// setCuts adds cuts, which take the place of any earlier ones of the same parts.
func (e *entry) setCuts(cuts []cut, by *edit) {
	all := slices.Concat(cuts, e.cuts())
	slices.SortStableFunc(all, func(a, b cut) int { return a.Part - b.Part })
	e.rewording = &rewording{slices.CompactFunc(all, func(a, b cut) bool { return a.Part == b.Part }), by, e.recalled()}
}

func (e *entry) setRecalled(text string) {
	if text != e.recalled() {
		e.rewording = &rewording{e.cuts(), e.cutBy(), text}
	}
}

// search returns where id is, or would be, in entries sorted by ID.
func search(entries []*entry, id ID) (int, bool) {
	return slices.BinarySearchFunc(entries, id, func(e *entry, id ID) int { return cmp.Compare(e.msg.ID, id) })
}

func find(entries []*entry, id ID) *entry {
	if i, ok := search(entries, id); ok {
		return entries[i]
	}
	return nil
}

func idsOf(entries []*entry) []ID {
	ids := make([]ID, len(entries))
	for i, e := range entries {
		ids[i] = e.msg.ID
	}
	return ids
}

func (e *entry) bytes() int {
	n := len(e.msg.Native)
	for i := range e.msg.Parts {
		n += len(e.msg.Parts[i].Text)
	}
	return n
}

func (e *entry) archived() bool { return e.hidden() || len(e.cuts()) > 0 }

type countCache struct {
	probe  digest
	tokens int
}

// tagCache is an entry as last tagged, and what that depended on.
type tagCache struct {
	probe   digest
	before  int
	carried string // the tags of earlier messages, or else the instructions

	parts  []Part
	tokens int

	// passed holds the tags that it could not take. It then has no parts.
	passed string
}
