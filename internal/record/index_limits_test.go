package record

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestValuesComeFromTheEndsOfAVeryLongText(t *testing.T) {
	filler := strings.Repeat("and so on\n", longestText/10)
	x := NewIndex(Options{Capacity: 100})
	x.Add(Message{ID: 1, Texts: []Text{{Author: User, Body: "src/first.go " + filler + "src/middle.go " + filler + "src/last.go"}}})
	assert.Contains(t, x.used, "src/first.go")
	assert.NotContains(t, x.used, "src/middle.go")
	assert.Contains(t, x.used, "src/last.go")
}

func TestAFloodOfOutputCrowdsOutOnlyOlderOutput(t *testing.T) {
	messages := []Message{{ID: 1, Texts: []Text{{Author: User, Body: "See src/asked.go"}, {Author: Tool, Body: "OLD-100 password=hunter2hunter2"}}}}
	for range mostUnread/longestText + 1 {
		messages = append(messages, Message{ID: len(messages) + 1, Texts: []Text{{Author: Tool, Body: "NEW-100" + strings.Repeat(" ", longestText)}}})
	}
	x := NewIndex(Options{Capacity: 100})
	x.AddAll(slices.Values(messages))
	assert.Equal(t, len(messages), x.Len())
	assert.Contains(t, x.used, "src/asked.go")
	assert.Contains(t, x.used, "NEW-100")
	assert.NotContains(t, x.used, "OLD-100")
	assert.NotContains(t, x.Withhold("Try hunter2hunter2."), "hunter2")
}
