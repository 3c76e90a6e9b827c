package main

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/openai/openai-go/v3"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/store"
	"github.com/winnow/winnow/examples/integrations/internal/logbook"
	"github.com/winnow/winnow/prune"
	"github.com/winnow/winnow/summarize"
	"github.com/winnow/winnow/tokenizer"
)

// mostRounds bounds the model's calls for one answer.
const mostRounds = 60

// post is a message as the chat service delivers it.
type post struct{ id, channel, speaker, text string }

func (p post) forgotten(conv *contextmgr.Conversation) bool {
	return len(conv.Find(func(m contextmgr.Message) bool { return m.Key == p.id })) == 0
}

type bot struct {
	model     model
	tools     []openai.ChatCompletionToolUnionParam
	channels  *contextmgr.Channels
	answering sync.Map // a *sync.Mutex for each channel
}

func openBot(client openai.Client, dir string) (*bot, error) {
	files, err := store.OpenFiles(dir)
	if err != nil {
		return nil, err
	}
	b := &bot{model: model{client}}
	if b.tools, err = toolDefinitions(); err != nil {
		return nil, err
	}
	b.channels, err = contextmgr.NewChannels(contextmgr.ChannelsConfig{
		Store: files,
		Config: func(string) contextmgr.Config {
			return contextmgr.Config{
				Budget:     logbook.Budget,
				ToolTokens: toolTokens,
				Tokenizer:  tokenizer.O200K(),
				Pruner:     &prune.Suggested{},
				Compressor: &summarize.OldestHalf{Client: b.model},
			}
		},
	})
	return b, err
}

// hear adds a post to its channel. It does not wait for a reply that is streaming.
func (b *bot) hear(ctx context.Context, p post) error {
	return b.channels.Update(ctx, p.channel, func(conv *contextmgr.Conversation) error {
		if len(conv.Find(func(m contextmgr.Message) bool { return m.Role == contextmgr.RoleSystem })) == 0 {
			if _, err := conv.Add(contextmgr.System(logbook.System)); err != nil {
				return err
			}
		}
		message := contextmgr.User(p.text)
		message.Speaker, message.Time, message.Key = p.speaker, time.Now(), p.id
		_, err := conv.Add(message)
		return err
	})
}

// answer replies to a post that was heard. A channel gets one answer at a time.
func (b *bot) answer(ctx context.Context, p post, show func(string)) error {
	turn, _ := b.answering.LoadOrStore(p.channel, new(sync.Mutex))
	turn.(*sync.Mutex).Lock()
	defer turn.(*sync.Mutex).Unlock()
	for range mostRounds {
		if done, err := b.round(ctx, p, show); done || err != nil {
			return err
		}
	}
	return fmt.Errorf("no answer after %d calls of the model", mostRounds)
}

// round calls the model once, between two Updates, so that people can speak meanwhile.
func (b *bot) round(ctx context.Context, p post, show func(string)) (done bool, err error) {
	var view contextmgr.View
	err = b.channels.Update(ctx, p.channel, func(conv *contextmgr.Conversation) (err error) {
		if done = p.forgotten(conv); done {
			return nil
		}
		view, err = conv.Fit(ctx)
		return err
	})
	// An earlier answer may have seen this post and dealt with it.
	if err != nil || done || view.Messages[len(view.Messages)-1].Role == contextmgr.RoleAssistant {
		return true, err
	}

	reply, err := b.model.stream(ctx, openai.ChatCompletionNewParams{Tools: b.tools}, view.Messages, show)
	if err != nil {
		return true, err
	}
	if reply.Cut {
		return true, errors.New("the reply was cut off") // A call may be half written.
	}
	reply.Message.Key = p.id // so that it is forgotten with the post

	err = b.channels.Update(ctx, p.channel, func(conv *contextmgr.Conversation) error {
		if done = p.forgotten(conv); done {
			return nil
		}
		conv.Calibrate(view, reply.InputTokens)
		shown, err := conv.AddReplyTo(view, reply.Message)
		if err != nil {
			return err
		}
		results := runTools(conv, shown)
		done = len(results) == 0 && !shown.Empty() // An empty reply only suggested prunes.
		_, err = conv.Add(results...)
		return err
	})
	return done, err
}

// forget erases a speaker's posts, and the bot's replies to them, in every channel.
// A channel that fails does not stop the others.
func (b *bot) forget(ctx context.Context, speaker string) error {
	keys, err := b.channels.Keys(ctx)
	for _, key := range keys {
		err = errors.Join(err, b.channels.Update(ctx, key, func(conv *contextmgr.Conversation) error {
			posts := map[string]bool{}
			// A post comes before the replies to it.
			return conv.Erase(conv.Find(func(m contextmgr.Message) bool {
				posts[m.Key] = posts[m.Key] || m.Speaker == speaker
				return posts[m.Key]
			})...)
		}))
	}
	return err
}
