package contextmgr

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/winnow/winnow/internal/config"
	"github.com/winnow/winnow/internal/cost"
	"github.com/winnow/winnow/internal/engine"
	"github.com/winnow/winnow/internal/history"
	"github.com/winnow/winnow/internal/plan"
	"github.com/winnow/winnow/internal/render"
)

// The engine cannot import this package, so it has types of its own for what is declared here.

func (cfg Config) forEngine() config.Config {
	own := config.Config{
		Budget: cfg.Budget, ReplyTokens: cfg.ReplyTokens, ToolTokens: cfg.ToolTokens, MaxMessages: cfg.MaxMessages, MaxHidden: cfg.MaxHidden,
		Trigger: cfg.Trigger, LowWater: cfg.LowWater, Tokenizer: cfg.Tokenizer, Prices: cost.Prices(cfg.Prices),
		Thresholds: config.Thresholds(cfg.Thresholds), ManualApproval: cfg.ManualApproval, HoldPrunes: cfg.HoldPrunes,
		HoldSummaries: cfg.HoldSummaries, BackgroundSummaries: cfg.BackgroundSummaries, NoMasking: cfg.NoMasking, UnmaskedTools: cfg.UnmaskedTools, NoRecord: cfg.NoRecord,
		ToolRoles: config.ToolRoles(cfg.ToolRoles), Redact: cfg.Redact, AutoRecall: cfg.AutoRecall, ClipRequest: cfg.ClipRequest, Pin: cfg.Pin,
	}
	own.Mistake = cmp.Or(checkPart("Tokenizer", cfg.Tokenizer), checkPart("Pruner", cfg.Pruner), checkPart("Compressor", cfg.Compressor))
	if cfg.Pruner != nil {
		own.Pruner = enginePruner{cfg.Pruner}
	}
	if cfg.Compressor != nil {
		pieces, ok := cfg.Compressor.(interface{ ReadsInPieces() bool })
		own.CompressReadsPieces = ok && pieces.ReadsInPieces()
		own.Compress = func(ctx context.Context, s config.Span) (config.Summary, error) {
			summary, err := cfg.Compressor.Compress(ctx, Span{s.Earlier, s.Task, s.Steps, s.Needed, s.Budget, TokenizerFunc(s.Count)})
			return config.Summary(summary), err
		}
	}
	if cfg.Retriever != nil {
		own.Retrieve = cfg.Retriever.Retrieve
	}
	if cfg.Approve != nil {
		own.Approve = func(s config.Suggestion, m Message) bool { return cfg.Approve(Suggestion(s), m) }
	}
	if cfg.OnEvent != nil {
		own.OnEvent = func(e config.Event) {
			cfg.OnEvent(Event{EventKind(e.Kind), e.Channel, e.Messages, e.Tokens, e.Confidence, e.Detail, e.Err})
		}
	}
	return own
}

type enginePruner struct{ Pruner }

func (p enginePruner) Propose(reply string, visible []Message) (string, []config.Suggestion) {
	proposal := p.Pruner.Propose(reply, visible)
	return proposal.Summary, convert(proposal.Suggestions, func(s Suggestion) config.Suggestion { return config.Suggestion(s) })
}

func conversation(c *engine.Conversation, err error) (*Conversation, error) {
	return (*Conversation)(c), err
}

func fitted(view render.View, err error) (View, error) {
	if tooBig, ok := errors.AsType[*plan.BudgetError](err); ok {
		err = (*BudgetError)(tooBig)
	}
	return viewOf(view), err
}

func viewOf(v render.View) View {
	return View{v.Messages, v.Tokens, convert(v.Edits, editOf), v.LastEdit, v.Stamp}
}

func editOf(e history.Edit) Edit {
	return Edit{e.Number, EditKind(e.Kind), slices.Clone(e.Messages), e.Reason, e.Saved, string(e.Text), e.After, e.Undone}
}

func convert[From, To any](from []From, one func(From) To) []To {
	to := slices.Grow([]To(nil), len(from))
	for _, f := range from {
		to = append(to, one(f))
	}
	return to
}
