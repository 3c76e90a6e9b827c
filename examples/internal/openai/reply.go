package openai

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/wire"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/apis"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

func readReply(body io.Reader, streamed bool, onText func(string)) (Reply, error) {
	var text strings.Builder
	show := func(message rawjson.Value) {
		if chunk := message.Get("content").Str() + message.Get("refusal").Str(); chunk != "" {
			if text.WriteString(chunk); onText != nil {
				onText(chunk)
			}
		}
	}
	var whole string
	var err error
	if streamed {
		whole, err = readStream(body, show)
	} else if whole, err = provider.ReadBody(body, -1); err == nil {
		show(rawjson.Of(whole).Get("choices").Index(0).Get("message"))
	}
	if err != nil {
		return Reply{}, err
	}
	reply, err := wire.ParseReply(wire.OpenAIChat, []byte(whole))
	if err != nil {
		return Reply{}, fmt.Errorf("it ended before the model had answered: %w", err)
	}
	var calls []contextmgr.Part
	for _, p := range reply.Message.Parts {
		if p.Kind == contextmgr.PartToolCall {
			calls = append(calls, contextmgr.ToolCall(p.CallID, p.Name, p.Text))
		}
	}
	reply.Message = contextmgr.Assistant(text.String(), calls...)
	return reply, nil
}

// readStream shows each delta, and returns the reply or the error in one piece.
func readStream(body io.Reader, show func(delta rawjson.Value)) (whole string, err error) {
	chat, err := apis.Named(string(wire.OpenAIChat))
	events := bufio.NewReader(provider.NewStream(io.NopCloser(body), provider.Cleaner{Request: &provider.Request{Provider: chat}},
		func(ending provider.Ending) (*provider.Sequel, error) {
			whole = ending.Reply + ending.Failure
			return nil, nil
		}))
	for err == nil {
		var e provider.Event
		e, err = chat.Traits().Stream.Read(events)
		show(e.Data.Get("choices").Index(0).Get("delta"))
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return whole, err
}
