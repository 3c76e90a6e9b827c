package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/inspect"
	"github.com/winnow/winnow/examples/internal/openai"
	"github.com/winnow/winnow/examples/internal/weather"
	"github.com/winnow/winnow/prune"
	"github.com/winnow/winnow/summarize"
	"github.com/winnow/winnow/tokenizer"
)

const (
	scriptedName = "a scripted model"

	// key names the one conversation, in the store and in the inspector.
	key = "chat"

	replyTokens = 600
	maxSteps    = 12
	stepTimeout = 5 * time.Minute
)

// agent runs the tool loop. It stores each step as it completes, so that after
// an error or a restart the loop can go on from where it was.
type agent struct {
	model     weather.Model
	modelName string
	channels  *contextmgr.Channels
	inspector *inspect.Inspector
}

// listener hears a turn's progress.
type listener interface {
	text(chunk string)
	stored()
}

func newAgent(ctx context.Context, model weather.Model, modelName string, budget int, kept contextmgr.Store) (*agent, error) {
	if least := replyTokens + toolTokens; budget <= least {
		return nil, fmt.Errorf("a budget of %d leaves nothing after the %d tokens kept for tools and the reply", budget, least)
	}
	inspector := &inspect.Inspector{AllowChanges: true}
	channels, err := contextmgr.NewChannels(contextmgr.ChannelsConfig{
		Store: kept,
		Config: func(string) contextmgr.Config {
			return contextmgr.Config{
				Budget:      budget,
				ReplyTokens: replyTokens,
				ToolTokens:  toolTokens,
				Tokenizer:   tokenizer.O200K(),
				Pruner:      &prune.Suggested{},
				Compressor:  &summarize.OldestHalf{Client: model},
				ClipRequest: true,
				NoRecord:    true, // It would keep the weather, and leave the demonstration nothing to recall.
				OnEvent:     inspector.OnEvent,
			}
		},
	})
	if err != nil {
		return nil, err
	}
	a := &agent{model: model, modelName: modelName, channels: channels, inspector: inspector}
	return a, a.begin(ctx)
}

// begin adds the system prompt, unless the conversation is under way.
func (a *agent) begin(ctx context.Context) error {
	return a.channels.Update(ctx, key, func(conv *contextmgr.Conversation) error {
		if len(originals(conv)) > 0 {
			return nil
		}
		_, err := conv.Add(contextmgr.System(weather.SystemPrompt))
		return err
	})
}

// clear deletes the conversation, since Channels.Clear would keep its savings.
// Only settings that a person has changed carry over.
func (a *agent) clear(ctx context.Context) error {
	ctx = context.WithoutCancel(ctx)
	var settings contextmgr.Settings
	err := a.channels.Read(ctx, key, func(conv *contextmgr.Conversation) error {
		settings = conv.Settings()
		return nil
	})
	if err != nil {
		return err
	}
	if err := a.channels.Delete(ctx, key); err != nil {
		return err
	}
	if err := a.begin(ctx); err != nil {
		return err
	}
	return a.channels.Update(ctx, key, func(conv *contextmgr.Conversation) error {
		if conv.Settings() == settings {
			return nil
		}
		return conv.SetSettings(settings)
	})
}

// turn answers the user's text. With none, it takes up an unfinished turn.
func (a *agent) turn(ctx context.Context, text string, to listener) error {
	err := a.channels.Update(ctx, key, func(conv *contextmgr.Conversation) error {
		if text != "" {
			_, err := conv.Add(contextmgr.User(text))
			return err
		}
		if !unfinished(originals(conv)) {
			return errors.New("there is nothing to answer")
		}
		return nil
	})
	if err != nil {
		return err
	}
	to.stored()

	askedAgain := false
	for range maxSteps {
		shown, err := a.step(ctx, to)
		switch {
		case err != nil:
			return err
		case shown.Empty() && askedAgain:
			return errors.New("the model's reply was empty")
		case shown.Empty():
			askedAgain = true // it may have been only a prune block
		case len(calls(shown)) == 0:
			return nil
		}
	}
	return fmt.Errorf("the model was still calling tools after %d steps", maxSteps)
}

// step makes one request. The model is called outside Update, so that changes
// from the inspector need not wait for it.
func (a *agent) step(ctx context.Context, to listener) (shown contextmgr.Message, err error) {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()

	var view contextmgr.View
	err = a.channels.Update(ctx, key, func(conv *contextmgr.Conversation) (err error) {
		view, err = conv.Fit(ctx)
		return err
	})
	if err != nil {
		return shown, err
	}

	var filter prune.Filter
	reply, err := a.model.Chat(ctx, openai.Request{
		Messages:  view.Messages,
		Tools:     tools(),
		MaxTokens: replyTokens,
		OnText:    func(chunk string) { to.text(filter.Write(chunk)) },
	})
	if err != nil {
		return shown, fmt.Errorf("the model failed: %w", err)
	}
	to.text(filter.Flush())

	// A reply that has arrived is kept, with its results, even if the user has gone.
	err = a.channels.Update(context.WithoutCancel(ctx), key, func(conv *contextmgr.Conversation) (err error) {
		if reply.InputTokens > 0 {
			conv.Calibrate(view, reply.InputTokens)
		}
		if shown, err = conv.AddReply(reply.Message); err != nil {
			return err
		}
		for _, call := range calls(shown) {
			if _, err := conv.Add(a.answer(conv, call)); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return shown, err
	}
	to.stored()
	if reply.Cut {
		return shown, fmt.Errorf("the reply was cut off at the limit of %d tokens", replyTokens)
	}
	return shown, nil
}

func calls(m contextmgr.Message) []contextmgr.Part {
	var found []contextmgr.Part
	for _, p := range m.Parts {
		if p.Kind == contextmgr.PartToolCall {
			found = append(found, p)
		}
	}
	return found
}
