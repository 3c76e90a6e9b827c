package peers

import (
	"context"
	"errors"
	"slices"

	"github.com/cloudwego/eino/adk"
	"github.com/cloudwego/eino/adk/filesystem"
	"github.com/cloudwego/eino/adk/middlewares/reduction"
	"github.com/cloudwego/eino/adk/middlewares/summarization"
	"github.com/cloudwego/eino/components/model"
	"github.com/cloudwego/eino/components/tool"
	"github.com/cloudwego/eino/schema"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/accuracy"
)

// eino runs its reduction and summarization middlewares as its agent does, and
// keeps the state that they rewrite.
type eino struct {
	accuracy.Setup
	reduce, summarize adk.ChatModelAgentMiddleware

	state []*schema.Message
	seen  int
}

// startEino gives eino the exact counter, and settings tuned on the corpus.
func startEino(setup accuracy.Setup) (_ accuracy.Manager, err error) {
	ctx, e := context.Background(), &eino{Setup: setup}
	e.reduce, err = reduction.New(ctx, &reduction.Config{
		Backend:            filesystem.NewInMemoryBackend(),
		MaxLengthForTrunc:  setup.Budget / 2, // bytes
		MaxTokensForClear:  int64(setup.Budget * 9 / 10),
		ClearAtLeastTokens: int64(setup.Budget / 4),
		TokenCounter: func(_ context.Context, msgs []*schema.Message, _ []*schema.ToolInfo) (int64, error) {
			return int64(e.size(msgs)), nil
		},
	})
	if err != nil {
		return nil, err
	}
	e.summarize, err = summarization.New(ctx, &summarization.Config{
		Model:   e,
		Trigger: &summarization.TriggerCondition{ContextTokens: setup.Budget},
		TokenCounter: func(_ context.Context, in *summarization.TokenCounterInput) (int, error) {
			return e.size(in.Messages), nil
		},
		// Its own system prompt would miss the cache.
		GenModelInput: func(_ context.Context, _, ask *schema.Message, msgs []*schema.Message) ([]*schema.Message, error) {
			return append(slices.Clip(msgs), ask), nil
		},
		Finalize: e.finalize,
	})
	return e.manage, err
}

func (e *eino) size(msgs []*schema.Message) int { return e.Counter.Size(fromEino(msgs)) }

func (e *eino) manage(ctx context.Context, turn accuracy.Turn) ([]contextmgr.Message, error) {
	state := &adk.ChatModelAgentState{Messages: slices.Clone(e.state)}
	for _, m := range toEino(turn.History[e.seen:]) {
		if err := e.truncate(ctx, m); err != nil {
			return nil, err
		}
		state.Messages = append(state.Messages, m)
	}
	for _, middleware := range []adk.ChatModelAgentMiddleware{e.reduce, e.summarize} {
		var err error
		if ctx, state, err = middleware.BeforeModelRewriteState(ctx, state, &adk.ModelContext{}); err != nil {
			return nil, err
		}
	}
	if !turn.Aside {
		e.state, e.seen = state.Messages, len(turn.History)
	}
	return fromEino(state.Messages), nil
}

// truncate passes a tool's output through the middleware, as if the tool had just run.
func (e *eino) truncate(ctx context.Context, m *schema.Message) error {
	if m.Role != schema.Tool {
		return nil
	}
	recorded := func(context.Context, string, ...tool.Option) (string, error) { return m.Content, nil }
	wrapped, err := e.reduce.WrapInvokableToolCall(ctx, recorded, &adk.ToolContext{Name: "tool", CallID: m.ToolCallID})
	if err == nil {
		m.Content, err = wrapped(ctx, "{}")
	}
	return err
}

// finalize adds the newest step, without which eino would lose every need of the
// request, and the first request, which the baselines keep too.
func (e *eino) finalize(ctx context.Context, msgs []*schema.Message, summary *schema.Message) ([]*schema.Message, error) {
	final, err := summarization.DefaultFinalize(ctx, msgs, summary)
	if err != nil {
		return nil, err
	}
	task, newest := len(final)-1, len(msgs)-1
	for newest > task && msgs[newest].Role != schema.Assistant {
		newest--
	}
	if task < newest && 4*e.size(msgs[task:task+1]) <= e.Budget-e.size(msgs[:task]) {
		final = slices.Insert(final, task, msgs[task])
	}
	return append(final, msgs[newest:]...), nil
}

// Generate and Stream stand in for the model that writes the summaries.
func (e *eino) Generate(_ context.Context, request []*schema.Message, _ ...model.Option) (*schema.Message, error) {
	// eino fills these tags with the user's messages, if its model writes them as asked.
	const tags = "\n<all_user_messages>\n</all_user_messages>"
	return schema.AssistantMessage(e.Summarize(fromEino(request), 0)+tags, nil), nil
}

func (e *eino) Stream(context.Context, []*schema.Message, ...model.Option) (*schema.StreamReader[*schema.Message], error) {
	return nil, errors.ErrUnsupported
}

func toEino(msgs []contextmgr.Message) (converted []*schema.Message) {
	for _, m := range msgs {
		rest := &schema.Message{Role: schema.RoleType(m.Role)}
		for _, p := range m.Parts {
			switch p.Kind {
			case contextmgr.PartToolResult:
				converted = append(converted, schema.ToolMessage(p.Text, p.CallID))
			case contextmgr.PartToolCall:
				rest.ToolCalls = append(rest.ToolCalls, schema.ToolCall{ID: p.CallID, Function: schema.FunctionCall{Name: p.Name, Arguments: p.Text}})
			case contextmgr.PartReasoning:
				rest.ReasoningContent += p.Text
			default:
				rest.Content += p.Text
			}
		}
		if rest.Content != "" || m.Role == contextmgr.RoleAssistant {
			converted = append(converted, rest)
		}
	}
	return converted
}

func fromEino(msgs []*schema.Message) (converted []contextmgr.Message) {
	for _, m := range msgs {
		if m.Role == schema.Tool {
			converted = append(converted, contextmgr.ToolResult(m.ToolCallID, m.Content))
			continue
		}
		parts := []contextmgr.Part{{Kind: contextmgr.PartReasoning, Text: m.ReasoningContent}, {Kind: contextmgr.PartText, Text: m.Content}}
		for _, p := range m.UserInputMultiContent {
			parts = append(parts, contextmgr.Part{Kind: contextmgr.PartText, Text: p.Text})
		}
		for _, call := range m.ToolCalls {
			parts = append(parts, contextmgr.ToolCall(call.ID, call.Function.Name, call.Function.Arguments))
		}
		converted = append(converted, contextmgr.Message{Role: contextmgr.Role(m.Role), Parts: parts})
	}
	return converted
}
