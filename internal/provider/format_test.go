package provider_test

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/openaichat"
	"github.com/winnow/winnow/internal/provider/rawjson"
	"github.com/winnow/winnow/internal/testkit/strict"
)

// jsonLines frames a stream as one JSON value a line.
type jsonLines struct{}

func (jsonLines) Matches(string, bool) bool { return true }

func (f jsonLines) Read(source *bufio.Reader) (provider.Event, error) {
	line, err := source.ReadString('\n')
	e := f.WithData(provider.Event{}, strings.TrimSpace(line))
	e.Raw = line
	return e, err
}

func (f jsonLines) WithData(_ provider.Event, data string) provider.Event {
	return provider.Event{Format: f, Raw: data + "\n", Text: data, Data: rawjson.Of(data), Readable: rawjson.Of(data).Present()}
}

type chatInLines struct{ openaichat.API }

func (chatInLines) Traits() provider.Traits { return provider.Traits{Stream: jsonLines{}} }

func TestAStreamNeedNotBeServerSentEvents(t *testing.T) {
	line := func(text, reason string) string {
		return fmt.Sprintf(`{"choices":[{"delta":{"content":%s},"finish_reason":%q}]}`+"\n", rawjson.Quote(text), reason)
	}
	c := cleaner(strict.OpenAIChat)
	c.Request.Provider = chatInLines{}
	var ending provider.Ending
	out, err := io.ReadAll(provider.NewStream(io.NopCloser(strings.NewReader(line("Hi.", "")+line("\n"+block, "stop"))), c,
		func(e provider.Ending) (*provider.Sequel, error) { ending = e; return nil, nil }))
	require.NoError(t, err)
	assert.Equal(t, line("Hi.", "")+line("", "stop"), string(out))
	assert.Contains(t, ending.Reply, "prune_suggestions")
}
