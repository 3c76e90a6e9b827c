// Package config holds the engine's copies of what a caller supplies and hears, with their
// defaults and checks. Package contextmgr documents them.
package config

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/content"
	"github.com/winnow/winnow/internal/cost"
)

type Config struct {
	Budget                  int
	ReplyTokens, ToolTokens int
	MaxMessages             int
	Trigger, LowWater       float64
	Tokenizer               Tokenizer
	Pruner                  Pruner
	Thresholds              Thresholds
	Approve                 func(Suggestion, message.Message) bool
	ManualApproval          bool
	HoldPrunes              bool
	Compress                func(context.Context, Span) (Summary, error)
	Retrieve                func(ctx context.Context, query string, hidden []message.Message) ([]message.ID, error)
	CompressReadsPieces     bool
	HoldSummaries           bool
	BackgroundSummaries     bool
	NoMasking               bool
	UnmaskedTools           []string
	NoRecord                bool
	ToolRoles               ToolRoles
	Redact                  func(text string) string
	AutoRecall              bool
	ClipRequest             bool
	Pin                     func(message.Message) bool
	MaxHidden               int
	Prices                  cost.Prices
	OnEvent                 func(Event)

	// Mistake is what is wrong with the caller's Tokenizer, Pruner or Compressor.
	Mistake error
}

type Tokenizer interface{ Count(text string) int }

type Pruner interface {
	Instructions(budget, used int) string
	Strip(reply string) string
	Propose(reply string, visible []message.Message) (summary string, suggestions []Suggestion)
}

type Suggestion struct {
	Message    message.ID
	Confidence float64
	Reason     string
	Tokens     int
}

type Span struct {
	Earlier, Task  string
	Steps          [][]message.Message
	Needed, Budget int
	Count          func(text string) int
}

type Summary struct {
	Text                             string
	Steps, InputTokens, OutputTokens int
	CacheRead, CacheWrite            int
}

type ToolRoles struct {
	Writes []string
	Plans  []string
	Keep   []string
}

type Thresholds struct {
	User      float64 `json:"user_threshold,omitempty"`
	Assistant float64 `json:"assistant_threshold,omitempty"`
	Tool      float64 `json:"tool_threshold,omitempty"`
}

// Settings are stored with a conversation, so their tags are part of its format.
type Settings struct {
	Budget         int  `json:"budget"`
	PausePruning   bool `json:"pause_pruning,omitempty"`
	ManualApproval bool `json:"manual_approval,omitempty"`
	Thresholds
}

// The trigger leaves a little time for a summary before the budget forces a drop. The
// low-water mark is far enough down that the view then stays put, and cached.
const defaultTrigger, defaultLowWater = 0.97, 0.27

func (cfg Config) WithDefaults() (Config, error) {
	cfg.Trigger = cmp.Or(cfg.Trigger, max(defaultTrigger, cfg.LowWater))
	cfg.LowWater = cmp.Or(cfg.LowWater, cfg.Trigger*defaultLowWater/defaultTrigger)
	switch {
	case cfg.ReplyTokens < 0 || cfg.ToolTokens < 0 || cfg.MaxMessages < 0 || cfg.MaxHidden < 0:
		return cfg, errors.New("contextmgr: ReplyTokens, ToolTokens, MaxMessages and MaxHidden cannot be negative")
	case cfg.Budget > 0 && cfg.ReplyTokens >= cfg.Budget-cfg.ToolTokens:
		return cfg, fmt.Errorf("contextmgr: ReplyTokens and ToolTokens, %d and %d, leave nothing of a Budget of %d", cfg.ReplyTokens, cfg.ToolTokens, cfg.Budget)
	case !(0 < cfg.LowWater && cfg.LowWater <= cfg.Trigger && cfg.Trigger <= 1):
		return cfg, fmt.Errorf("contextmgr: want 0 < LowWater <= Trigger <= 1, got %v and %v", cfg.LowWater, cfg.Trigger)
	}
	return cfg, cmp.Or(cfg.Settings().Validate(), cfg.Prices.Validate(), cfg.Mistake)
}

func (cfg Config) Settings() Settings {
	return Settings{Budget: cfg.Budget, ManualApproval: cfg.ManualApproval, Thresholds: cfg.Thresholds}
}

// maxThreshold keeps infinities, which JSON cannot hold, out of saved settings.
const maxThreshold = 100

func (s Settings) Validate() error {
	if s.Budget <= 0 {
		return fmt.Errorf("contextmgr: Budget must be positive, got %d", s.Budget)
	}
	for _, t := range []float64{s.User, s.Assistant, s.Tool} {
		if !(0 <= t && t <= maxThreshold) {
			return fmt.Errorf("contextmgr: a threshold runs from 0 to 1, or a little over for never; got %v", t)
		}
	}
	return nil
}

// A model that is in doubt should not prune.
const defaultThreshold = 0.8

func (s Settings) WithDefaults() Settings {
	s.Thresholds = Thresholds{cmp.Or(s.User, defaultThreshold), cmp.Or(s.Assistant, defaultThreshold), cmp.Or(s.Tool, defaultThreshold)}
	return s
}

// ThresholdOf returns the confidence that it takes to prune m.
func (t Thresholds) ThresholdOf(m message.Message) float64 {
	switch {
	case content.AnswersCall(m):
		return t.Tool
	case m.Role == message.RoleAssistant:
		return t.Assistant
	default:
		return t.User
	}
}
