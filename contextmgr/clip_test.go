package contextmgr_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	cm "github.com/winnow/winnow/contextmgr"
)

func TestClipIsValidTextAtEverySize(t *testing.T) {
	history := []cm.Message{cm.User("Go."), calling("a"), cm.ToolResult("a", strings.Repeat("aé界🙂", 50))}
	forEachBudget(t, cm.Config{}, history, func(view cm.View) { require.Equal(t, []cm.ID{1, 2, 3}, shownIDs(view)) })
}

func TestClippedArgumentsAreStillAnObject(t *testing.T) {
	call := cm.Assistant("", cm.ToolCall("a", "write", `{"path":"a","body":"`+wordy("", 5000)+`"}`))
	view := newScene(t, cm.Config{Budget: 500}, cm.User("Go."), call, cm.ToolResult("a", "ok")).fit()
	var arguments struct{ Path string }
	require.NoError(t, json.Unmarshal([]byte(view.Messages[1].Parts[0].Text), &arguments))
	assert.Equal(t, "a", arguments.Path)
}

func TestClipIsRepeatableAndKeepsTheOriginal(t *testing.T) {
	history := []cm.Message{cm.User("Go."), calling("a"), cm.ToolResult("a", wordy("start", 5000))}
	s := newScene(t, cm.Config{Budget: 500}, history...)
	view := s.fit()
	assert.Equal(t, view.Messages, s.fit().Messages)
	assert.Equal(t, view.Messages, newScene(t, cm.Config{Budget: 500}, history...).fit().Messages)
	assert.Equal(t, []cm.ID{3}, s.reportedIDs(cm.EventClipped))
	original, _ := s.Message(3)
	assert.Equal(t, history[2].Parts, original.Parts)
}
