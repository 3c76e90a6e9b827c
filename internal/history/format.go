package history

import (
	"fmt"
	"slices"
	"time"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/content"
)

// Change is one change to the log, in the stored format. One field is set.
type Change struct {
	System    *[]storedMessage `json:"system,omitempty"`
	Message   *storedMessage   `json:"message,omitempty"`
	Replace   []Replacement    `json:"replace,omitempty"`
	Erasures  *[]Erasure       `json:"erasures,omitempty"`
	Edit      *Edit            `json:"edit,omitempty"`
	Record    *Record          `json:"ledger,omitempty"`
	Proposals *[]Proposal      `json:"proposals,omitempty"`
	Ready     *ReadySummary    `json:"ready,omitempty"`
	Pin       *PinChange       `json:"pin,omitempty"`
	Rewind    *message.ID      `json:"rewind,omitempty"`
	Turn      *Turn            `json:"turn,omitempty"`
	Status    *Status          `json:"status,omitempty"`
}

type PinChange struct {
	Message message.ID `json:"message"`
	Pinned  bool       `json:"pinned"`
}

type storedMessage struct {
	ID      message.ID   `json:"id"`
	Role    message.Role `json:"role"`
	Parts   []storedPart `json:"parts"`
	Native  Text         `json:"native,omitempty"`
	Speaker Text         `json:"speaker,omitempty"`
	Time    time.Time    `json:"time,omitzero"`
	Key     Text         `json:"key,omitempty"`
	Pinned  bool         `json:"pinned,omitempty"`
	Edited  bool         `json:"edited,omitempty"`
	Size    int          `json:"size,omitempty"`
	Scale   Scale        `json:"scale,omitzero"`
	Erased  ExpiredRun   `json:"erased,omitzero"`

	WasHidden bool         `json:"was_hidden,omitempty"`
	Formerly  []message.ID `json:"formerly,omitempty"`
	standing
	RecallMarks
}

type storedPart struct {
	Kind   message.PartKind `json:"kind"`
	Text   Text             `json:"text,omitempty"`
	CallID Text             `json:"call_id,omitempty"`
	Name   Text             `json:"name,omitempty"`
	Media  *storedMedia     `json:"media,omitempty"`
	Source int              `json:"source,omitempty"`
	Sealed bool             `json:"sealed,omitempty"`
	Open   bool             `json:"open,omitempty"`
	Failed bool             `json:"failed,omitempty"`
}

type storedMedia struct {
	Type     Text          `json:"type,omitempty"`
	Width    int           `json:"width,omitempty"`
	Height   int           `json:"height,omitempty"`
	Pages    int           `json:"pages,omitempty"`
	Duration time.Duration `json:"nanoseconds,omitempty"`
	Detail   Text          `json:"detail,omitempty"`
	Ref      Text          `json:"ref,omitempty"`
	Title    Text          `json:"title,omitempty"`
}

// Stored returns the entry in the stored format.
func (e *Entry) Stored() storedMessage {
	m := e.Message()
	s := storedMessage{
		ID: m.ID, Role: m.Role, Parts: make([]storedPart, len(m.Parts)), Native: Text(m.Native),
		Pinned: m.Pinned, Edited: m.Edited, Size: e.Size, Scale: e.Scale, Erased: e.Expired(), WasHidden: e.WasHidden && !e.Hidden(),
		Speaker: Text(m.Speaker), Time: m.Time, Key: Text(m.Key), Formerly: e.formerIDs(), standing: e.standing, RecallMarks: e.Marks(),
	}
	for i, p := range m.Parts {
		s.Parts[i] = storedPart{p.Kind, Text(p.Text), Text(p.CallID), Text(p.Name), nil, p.Source, p.Sealed, p.Open, p.Failed}
		if d := p.Media; d != nil {
			s.Parts[i].Media = &storedMedia{Text(d.Type), d.Width, d.Height, d.Pages, d.Duration, Text(d.Detail), Text(d.Ref), Text(d.Title)}
		}
	}
	return s
}

func (s *storedMessage) entry() (*Entry, error) {
	m := message.Message{ID: s.ID, Role: s.Role, Native: string(s.Native), Pinned: s.Pinned, Edited: s.Edited}
	m.Speaker, m.Time, m.Key = string(s.Speaker), s.Time, string(s.Key)
	if len(s.Parts) > 0 {
		m.Parts = make([]message.Part, len(s.Parts))
	}
	for i, p := range s.Parts {
		m.Parts[i] = message.Part{Kind: p.Kind, Text: string(p.Text), CallID: string(p.CallID), Name: string(p.Name), Source: p.Source, Sealed: p.Sealed, Open: p.Open, Failed: p.Failed}
		if d := p.Media; d != nil {
			m.Parts[i].Media = &message.Media{Type: string(d.Type), Width: d.Width, Height: d.Height, Pages: d.Pages, Duration: d.Duration, Detail: string(d.Detail), Ref: string(d.Ref), Title: string(d.Title)}
		}
	}
	if err := content.Validate(m); err != nil {
		return nil, fmt.Errorf("%v: %w", s.ID, err)
	}
	if s.Erased.Count < 0 || s.Erased.Count >= int(s.ID) {
		return nil, fmt.Errorf("%v cannot follow %d erased messages", s.ID, s.Erased.Count)
	}
	content.ShareText(&m)
	e := NewEntry(m, s.Scale)
	e.Size, e.standing, e.WasHidden = s.Size, s.standing, s.WasHidden
	e.setRare(s.Erased, s.Formerly, s.RecallMarks)
	return e, nil
}

// SystemChange replaces the system prompt with head.
func SystemChange(head []*Entry) Change {
	stored := make([]storedMessage, len(head))
	for i, e := range head {
		stored[i] = e.Stored()
	}
	return Change{System: &stored}
}

func (s *Snapshot) StatusChange() Change { return Change{Status: new(s.Status)} }

// Changes returns the fewest changes that give this log. They share nothing
// with it that can change.
func (s *Snapshot) Changes() []Change {
	changes := make([]Change, 0, len(s.Entries)+len(s.Edits)+len(s.Turns)+keptRecords+3)
	changes = append(changes, SystemChange(s.Head))
	for _, e := range s.Entries {
		changes = append(changes, Change{Message: new(e.Stored())})
		if e.Unpinned {
			changes = append(changes, Change{Pin: &PinChange{Message: e.Msg.ID}})
		}
	}
	for _, ed := range s.Edits {
		changes = append(changes, Change{Edit: new(*ed)})
	}
	for _, n := range s.Records {
		changes = append(changes, Change{Record: &n})
	}
	for _, t := range s.Turns {
		changes = append(changes, Change{Turn: &t})
	}
	if len(s.Proposals) > 0 {
		changes = append(changes, Change{Proposals: new(slices.Clone(s.Proposals))})
	}
	if len(s.Erasures) > 0 {
		changes = append(changes, Change{Erasures: new(s.Erasures)})
	}
	if s.Ready != nil {
		changes = append(changes, Change{Ready: s.Ready})
	}
	return append(changes, s.StatusChange())
}
