package provider_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/testkit/strict"
)

func TestInChatTheFirstCallThatStaysInheritsOurSignature(t *testing.T) {
	call := func(index int, name, more string) string {
		return fmt.Sprintf(`{"index":%d,"id":%q,"function":{"name":%[2]q,"arguments":"{}"}%s}`, index, name, more)
	}
	reply := func(key string, calls ...string) string {
		return fmt.Sprintf(`{"choices":[{%q:{"tool_calls":[%s]},"finish_reason":"tool_calls"}]}`, key, strings.Join(calls, ","))
	}
	const signed = `,"extra_content":{"google":{"thought_signature":"c2ln"}}`
	calls := []string{call(0, "recall", signed), call(1, "a", ""), call(2, "b", "")}
	c := cleaner(strict.OpenAIChat)
	c.OwnTool = "recall"

	assert.Equal(t, reply("message", call(1, "a", signed), call(2, "b", "")), c.WithoutOwnCalls(reply("message", calls...)))

	body := io.NopCloser(strings.NewReader("data: " + reply("delta", calls...) + "\n\n"))
	streamed, err := io.ReadAll(provider.NewStream(body, c, func(provider.Ending) (*provider.Sequel, error) { return nil, nil }))
	require.NoError(t, err)
	assert.Equal(t, "data: "+reply("delta", call(0, "a", signed), call(1, "b", ""))+"\n\n", string(streamed))
}
