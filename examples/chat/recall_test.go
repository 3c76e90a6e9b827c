package main

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/tokenizer"
)

func TestTheScriptedModelRecallsOnlyWhatIsHidden(t *testing.T) {
	for played, recalls := range map[int]int{1: 0, 4: 1} {
		c := start(t, scripted{}, nil)
		for _, prompt := range prompts()[:played] {
			c.say(prompt)
		}
		view := c.call(http.MethodGet, "/inspector/api/view?key=chat", "").Body.String()
		assert.Equal(t, recalls == 0, strings.Contains(view, "wind"), "the welcome says that the wind is gone by then")
		streamed, failure := c.say(windPrompt)
		assert.Empty(t, failure)
		assert.Contains(t, streamed, "9 km/h")
		entries := c.transcript().Entries
		require.Len(t, entries[len(entries)-2].Recalls, recalls)
		for _, r := range entries[len(entries)-2].Recalls {
			assert.Equal(t, "Paris", r.Query)
			assert.Contains(t, r.Answer, "wind_kph")
			assert.NotContains(t, r.Answer, "<")
			assert.Regexp(t, `"ids":\[[\d,]*8\b.*"detail":"Paris"`, c.call(http.MethodGet, "/inspector/api/events?key=chat&kind=RECALLED", "").Body.String())
		}
	}
	streamed, _ := start(t, scripted{}, nil).say(windPrompt)
	assert.Contains(t, streamed, "no report")
}

func TestTheToolsHaveRoom(t *testing.T) {
	definitions, err := json.Marshal(tools())
	require.NoError(t, err)
	assert.LessOrEqual(t, tokenizer.O200K().Count(string(definitions)), toolTokens)
}
