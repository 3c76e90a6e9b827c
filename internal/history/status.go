package history

import (
	"errors"
	"fmt"
	"math"
	"reflect"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/config"
	"github.com/winnow/winnow/internal/content"
	"github.com/winnow/winnow/internal/cost"
	"github.com/winnow/winnow/internal/count/calibrate"
)

// Status is the small state that is saved whole with each write. What it points
// to is never changed in place.
type Status struct {
	LastID     message.ID `json:"last_id"`
	LastNumber int        `json:"last_number,omitempty"`
	LastEdit   message.ID `json:"last_edit,omitempty"`

	// PrefixChanged says that the next view will not start like the last, so
	// that LastEdit must also cover the messages added until then.
	PrefixChanged bool `json:"prefix_changed,omitempty"`

	// Reply is the latest reply while it has been in no view.
	Reply message.ID `json:"reply,omitempty"`

	// BareReply identifies the latest reply that was nothing but suggestions.
	BareReply content.Digest `json:"bare_reply,omitempty"`

	// Redo says that edits or the record have just been removed, or that the
	// history has just replaced its closing message.
	Redo bool `json:"redo,omitempty"`

	// Fingerprint identifies the tokenizer that Calibration was learnt for.
	Fingerprint content.Digest  `json:"probe,omitempty"`
	Calibration calibrate.Model `json:"calibration,omitzero"`

	ToolTokens int  `json:"tool_tokens,omitempty"`
	Limit      int  `json:"limit,omitempty"`
	Plain      bool `json:"plain,omitempty"`

	// OwnToolTokens is the size of the transport's tool, which ToolTokens leaves out.
	OwnToolTokens int   `json:"own_tool_tokens,omitempty"`
	Start         Start `json:"start,omitempty"`

	Deferral Deferral `json:"deferral,omitzero"`

	// Tools is a hash of the tool definitions that an unnamed conversation last had.
	Tools content.Digest `json:"tools,omitempty"`

	// ClearsOutput says that an unnamed client has cleared old output. Summaries
	// then read none, so that they hold for the histories to come.
	ClearsOutput bool `json:"clears_output,omitempty"`

	// TallyBase is the size of the system prompt and tools in the first tagged view.
	TallyBase int `json:"tally_base,omitempty"`

	// StatedLimit, if set, is an earlier Limit that the instructions state until the next edit.
	StatedLimit int `json:"stated_limit,omitempty"`

	// AskedIn is the message whose tag asks for suggestions, until the next edit.
	AskedIn message.ID `json:"asked_in,omitempty"`

	// Rejected identifies the latest refusals of suggestions, each by its message and cause.
	Rejected []content.Digest `json:"rejected,omitempty"`

	// Untagged says that the last view had no room for instructions and tags.
	Untagged bool `json:"untagged,omitempty"`

	// After Failures summaries in a row have failed, none is asked for before
	// the message RetryAt.
	Failures int        `json:"failures,omitempty"`
	RetryAt  message.ID `json:"retry_at,omitempty"`

	Meter cost.Meter `json:"meter,omitzero"`

	// Formats 1 and 2 had these in place of Meter.
	TokensSaved int     `json:"tokens_saved,omitempty"`
	MoneySaved  float64 `json:"money_saved,omitempty"`

	Settings  *config.Settings `json:"settings,omitempty"`
	Transport Transport        `json:"transport,omitzero"`
	Labels    Table[string]    `json:"labels,omitempty"`
}

// Start says when a view gains what Winnow adds. Its values are stored. The zero value
// has the instructions and tags at once, and the transport's tool from the first edit.
type Start string

const (
	// Lazy adds nothing before the first edit.
	Lazy Start = "lazy"
	// Eager adds everything at once.
	Eager Start = "eager"
)

// Turn is one fitted request.
type Turn struct {
	After     message.ID `json:"after"`
	Sent      int        `json:"sent"`
	Unmanaged int        `json:"unmanaged"`

	// Counted is Sent before calibration.
	Counted int `json:"counted"`
}

func (l *Log) applyStatus(s Status) error {
	if s.LastID < l.HighestID() {
		return fmt.Errorf("the last ID is given as %d, but %v exists", int(s.LastID), l.HighestID())
	}
	if s.LastID > math.MaxInt/2 || s.LastNumber > math.MaxInt/2 {
		return errors.New("the last ID or edit number is too large")
	}
	if s.Settings != nil {
		if err := s.Settings.Validate(); err != nil {
			return err
		}
	}
	if s.readTransportLabels(); s.TokensSaved != 0 || s.MoneySaved != 0 {
		m := &s.Meter
		m.Tokens, m.Money, m.Estimated = s.TokensSaved, map[string]float64{m.Currency: s.MoneySaved}, true
		s.TokensSaved, s.MoneySaved = 0, 0
	}
	l.Status = s
	return nil
}

// Update commits the status as change leaves it, if that is any different.
func (l *Log) Update(change func(*Status)) {
	s := l.Status
	if change(&s); !reflect.DeepEqual(s, l.Status) {
		l.Commit(Change{Status: &s})
	}
}

// PrefixChanged notes a change to the start of the view that is made outside Fit.
func (l *Log) PrefixChanged() {
	if len(l.Turns) > 0 {
		l.Update(func(s *Status) { s.LastEdit, s.PrefixChanged = l.Tail(), true })
	}
}

// InForce returns the settings that apply: the saved ones, or else the Config's.
func (s Status) InForce(cfg *config.Config) config.Settings {
	if s.Settings != nil {
		return s.Settings.WithDefaults()
	}
	return cfg.Settings().WithDefaults()
}
