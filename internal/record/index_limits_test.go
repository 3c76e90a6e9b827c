package record

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/winnow/winnow/contextmgr/message"
)

func TestValuesComeFromTheEndsOfAVeryLongText(t *testing.T) {
	filler := strings.Repeat("and so on\n", longestText/10)
	got := write("", 1000, user("src/first.go "+filler+"src/middle.go "+filler+"src/last.go"))
	assert.Contains(t, got, "src/first.go")
	assert.NotContains(t, got, "src/middle.go")
	assert.Contains(t, got, "src/last.go")
}

func TestAFloodOfOutputCrowdsOutOnlyOlderOutput(t *testing.T) {
	messages := []message.Message{together(user("See src/asked.go"), result("OLD-100 password=hunter2hunter2"))}
	for range mostUnread/longestText + 1 {
		messages = append(messages, result("NEW-100"+strings.Repeat(" ", longestText)))
	}
	x := indexOf(Options{}, messages...)
	assert.Equal(t, len(messages), x.Len())
	got := strings.Join(formatValues(x.facts), "\n")
	assert.Contains(t, got, "src/asked.go")
	assert.Contains(t, got, "NEW-100")
	assert.NotContains(t, got, "OLD-100")
	assert.NotContains(t, x.Withhold("Try hunter2hunter2."), "hunter2")
}
