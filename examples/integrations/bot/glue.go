package main

import (
	"cmp"
	"encoding/json"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/packages/param"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/wire"
)

func setMessages(params *openai.ChatCompletionNewParams, messages []contextmgr.Message) error {
	params.Messages = []openai.ChatCompletionMessageParamUnion{}
	body, marshalErr := json.Marshal(params)
	request, err := wire.ParseRequest(wire.OpenAIChat, body)
	if err != nil {
		return cmp.Or(marshalErr, err)
	}
	body, err = request.Encode(messages)
	param.SetJSON(body, params) // The SDK sends this in place of the fields.
	return err
}

func readReply(completion openai.ChatCompletion) (wire.Reply, error) {
	body, marshalErr := json.Marshal(completion)
	reply, err := wire.ParseReply(wire.OpenAIChat, body)
	return reply, cmp.Or(marshalErr, err)
}
