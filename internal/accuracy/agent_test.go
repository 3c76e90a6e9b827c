package accuracy

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/wire"
	"github.com/winnow/winnow/internal/clock"
)

func calling(tool, arguments string) contextmgr.Message {
	return contextmgr.Assistant("", contextmgr.ToolCall("1", tool, arguments))
}

func TestAPassageIsTheLongOldLinesThatTheHistoryHolds(t *testing.T) {
	const first, second = "func first(a, b int) {", "func second(c, d int) {"
	history := &reading{unread: messages{contextmgr.ToolResult("0", "1\t"+first+"\n2\treturn nil\n3\t"+second+"\n4\tfunc third(e, f int) {")}}
	const patch = "*** Update File: a.go\n@@\n " + first + "\n-\t" + second + "\n+func third(e, f int) {\n"
	for _, call := range []contextmgr.Message{
		calling("Edit", `{"old_string":"`+first+`\n\treturn nil\n`+second+`\nnever seen in the history","new_string":"func third(e, f int) {"}`),
		calling("edit", `{"oldText":"  `+first+`\r\n`+second+`"}`),
		calling("MultiEdit", `{"edits":[{"old_string":"`+first+`"},{"old_string":"`+second+`"}]}`),
		calling("apply_patch", patch),
		calling("apply_patch", `{"input":"@@\n `+first+`\n-`+second+`"}`),
	} {
		assert.Equal(t, [][]string{{first, second}}, passages(call, history), call.Parts[0].Text)
	}
	assert.Empty(t, passages(calling("Edit", `{"old_string":"return nil"}`), history))
}

func TestOpenItemsFollowTheCalls(t *testing.T) {
	var list todoList
	after := func(m contextmgr.Message) []string { list.follow(m); return list.open() }
	assert.Equal(t, []string{"b"}, after(calling("TodoWrite", `{"todos":[{"content":"a","status":"completed"},{"content":"b","status":"pending"}]}`)))
	assert.Equal(t, []string{"c"}, after(calling("update_plan", `{"plan":[{"step":"c","status":"in_progress"}]}`)))
	assert.Empty(t, after(calling("TodoWrite", `{"todos":[]}`)))
	after(calling("TaskCreate", `{"subject":"d"}`))
	after(contextmgr.ToolResult("1", "Task #7 created"))
	assert.Equal(t, []string{"d", "e"}, after(calling("TaskCreate", `{"subject":"e"}`)))
	assert.Equal(t, []string{"d", "f"}, after(calling("TaskUpdate", `{"taskId":2,"subject":"f"}`)))
	assert.Equal(t, []string{"f"}, after(calling("TaskUpdate", `{"taskId":"7","status":"completed"}`)))
}

func TestOnlyAlteredArgumentsCount(t *testing.T) {
	history := messages{calling("read", `{"path":"a.go","line":1}`)}
	assert.False(t, altersCall(history, history))
	assert.False(t, altersCall(history, messages{calling("read", `{"line": 1, "path": "a.go"}`)}))
	assert.True(t, altersCall(history, messages{calling("read", `{"path":"a…","line":1}`)}))
}

func TestAnEditIsJudgedByTheRequestBeforeIt(t *testing.T) {
	transcript, err := fromMessages("edit", wire.OpenAIChat, messages{
		contextmgr.System("Be brief."), contextmgr.User("Mend it."),
		calling("TodoWrite", `{"todos":[{"content":"Mend the ferry","status":"pending"}]}`), contextmgr.ToolResult("1", "Noted."),
		calling("read", "{}"), contextmgr.ToolResult("1", "func depart(at Time) {"),
		calling("edit", `{"oldText":"func depart(at Time) {"}`), contextmgr.ToolResult("1", "Edited."),
	})
	require.NoError(t, err)
	replay := Replay{Transcript: transcript, Counter: NewCounter()}
	replay.Budget = replay.Counter.Size(transcript.Request.Messages[:4])
	score, err := replay.Run(t.Context(), overBudget(func(_ Setup, h messages) (messages, error) {
		return slices.Concat(h[:1], h[len(h)-2:]), nil
	}))
	require.NoError(t, err)
	assert.Equal(t, []int{1, 1, 2, 0}, []int{score.Passages, score.PassagesKept, score.Plans, score.PlansKept})
}

func TestALongPauseEmptiesTheCache(t *testing.T) {
	replay := worked(t)
	replay.Budget, replay.Times = 100, []time.Duration{0, 5 * time.Minute, 11 * time.Minute}
	var seen []time.Time
	score, err := replay.Run(t.Context(), Strategy{Start: func(Setup) (Manager, error) {
		return func(ctx context.Context, turn Turn) (messages, error) {
			seen = append(seen, clock.Now(ctx))
			return turn.History, nil
		}, nil
	}})
	require.NoError(t, err)
	assert.InDelta(t, 20*1.25+(20*0.1+20*1.25)+60*1.25, score.Bill, 1e-9)
	assert.Equal(t, score.Bill, score.FullBill)
	assert.Equal(t, 6*time.Minute, seen[2].Sub(seen[1]))
}

func TestASummaryFillsHalfOfWhatIsAsked(t *testing.T) {
	replay, billed := worked(t), newBill(NewCounter())
	summary := replay.setup(billed.chargeSummary, new(int)).Summarize(nil, 2000)
	assert.InDelta(t, 1000, replay.Counter.Count(summary), 20)
	assert.InDelta(t, 1000*5, billed.total, 1e-9)
}

func FuzzAgentCalls(f *testing.F) {
	f.Add(`{"todos":[{"content":"a"}],"edits":[{"oldText":"a line that is long enough"}]}`)
	f.Add("@@\n\n-a line that is long enough")
	f.Fuzz(func(t *testing.T, arguments string) {
		var list todoList
		for _, tool := range []string{"TodoWrite", "TaskCreate", "TaskUpdate", "apply_patch"} {
			call := calling(tool, arguments)
			list.follow(call)
			assert.NotContains(t, list.open(), "")
			assert.Empty(t, passages(call, &reading{}))
			assert.False(t, altersCall(messages{call}, messages{call}))
		}
	})
}
