package contextmgr

import (
	"fmt"
	"slices"
	"time"
)

// record is one change to the log, in the stored format. One field is set.
type record struct {
	System    *[]storedMessage `json:"system,omitempty"`
	Message   *storedMessage   `json:"message,omitempty"`
	Replace   []replacement    `json:"replace,omitempty"`
	Erasures  *[]erasure       `json:"erasures,omitempty"`
	Edit      *edit            `json:"edit,omitempty"`
	Ledger    *ledgerNote      `json:"ledger,omitempty"`
	Proposals *[]proposal      `json:"proposals,omitempty"`
	Ready     *readySummary    `json:"ready,omitempty"`
	Pin       *pinRecord       `json:"pin,omitempty"`
	Rewind    *ID              `json:"rewind,omitempty"`
	Turn      *turn            `json:"turn,omitempty"`
	Status    *status          `json:"status,omitempty"`

	// Renew is a known message in a new encoding, such as with a cache marker. It
	// is not stored, since every history brings it again.
	Renew *Message `json:"-"`

	// Expire and Erase are stored by rewriting the whole log without these
	// messages. Erase also takes all that was derived from them.
	Expire map[ID]bool `json:"-"`
	Erase  []ID        `json:"-"`

	// Forget is stored in the same way.
	Forget forgetting `json:"-"`
}

type pinRecord struct {
	Message ID   `json:"message"`
	Pinned  bool `json:"pinned"`
}

type storedMessage struct {
	ID      ID           `json:"id"`
	Role    Role         `json:"role"`
	Parts   []storedPart `json:"parts"`
	Native  text         `json:"native,omitempty"`
	Speaker text         `json:"speaker,omitempty"`
	Time    time.Time    `json:"time,omitzero"`
	Key     text         `json:"key,omitempty"`
	Pinned  bool         `json:"pinned,omitempty"`
	Edited  bool         `json:"edited,omitempty"`
	Size    int          `json:"size,omitempty"`
	Scale   scale        `json:"scale,omitzero"`
	Erased  erasedRun    `json:"erased,omitzero"`

	WasHidden bool `json:"was_hidden,omitempty"`
	Formerly  []ID `json:"formerly,omitempty"`
	standing
	recallMarks
}

type storedPart struct {
	Kind   PartKind     `json:"kind"`
	Text   text         `json:"text,omitempty"`
	CallID text         `json:"call_id,omitempty"`
	Name   text         `json:"name,omitempty"`
	Media  *storedMedia `json:"media,omitempty"`
	Source int          `json:"source,omitempty"`
	Sealed bool         `json:"sealed,omitempty"`
	Open   bool         `json:"open,omitempty"`
	Failed bool         `json:"failed,omitempty"`
}

type storedMedia struct {
	Type     text          `json:"type,omitempty"`
	Width    int           `json:"width,omitempty"`
	Height   int           `json:"height,omitempty"`
	Pages    int           `json:"pages,omitempty"`
	Duration time.Duration `json:"nanoseconds,omitempty"`
	Detail   text          `json:"detail,omitempty"`
	Ref      text          `json:"ref,omitempty"`
}

type storedSettings struct {
	Budget         int     `json:"budget"`
	PausePruning   bool    `json:"pause_pruning,omitempty"`
	ManualApproval bool    `json:"manual_approval,omitempty"`
	User           float64 `json:"user_threshold,omitempty"`
	Assistant      float64 `json:"assistant_threshold,omitempty"`
	Tool           float64 `json:"tool_threshold,omitempty"`
}

func (e *entry) stored() storedMessage {
	m := e.message()
	s := storedMessage{
		ID: m.ID, Role: m.Role, Parts: make([]storedPart, len(m.Parts)), Native: text(m.Native),
		Pinned: m.Pinned, Edited: m.Edited, Size: e.size, Scale: e.scale, Erased: e.expired(), WasHidden: e.wasHidden && !e.hidden(),
		Speaker: text(m.Speaker), Time: m.Time, Key: text(m.Key), Formerly: e.formerIDs(), standing: e.standing, recallMarks: e.marks(),
	}
	for i, p := range m.Parts {
		s.Parts[i] = storedPart{p.Kind, text(p.Text), text(p.CallID), text(p.Name), nil, p.Source, p.Sealed, p.Open, p.Failed}
		if d := p.Media; d != nil {
			s.Parts[i].Media = &storedMedia{text(d.Type), d.Width, d.Height, d.Pages, d.Duration, text(d.Detail), text(d.Ref)}
		}
	}
	return s
}

func (s *storedMessage) entry() (*entry, error) {
	m := Message{ID: s.ID, Role: s.Role, Native: string(s.Native), Pinned: s.Pinned, Edited: s.Edited}
	m.Speaker, m.Time, m.Key = string(s.Speaker), s.Time, string(s.Key)
	if len(s.Parts) > 0 {
		m.Parts = make([]Part, len(s.Parts))
	}
	for i, p := range s.Parts {
		m.Parts[i] = Part{p.Kind, string(p.Text), string(p.CallID), string(p.Name), nil, p.Source, p.Sealed, p.Open, p.Failed}
		if d := p.Media; d != nil {
			m.Parts[i].Media = &Media{string(d.Type), d.Width, d.Height, d.Pages, d.Duration, string(d.Detail), string(d.Ref)}
		}
	}
	if err := m.validate(); err != nil {
		return nil, fmt.Errorf("%v: %w", s.ID, err)
	}
	if s.Erased.Count < 0 || s.Erased.Count >= int(s.ID) {
		return nil, fmt.Errorf("%v cannot follow %d erased messages", s.ID, s.Erased.Count)
	}
	m.shareText()
	e := newEntry(m, s.Scale)
	e.size, e.standing, e.wasHidden = s.Size, s.standing, s.WasHidden
	e.setPast(s.Erased, s.Formerly, s.recallMarks)
	return e, nil
}

func systemRecord(head []*entry) record {
	stored := make([]storedMessage, len(head))
	for i, e := range head {
		stored[i] = e.stored()
	}
	return record{System: &stored}
}

func (s *snapshot) statusRecord() record { return record{Status: new(s.status)} }

// records returns the fewest records that give this log. They share nothing
// with it that can change.
func (s *snapshot) records() []record {
	records := make([]record, 0, len(s.entries)+len(s.edits)+len(s.turns)+keptLedgers+3)
	records = append(records, systemRecord(s.head))
	for _, e := range s.entries {
		records = append(records, record{Message: new(e.stored())})
		if e.unpinned {
			records = append(records, record{Pin: &pinRecord{Message: e.msg.ID}})
		}
	}
	for _, ed := range s.edits {
		records = append(records, record{Edit: new(*ed)})
	}
	for _, n := range s.ledgers {
		records = append(records, record{Ledger: &n})
	}
	for _, t := range s.turns {
		records = append(records, record{Turn: &t})
	}
	if len(s.proposals) > 0 {
		records = append(records, record{Proposals: new(slices.Clone(s.proposals))})
	}
	if len(s.erasures) > 0 {
		records = append(records, record{Erasures: new(s.erasures)})
	}
	if s.ready != nil {
		records = append(records, record{Ready: s.ready})
	}
	return append(records, s.statusRecord())
}
