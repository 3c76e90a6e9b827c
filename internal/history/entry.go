package history

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/content"
)

// Entry is a message in the log, and what the edits have made of it. A short
// message is smaller than its entry, so what few entries have is behind pointers,
// and the flags stand together.
type Entry struct {
	Msg    essentials
	labels *labels

	// Size is the count when it was added. It serves only for statistics.
	Size int

	// Scale is frozen, so that calibrating never changes a tag already sent.
	Scale Scale

	rare *rare

	// Index is the place in the log.
	Index int

	// Rendering fills these in, to save counting on every request.
	Counted CountCache
	Tagged  *TagCache

	// These four are derived by replaying the edits. Restored says that someone asked
	// to have it back, and WasHidden lets an older view be recognised after a restore.
	HiddenBy            *Edit
	Rewording           *rewording
	Restored, WasHidden bool

	// Unpinned says that a pin was taken off, which copies from a view still carry.
	Pinned, Unpinned, Edited bool

	standing
}

// essentials are the fields of a Message that nearly every one has.
type essentials struct {
	ID     message.ID
	Role   message.Role
	Parts  []message.Part
	Native string
}

func (m *essentials) Has(kind message.PartKind) bool { return content.HasPart(m.Parts, kind) }

func (m *essentials) Instructs() bool { return content.Instructing(m.Role) }

func (m *essentials) AnswersCall() bool {
	return m.Role == message.RoleTool || m.Has(message.PartToolResult)
}

// labels are the others. They are never changed in place.
type labels struct {
	speaker, key string
	time         time.Time
}

func NewEntry(m message.Message, scale Scale) *Entry {
	e := &Entry{Scale: scale}
	e.setMessage(m)
	return e
}

func (e *Entry) setMessage(m message.Message) {
	e.Msg, e.labels, e.Pinned, e.Edited = essentials{m.ID, m.Role, m.Parts, m.Native}, nil, m.Pinned, m.Edited
	if m.Speaker != "" || m.Key != "" || !m.Time.IsZero() {
		e.labels = &labels{m.Speaker, m.Key, m.Time}
	}
}

// Message returns the original, which shares its parts with the log.
func (e *Entry) Message() message.Message {
	m := message.Message{ID: e.Msg.ID, Role: e.Msg.Role, Parts: e.Msg.Parts, Native: e.Msg.Native, Pinned: e.Pinned, Edited: e.Edited}
	if l := e.labels; l != nil {
		m.Speaker, m.Key, m.Time = l.speaker, l.key, l.time
	}
	return m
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

// RecallMarks are on a reply in a recall step. OwnTool names the tools whose calls
// were kept from the client. Copy is the digest of what it got, on a reply
// that ends such recalls.
type RecallMarks struct {
	OwnTool Text           `json:"own_tool,omitempty"`
	Copy    content.Digest `json:"copy,omitempty"`
}

// rare is never changed in place.
type rare struct {
	expired ExpiredRun   // directly before the entry
	ids     []message.ID // that it had before it made way for a reply
	marks   RecallMarks
}

func (e *Entry) setRare(expired ExpiredRun, ids []message.ID, marks RecallMarks) {
	e.rare = nil
	if expired.Count > 0 || len(ids) > 0 || marks != (RecallMarks{}) {
		e.rare = &rare{expired, ids, marks}
	}
}

func orZero[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}

func (e *Entry) formerIDs() []message.ID { return orZero(e.rare).ids }

// firstID is the ID that the entry had at first, under which a model may have read it.
func (e *Entry) firstID() message.ID {
	if former := e.formerIDs(); len(former) > 0 {
		return former[0]
	}
	return e.Msg.ID
}

// Marks are zero unless the entry is a reply in a recall step.
func (e *Entry) Marks() RecallMarks { return orZero(e.rare).marks }

func (e *Entry) SetMarks(marks RecallMarks) { e.setRare(e.Expired(), e.formerIDs(), marks) }

// rewording is how a visible message differs from its original. It is never
// changed in place, since a draft's entry shares it with the log's.
type rewording struct {
	cuts     []Cut
	cutBy    *Edit
	recalled string
}

// Cut replaces the text of one part. A media part gives way to the text.
type Cut struct {
	Message message.ID `json:"message"`
	Part    int        `json:"part"`
	Text    Text       `json:"text"`
}

// Scale turns our count into the provider's. The zero value changes nothing.
type Scale struct {
	Ratio  float64 `json:"ratio"`
	Offset int     `json:"offset"`
}

// Size scales a part of a request.
func (s Scale) Size(tokens int) int { return int(math.Round(float64(tokens) * cmp.Or(s.Ratio, 1))) }

// Total scales a whole request, which also bears the offset.
func (s Scale) Total(tokens int) int { return max(0, s.Size(tokens)+s.Offset) }

func (e *Entry) Hidden() bool { return e.HiddenBy != nil }

// forget drops what was worked out from the entry's current form.
func (e *Entry) forget() { e.Counted, e.Tagged = CountCache{}, nil }

// Current returns the message as the edits leave it, untagged. It may share
// its parts with the log.
func (e *Entry) Current() message.Message {
	m := e.Message()
	if len(e.Cuts()) == 0 && e.Recalled() == "" {
		return m
	}
	m.Edited, m.Parts = true, make([]message.Part, 0, len(m.Parts)+1)
	var added []message.Part
	for i, p := range e.Msg.Parts {
		c, isCut := e.CutOf(i)
		switch {
		case !isCut:
			m.Parts = append(m.Parts, p)
		case p.Kind != message.PartMedia:
			p.Text = c
			m.Parts = append(m.Parts, p)
		case c != "":
			added = append(added, message.Part{Kind: message.PartText, Text: c})
		}
	}
	if e.Recalled() != "" {
		added = append(added, message.Part{Kind: message.PartText, Text: e.Recalled()})
	}
	m.Parts = append(m.Parts, added...)
	return m
}

// CutOf returns the text that replaces a part, if any does.
func (e *Entry) CutOf(part int) (string, bool) {
	if i, ok := slices.BinarySearchFunc(e.Cuts(), part, func(c Cut, part int) int { return c.Part - part }); ok {
		return string(e.Cuts()[i].Text), true
	}
	return "", false
}

func (e *Entry) Cuts() []Cut { return orZero(e.Rewording).cuts }

// CutBy returns the latest edit that cut the entry, or nil.
func (e *Entry) CutBy() *Edit { return orZero(e.Rewording).cutBy }

// Recalled returns the quotes of hidden messages that the view adds to the entry.
func (e *Entry) Recalled() string { return orZero(e.Rewording).recalled }

// SetCuts adds cuts, which take the place of any earlier ones of the same parts.
func (e *Entry) SetCuts(cuts []Cut, by *Edit) {
	all := slices.Concat(cuts, e.Cuts())
	slices.SortStableFunc(all, func(a, b Cut) int { return a.Part - b.Part })
	e.Rewording = &rewording{slices.CompactFunc(all, func(a, b Cut) bool { return a.Part == b.Part }), by, e.Recalled()}
}

func (e *Entry) SetRecalled(text string) {
	if text != e.Recalled() {
		e.Rewording = &rewording{e.Cuts(), e.CutBy(), text}
	}
}

func (e *Entry) bytes() int {
	n := len(e.Msg.Native)
	for i := range e.Msg.Parts {
		n += len(e.Msg.Parts[i].Text)
	}
	return n
}

// Archived reports whether the view lacks any of the entry.
func (e *Entry) Archived() bool { return e.Hidden() || len(e.Cuts()) > 0 }

// CountCache is an entry's size, and the tokenizer that counted it. Every entry has one,
// and wider counts would put it in a larger size class of the allocator.
type CountCache struct {
	Fingerprint content.Digest
	Tokens      int32
	Unreasoned  int32 // without its reasoning; zero until it is needed
}

// TagCache is an entry as last tagged, and what that depended on.
type TagCache struct {
	Fingerprint content.Digest
	Before      int
	Carried     string // the tags of earlier messages, or else the instructions

	Parts  []message.Part
	Tokens int

	// Passed holds the tags that it could not take. It then has no parts.
	Passed string
}
