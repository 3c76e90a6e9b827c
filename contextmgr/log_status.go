package contextmgr

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"

	"github.com/winnow/winnow/internal/count/calibrate"
	"github.com/winnow/winnow/internal/link"
)

// status is the small state that is saved whole with each write. What it points
// to is never changed in place.
type status struct {
	LastID     ID  `json:"last_id"`
	LastNumber int `json:"last_number,omitempty"`
	LastEdit   ID  `json:"last_edit,omitempty"`

	// PrefixChanged says that the next view will not start like the last, so
	// that LastEdit must also cover the messages added until then.
	PrefixChanged bool `json:"prefix_changed,omitempty"`

	// Reply is the latest reply while it has been in no view.
	Reply ID `json:"reply,omitempty"`

	// BareReply identifies the latest reply that was nothing but suggestions.
	BareReply digest `json:"bare_reply,omitempty"`

	// Redo says that edits or the ledger have just been removed, or that the
	// history has just replaced its closing message.
	Redo bool `json:"redo,omitempty"`

	// Probe identifies the tokenizer that Calibration was learnt for.
	Probe       digest          `json:"probe,omitempty"`
	Calibration calibrate.Model `json:"calibration,omitzero"`

	ToolTokens int  `json:"tool_tokens,omitempty"`
	Limit      int  `json:"limit,omitempty"`
	Plain      bool `json:"plain,omitempty"`

	// OwnToolTokens is the size of the transport's tool, which ToolTokens leaves out.
	OwnToolTokens int        `json:"own_tool_tokens,omitempty"`
	Start         link.Start `json:"start,omitempty"`

	// Tools is a hash of the tool definitions that an unnamed conversation last had.
	Tools digest `json:"tools,omitempty"`

	// ClearsOutput says that an unnamed client has cleared old output. Summaries
	// then read none, so that they hold for the histories to come.
	ClearsOutput bool `json:"clears_output,omitempty"`

	// TallyBase is the size of the system prompt and tools in the first tagged view.
	TallyBase int `json:"tally_base,omitempty"`

	// StatedLimit, if set, is an earlier Limit that the instructions still state.
	StatedLimit int `json:"stated_limit,omitempty"`

	// Untagged says that the last view had no room for instructions and tags.
	Untagged bool `json:"untagged,omitempty"`

	// After Failures summaries in a row have failed, none is asked for before
	// the message RetryAt.
	Failures int `json:"failures,omitempty"`
	RetryAt  ID  `json:"retry_at,omitempty"`

	TokensSaved int     `json:"tokens_saved,omitempty"`
	MoneySaved  float64 `json:"money_saved,omitempty"`

	Settings *storedSettings   `json:"settings,omitempty"`
	Labels   map[string]string `json:"labels,omitempty"`
}

// turn is one fitted request.
type turn struct {
	After     ID  `json:"after"`
	Sent      int `json:"sent"`
	Unmanaged int `json:"unmanaged"`

	// Counted is Sent before calibration.
	Counted int `json:"counted"`
}

func (l *log) applyStatus(s status) error {
	if s.LastID < l.highestID() {
		return fmt.Errorf("the last ID is given as %d, but %v exists", int(s.LastID), l.highestID())
	}
	if s.LastID > math.MaxInt/2 || s.LastNumber > math.MaxInt/2 {
		return errors.New("the last ID or edit number is too large")
	}
	if s.Settings != nil {
		if err := s.Settings.settings().validate(); err != nil {
			return err
		}
	}
	l.status = s
	return nil
}

// update commits the status as change leaves it, if that is any different.
func (l *log) update(change func(*status)) {
	s := l.status
	if change(&s); !reflect.DeepEqual(s, l.status) {
		l.commit(record{Status: &s})
	}
}

// prefixChanged notes a change to the start of the view that is made outside Fit.
func (l *log) prefixChanged() {
	if len(l.turns) > 0 {
		l.update(func(s *status) { s.LastEdit, s.PrefixChanged = l.tail(), true })
	}
}

// settings returns those in force: the saved ones, or else the Config's.
func (s *status) settings(cfg *Config) Settings {
	settings := cfg.settings()
	if s.Settings != nil {
		settings = s.Settings.settings()
	}
	settings.Thresholds = settings.Thresholds.withDefaults()
	return settings
}

func (s *storedSettings) settings() Settings {
	return Settings{s.Budget, s.PausePruning, s.ManualApproval, Thresholds{s.User, s.Assistant, s.Tool}}
}

// addTurn notes a request, for statistics and so that Fit settles.
func (l *log) addTurn(t turn, moneySaved float64) {
	l.commit(record{Turn: &t})
	l.addSavings(t.Unmanaged-t.Sent, moneySaved)
}

func (l *log) addSavings(tokens int, money float64) {
	l.update(func(s *status) { s.TokensSaved, s.MoneySaved = s.TokensSaved+tokens, s.MoneySaved+money })
}

// statedLimit returns the limit for the instructions to state, when a request has
// this one. A limit follows the request's model and its room for output, and the
// prompt must not. So the old figure stays until a view outgrows one of the two,
// or the history has grown and the figure is far off: threefold, or by half if an
// edit has just broken the cache anyway.
func (s *snapshot) statedLimit(limit int) int {
	stated, last := cmp.Or(s.status.StatedLimit, s.status.Limit), s.lastTurn()
	if stated == 0 || len(s.turns) == 0 {
		return limit
	}
	drift := max(limit-stated, stated-limit)
	outgrown := limit > 0 && last.Sent > limit || s.hasUnsent() && last.Sent > stated
	farOff := limit > 0 && limit < stated/3 || s.status.LastEdit == last.After && drift > stated/2
	if outgrown && drift > stated/8 || farOff && s.hasUnsent() {
		return limit
	}
	return stated
}
