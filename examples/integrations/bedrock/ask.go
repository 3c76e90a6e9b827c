package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"

	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime/document"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime/types"
)

// ask returns the model's reply whole, whether or not it is streamed.
func ask(ctx context.Context, client *bedrockruntime.Client, in *bedrockruntime.ConverseInput, stream bool) (types.Message, *types.TokenUsage, error) {
	if stream {
		out, err := client.ConverseStream(ctx, &bedrockruntime.ConverseStreamInput{
			ModelId: in.ModelId, System: in.System, Messages: in.Messages, ToolConfig: in.ToolConfig,
			AdditionalModelRequestFields: in.AdditionalModelRequestFields,
		})
		if err != nil {
			return types.Message{}, nil, err
		}
		return join(out.GetStream())
	}
	out, err := client.Converse(ctx, in)
	if err != nil {
		return types.Message{}, nil, err
	}
	reply, ok := out.Output.(*types.ConverseOutputMemberMessage)
	if !ok {
		return types.Message{}, nil, errors.New("the reply holds no message")
	}
	return reply.Value, out.Usage, nil
}

// join makes a message of a stream, which the SDK leaves to its caller.
func join(stream *bedrockruntime.ConverseStreamEventStream) (reply types.Message, usage *types.TokenUsage, err error) {
	defer stream.Close()
	var open partialBlock
	for event := range stream.Events() {
		switch event := event.(type) {
		case *types.ConverseStreamOutputMemberMessageStart:
			reply.Role = event.Value.Role
		case *types.ConverseStreamOutputMemberContentBlockStart:
			open.call, _ = event.Value.Start.(*types.ContentBlockStartMemberToolUse)
		case *types.ConverseStreamOutputMemberContentBlockDelta:
			open.add(event.Value.Delta)
		case *types.ConverseStreamOutputMemberContentBlockStop:
			block, err := open.whole()
			if err != nil {
				return reply, nil, err
			}
			reply.Content, open = append(reply.Content, block), partialBlock{}
		case *types.ConverseStreamOutputMemberMetadata:
			usage = event.Value.Usage
		}
	}
	return reply, usage, stream.Err()
}

type partialBlock struct {
	call            *types.ContentBlockStartMemberToolUse
	text, signature string
}

func (b *partialBlock) add(delta types.ContentBlockDelta) {
	switch delta := delta.(type) {
	case *types.ContentBlockDeltaMemberText:
		b.text += delta.Value
	case *types.ContentBlockDeltaMemberToolUse:
		b.text += *delta.Value.Input
	case *types.ContentBlockDeltaMemberReasoningContent:
		switch thought := delta.Value.(type) {
		case *types.ReasoningContentBlockDeltaMemberText:
			b.text += thought.Value
		case *types.ReasoningContentBlockDeltaMemberSignature:
			b.signature += thought.Value
		}
	}
}

func (b partialBlock) whole() (types.ContentBlock, error) {
	switch {
	case b.call != nil:
		var input map[string]any
		err := json.Unmarshal([]byte(cmp.Or(b.text, "{}")), &input)
		call := types.ToolUseBlock{ToolUseId: b.call.Value.ToolUseId, Name: b.call.Value.Name, Input: document.NewLazyDocument(input)}
		return &types.ContentBlockMemberToolUse{Value: call}, err
	case b.signature != "":
		thought := types.ReasoningTextBlock{Text: &b.text, Signature: &b.signature}
		return &types.ContentBlockMemberReasoningContent{Value: &types.ReasoningContentBlockMemberReasoningText{Value: thought}}, nil
	}
	return &types.ContentBlockMemberText{Value: b.text}, nil
}
