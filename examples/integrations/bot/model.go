package main

import (
	"context"
	"errors"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/wire"
	"github.com/winnow/winnow/prune"
	"github.com/winnow/winnow/summarize"
)

type model struct{ client openai.Client }

// stream asks for a reply, and shows its text as it comes, less Winnow's markup.
func (m model) stream(ctx context.Context, params openai.ChatCompletionNewParams, messages []contextmgr.Message,
	show func(string), options ...option.RequestOption,
) (wire.Reply, error) {
	params.Model, params.StreamOptions.IncludeUsage = "gpt-4.1-mini", openai.Bool(true)
	if err := setMessages(&params, messages); err != nil {
		return wire.Reply{}, err
	}
	var whole openai.ChatCompletionAccumulator
	var filter prune.Filter
	stream := m.client.Chat.Completions.NewStreaming(ctx, params, options...)
	for stream.Next() {
		if !whole.AddChunk(stream.Current()) {
			return wire.Reply{}, errors.Join(errors.New("a chunk does not fit the reply so far"), stream.Close())
		}
		for _, choice := range stream.Current().Choices {
			show(filter.Write(choice.Delta.Content + choice.Delta.Refusal))
		}
	}
	show(filter.Flush())
	if err := errors.Join(stream.Err(), stream.Close()); err != nil {
		return wire.Reply{}, err
	}
	return readReply(whole.ChatCompletion)
}

// Complete makes model a [summarize.Client].
func (m model) Complete(ctx context.Context, r summarize.Request) (summarize.Response, error) {
	params := openai.ChatCompletionNewParams{MaxCompletionTokens: openai.Int(int64(r.MaxTokens))}
	messages := []contextmgr.Message{contextmgr.System(r.System), contextmgr.User(r.Prompt)}
	// The header is optional: it lets a gateway tell these calls apart.
	reply, err := m.stream(ctx, params, messages, func(string) {}, option.WithHeader("X-Winnow-Purpose", "summary"))
	return summarize.Response{
		Text: reply.Message.Text(), Cut: reply.Cut, Refused: reply.Refused,
		InputTokens: reply.InputTokens, OutputTokens: reply.OutputTokens,
	}, err
}
