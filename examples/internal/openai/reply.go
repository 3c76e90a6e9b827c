package openai

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/winnow/winnow/contextmgr"
)

// chunk is one event of a stream, or a whole reply.
type chunk struct {
	Choices []struct {
		Delta, Message delta
		FinishReason   string `json:"finish_reason"`
	}
	Usage struct {
		Input  int `json:"prompt_tokens"`
		Output int `json:"completion_tokens"`
	}
	Error json.RawMessage
}

type delta struct {
	Content, Refusal string
	Calls            []struct {
		Index    int
		ID       string
		Function struct{ Name, Arguments string }
	} `json:"tool_calls"`
}

// assembler joins the chunks of a reply.
type assembler struct {
	onText   func(string)
	reply    Reply
	text     strings.Builder
	calls    []contextmgr.Part
	callAt   map[int]int // from the stream's index of a call to its place in calls
	answered bool
}

func readReply(body io.Reader, streamed bool, onText func(string)) (Reply, error) {
	a := assembler{onText: onText, callAt: map[int]int{}}
	read := a.readWhole
	if streamed {
		read = a.readStream
	}
	if err := read(body); err != nil {
		return Reply{}, err
	}
	if !a.answered {
		return Reply{}, errors.New("it ended before the model had answered")
	}
	a.reply.Message = contextmgr.Assistant(a.text.String(), a.calls...)
	return a.reply, nil
}

func (a *assembler) readWhole(body io.Reader) error {
	var c chunk
	if err := json.NewDecoder(body).Decode(&c); err != nil {
		return err
	}
	a.answered = len(c.Choices) > 0
	return a.add(c)
}

func (a *assembler) readStream(body io.Reader) error {
	lines := bufio.NewScanner(body)
	lines.Buffer(nil, maxReplyBytes)
	for lines.Scan() {
		data, isData := strings.CutPrefix(lines.Text(), "data:")
		if data = strings.TrimSpace(data); !isData || data == "" {
			continue
		}
		if data == "[DONE]" {
			a.answered = true
			break
		}
		var c chunk
		if err := json.Unmarshal([]byte(data), &c); err != nil {
			return err
		}
		if err := a.add(c); err != nil {
			return err
		}
	}
	return lines.Err()
}

func (a *assembler) add(c chunk) error {
	if len(c.Error) > 0 && string(c.Error) != "null" {
		return fmt.Errorf("it is an error: %s", c.Error)
	}
	a.reply.InputTokens = cmp.Or(c.Usage.Input, a.reply.InputTokens)
	a.reply.OutputTokens = cmp.Or(c.Usage.Output, a.reply.OutputTokens)
	if len(c.Choices) == 0 {
		return nil
	}
	choice := c.Choices[0]
	a.addDelta(choice.Message)
	a.addDelta(choice.Delta)
	a.answered = a.answered || choice.FinishReason != ""
	a.reply.Cut = a.reply.Cut || choice.FinishReason == "length"
	a.reply.Refused = a.reply.Refused || choice.FinishReason == "content_filter"
	return nil
}

func (a *assembler) addDelta(d delta) {
	a.reply.Refused = a.reply.Refused || d.Refusal != ""
	if text := d.Content + d.Refusal; text != "" {
		if a.text.WriteString(text); a.onText != nil {
			a.onText(text)
		}
	}
	for _, call := range d.Calls {
		// Some servers give every call the same index, so a new ID begins a call too.
		at, begun := a.callAt[call.Index]
		if !begun || call.ID != "" && call.ID != a.calls[at].CallID {
			at, a.callAt[call.Index] = len(a.calls), len(a.calls)
			a.calls = append(a.calls, contextmgr.ToolCall(call.ID, "", ""))
		}
		a.calls[at].Name = cmp.Or(a.calls[at].Name, call.Function.Name)
		a.calls[at].Text += call.Function.Arguments
	}
}
