package contextmgr_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	cm "github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/tokenizer"
)

// toolRun is an agent's run, on exact counts.
type toolRun struct {
	*cm.Conversation
	t     *testing.T
	calls int
}

func startToolRun(t *testing.T, cfg cm.Config) *toolRun {
	cfg.Tokenizer = tokenizer.O200K()
	conv, err := cm.New(cfg)
	require.NoError(t, err)
	r := &toolRun{Conversation: conv, t: t}
	r.say(cm.System("You are an agent."), cm.User("Sort out the trip."))
	return r
}

func (r *toolRun) say(messages ...cm.Message) cm.ID {
	id, err := r.Add(messages...)
	require.NoError(r.t, err)
	return id
}

// use adds a call whose output is about 300 tokens after its start.
func (r *toolRun) use(tool, arguments, start string) cm.ID {
	r.calls++
	id := fmt.Sprint("call", r.calls)
	return r.say(cm.Assistant("", cm.ToolCall(id, tool, arguments)),
		cm.ToolResult(id, start+strings.Repeat(" and so on", 100)))
}

func (r *toolRun) sent() (cm.View, string) {
	view, err := r.Fit(r.t.Context())
	require.NoError(r.t, err)
	var text strings.Builder
	for _, m := range view.Messages {
		text.WriteString(m.Text() + "\n")
	}
	return view, text.String()
}

func (r *toolRun) fill(steps int) {
	for range steps {
		r.use("work", fmt.Sprintf(`{"n":%d}`, r.calls), "done")
		r.sent()
	}
}
