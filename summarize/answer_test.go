package summarize_test

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/summarize"
)

func answering(text string) summarize.Client {
	return summarize.ClientFunc(func(context.Context, summarize.Request) (summarize.Response, error) {
		return summarize.Response{Text: text}, nil
	})
}

func summaryOf(t *testing.T, answer string) (string, error) {
	summary, err := (&summarize.OldestHalf{Client: answering(answer)}).Compress(t.Context(), userSteps("a"))
	return summary.Text, err
}

func TestLeadingThoughtsAreDropped(t *testing.T) {
	for _, thought := range []string{
		"<think>Hm.</think>\n", " <Thinking>Hm <tool_call>{}</tool_call></Thinking>", "Hm.\n</think>\n\n", "[THINK]Hm.[/THINK]",
		"<seed:think>a</seed:think><thought>b</thought>", "◁think▷Hm.◁/think▷", "<think>Call `f`</think>",
		"<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>",
	} {
		text, err := summaryOf(t, thought+"Boats.")
		require.NoError(t, err, thought)
		assert.Equal(t, "Boats.", text, thought)
	}
}

func TestThinkingOrACallIsNoSummary(t *testing.T) {
	for want, answers := range map[string][]string{
		"thinking": {"<think>Hm", "<think>a</think><think>b", "Boats.\n<thinking>Hm"},
		"blank":    {"<think>Hm.</think>\n"},
		"tool call": {
			`<tool_call>{"name":"read"}</tool_call>`, "Let me look. <tool_call>\n{", "I will. <tool_call>read</tool_call>",
			"<minimax:tool_call>\n", `<invoke name="read">`, "<function=read>", "[TOOL_CALLS]read{}", "<｜tool▁calls▁begin｜>",
			"<|tool_calls_section_begin|>", "<|python_tag|>read()", "<|channel|>commentary to=functions.read", "```tool_code\nread()\n```",
			`{"name":"read","parameters":{}}`, "```json\n[{\"name\":\"read\",\"arguments\":{}}]\n```",
		},
	} {
		for _, answer := range answers {
			text, err := summaryOf(t, answer)
			assert.ErrorContains(t, err, want, answer)
			assert.Empty(t, text)
		}
	}
}

func TestASummaryMayMentionSuchSyntax(t *testing.T) {
	for _, answer := range []string{
		"The parser drops <think>…</think> blocks and <tool_call> tags.", "It stops at `</think>` and `[TOOL_CALLS]`.",
		"`<think>` is open.", `{"name":"Ana","goal":"boats"}`,
	} {
		text, err := summaryOf(t, answer)
		require.NoError(t, err, answer)
		assert.Equal(t, answer, text)
	}
}

// summaryFrom has a model give the answers in turn, and then repeat the last.
func summaryFrom(t *testing.T, answers ...string) (text string, calls int, err error) {
	client := summarize.ClientFunc(func(context.Context, summarize.Request) (summarize.Response, error) {
		calls++
		return summarize.Response{Text: answers[min(calls, len(answers))-1]}, nil
	})
	span := userSteps(strings.Repeat("Understood: the boats leave from the north quay. ", 150))
	span.Budget = 40_000
	summary, err := (&summarize.OldestHalf{Client: client}).Compress(t.Context(), span)
	return summary.Text, calls, err
}

func TestAnAcknowledgementIsNoSummary(t *testing.T) {
	const sound = "Boats leave from the north quay."
	for _, bare := range []string{"OK", "NOTED_7", "Understood.", "Got it!", "Sure, I will keep that in mind.", "D'accord, merci.", "好的，明白了。", "Хорошо, понял.", "👍"} {
		text, _, err := summaryFrom(t, bare, sound)
		require.NoError(t, err, bare)
		assert.Equal(t, sound, text, bare)

		_, _, err = summaryFrom(t, bare, "Will do.")
		assert.ErrorContains(t, err, "says nothing", bare)
	}
	_, _, err := summaryFrom(t, "OK.")
	assert.ErrorContains(t, err, "says nothing", "two letters, however often they are given")
}

func TestABareAnswerFailsIfNoCallIsLeft(t *testing.T) {
	span := userSteps(strings.Repeat("Boats leave at noon. ", 40))
	span.Budget = 4000
	_, err := (&summarize.OldestHalf{Client: answering("Got it."), MaxCalls: 1}).Compress(t.Context(), span)
	assert.ErrorContains(t, err, "says nothing")
}

func TestATerseSummaryIsKept(t *testing.T) {
	for answer, want := range map[string]int{"Boats leave from the north quay.": 1, "It sails at 9.": 1, "They chatted.": 2} {
		text, calls, err := summaryFrom(t, answer)
		require.NoError(t, err, answer)
		assert.Equal(t, answer, text)
		assert.Equal(t, want, calls, answer)
	}
}

func FuzzAnswer(f *testing.F) {
	f.Add("<think>a</think> b")
	f.Add("a</think><think>`<tool_call>`")
	f.Fuzz(func(t *testing.T, answer string) {
		text, err := summaryOf(t, answer)
		assert.Equal(t, err != nil, text == "")
		assert.False(t, strings.HasPrefix(text, "<think>"))
	})
}
