package bedrockconverse_test

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/internal/eventstream"
	"github.com/winnow/winnow/internal/provider/rawjson"
	"github.com/winnow/winnow/prune"
)

const (
	markup = `<prune_suggestions><suggestion id="msg:002" confidence="0.9" reason="used" /></prune_suggestions>`
	usage  = `{"inputTokens":5,"outputTokens":2,"cacheReadInputTokens":30,"cacheWriteInputTokens":400}`
)

// These write events as lines of a name and a payload.
func delta(index int, raw string) string {
	return fmt.Sprintf(`contentBlockDelta {"contentBlockIndex":%d,"delta":%s}`+"\n", index, raw)
}
func stop(index int) string {
	return fmt.Sprintf(`contentBlockStop {"contentBlockIndex":%d}`+"\n", index)
}
func says(index int, s string) string { return delta(index, text(s)) + stop(index) }
func calls(index int, tool string) string {
	return fmt.Sprintf(`contentBlockStart {"contentBlockIndex":%d,"start":{"toolUse":{"toolUseId":"1","name":%q}}}`+"\n", index, tool) +
		delta(index, `{"toolUse":{"input":"{\"z\":1,"}}`) + delta(index, `{"toolUse":{"input":"\"a\":2}"}}`) + stop(index)
}
func streamed(blocks, reason string) string {
	return `messageStart {"role":"assistant"}` + "\n" + blocks + `messageStop {"stopReason":"` + reason + "\"}\n" + `metadata {"usage":` + usage + "}\n"
}

func whole(reason string, blocks ...string) string {
	return `{"output":{"message":` + assistant(blocks...) + `},"stopReason":"` + reason + `","usage":` + usage + `}`
}

func cleaner(t testing.TB) provider.Cleaner {
	return provider.Cleaner{Request: &provider.Request{Provider: api(t)}, OwnTool: "recall", NewFilter: func() provider.Filter { return new(prune.Filter) }}
}

// relay returns what a client gets of rounds, and how each ended.
func relay(t *testing.T, rounds ...string) (shown string, endings []provider.Ending) {
	body := func() io.ReadCloser {
		var frames strings.Builder
		for line := range strings.Lines(rounds[len(endings)]) {
			name, payload, _ := strings.Cut(strings.TrimSpace(line), " ")
			write := eventstream.New
			if strings.HasSuffix(name, "Exception") {
				write = eventstream.NewException
			}
			frames.WriteString(write(name[:min(len(name), 100)], payload).Raw)
		}
		return io.NopCloser(strings.NewReader(frames.String()))
	}
	source := bufio.NewReader(provider.NewStream(body(), cleaner(t), func(e provider.Ending) (*provider.Sequel, error) {
		if endings = append(endings, e); len(endings) == len(rounds) {
			return nil, nil
		}
		return &provider.Sequel{Body: body(), Cleaner: cleaner(t)}, nil
	}))
	for {
		e, err := eventstream.Format{}.Read(source)
		if err != nil {
			require.ErrorIs(t, err, io.EOF)
			return shown, endings
		}
		shown += eventstream.Type(e) + " " + e.Text + "\n"
	}
}

func TestUsageIncludesTheCache(t *testing.T) {
	reply, err := provider.ParseReply(api(t), whole("guardrail_intervened", text("No.")))
	require.NoError(t, err)
	assert.Equal(t, 435, reply.InputTokens)
	assert.True(t, reply.Refused)
}

func TestABlockOfMarkupLeavesNoGap(t *testing.T) {
	thinks := delta(0, `{"reasoningContent":{"text":"Hm."}}`) + delta(0, `{"reasoningContent":{"signature":"signed"}}`) + stop(0)
	shown, endings := relay(t, streamed(thinks+delta(1, text("\n"))+says(1, markup)+calls(2, "read"), "tool_use"))
	assert.Equal(t, streamed(thinks+calls(1, "read"), "tool_use"), shown)
	raw := whole("tool_use", thought, text("\n"+markup), call)
	assert.Equal(t, []provider.Ending{{Reply: raw, Answered: true}}, endings)
	assert.Equal(t, whole("tool_use", thought, call), cleaner(t).Clean(raw))
}

func TestHeldTextComesBeforeItsBlockEnds(t *testing.T) {
	shown, _ := relay(t, streamed(says(0, "See ["), "end_turn"))
	assert.Equal(t, streamed(delta(0, text("See"))+says(0, " ["), "end_turn"), shown)
}

func TestRedactedReasoningIsJoinedAsBytes(t *testing.T) {
	piece := delta(0, `{"reasoningContent":{"redactedContent":"YQ=="}}`)
	_, endings := relay(t, streamed(piece+piece+stop(0), "end_turn"))
	assert.Equal(t, []provider.Ending{{Reply: whole("end_turn", `{"reasoningContent":{"redactedContent":"YWE="}}`)}}, endings)
}

func TestRecallRoundsMakeOneReply(t *testing.T) {
	shown, endings := relay(t, streamed(says(0, "Looking.")+calls(1, "recall"), "tool_use"), streamed(calls(0, "recall")+calls(1, "read"), "tool_use"))
	assert.Equal(t, streamed(says(0, "Looking.")+calls(1, "read"), "tool_use"), shown)
	c := cleaner(t)
	assert.Equal(t, whole("end_turn", text("Looking.")), c.WithoutOwnCalls(endings[0].Reply))
	assert.Equal(t, whole("tool_use", text("Looking."), call), provider.Join(api(t), c.WithoutOwnCalls(endings[0].Reply), c.WithoutOwnCalls(endings[1].Reply)))

	shown, _ = relay(t, streamed(says(0, "Looking.")+calls(1, "recall"), "tool_use"))
	assert.Equal(t, streamed(says(0, "Looking."), "end_turn"), shown)
}

func TestAnExceptionInAStreamCanBeCured(t *testing.T) {
	const failing = `messageStart {"role":"assistant"}` + "\n" + `validationException {"message":"Too many input tokens. Max input tokens: 8192, request input token count: 9000"}`
	shown, endings := relay(t, failing, streamed(says(0, "Hi."), "end_turn"))
	assert.Equal(t, streamed(says(0, "Hi."), "end_turn"), shown)
	overflow, _ := provider.ParseOverflow(http.StatusOK, endings[0].Failure)
	assert.Equal(t, provider.Overflow{InputTokens: 9000, Limit: 8192}, overflow)
	assert.True(t, provider.Invalid(http.StatusOK, endings[0].Failure))
}

func TestOurErrorsAreNamedAsAWSNamesThem(t *testing.T) {
	for status, name := range map[int]string{400: "ValidationException", 413: "ValidationException", 429: "ThrottlingException", 502: "InternalServerException"} {
		refusal := &provider.Refusal{Status: status, Message: "No."}
		assert.Equal(t, name, refusal.Header(api(t)).Get("X-Amzn-Errortype"))
		assert.JSONEq(t, `{"error":{"code":"`+strings.ToLower(name[:1])+name[1:]+`","message":"No."}}`, api(t).RefusalEvent(refusal).Text)
	}
	overflow, _ := provider.ParseOverflow(http.StatusBadRequest, api(t).RefusalBody(&provider.Refusal{Message: fmt.Sprintf(api(t).Traits().TooLong, 9, 8, "tokens")}))
	assert.Equal(t, provider.Overflow{InputTokens: 9, Limit: 8}, overflow)
}

func FuzzStreamedRepliesStayJSON(f *testing.F) {
	f.Add(streamed(says(0, "Hi <")+calls(1, "recall")+says(2, markup)+delta(3, `{"toolResult":[{"text":"a"}]}`), "tool_use"))
	f.Fuzz(func(t *testing.T, stream string) {
		_, endings := relay(t, stream, stream)
		for _, e := range endings {
			require.True(t, e.Failure != "" || rawjson.Of(e.Reply).Present(), e.Reply)
		}
	})
}

// Bedrock takes a call back only if its input is an object.
func TestACallWithNullInputGetsAnObject(t *testing.T) {
	const start = `contentBlockStart {"contentBlockIndex":0,"start":{"toolUse":{"toolUseId":"1","name":"recall"}}}` + "\n"
	_, endings := relay(t, streamed(start+delta(0, `{"toolUse":{"input":"null"}}`)+stop(0), "tool_use"))
	assert.Contains(t, endings[0].Reply, `"input":{}`)
}
