package contextmgr_test

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	cm "github.com/winnow/winnow/contextmgr"
)

func TestMediaMaskedBesideASealedResultLeavesAStub(t *testing.T) {
	result := cm.ToolResult("a", "signed")
	result.Parts[0].Sealed = true
	result.Parts = append(result.Parts, cm.Part{Kind: cm.PartMedia, CallID: "a", Media: &cm.Media{Type: "image"}})
	s := newScene(t, cm.Config{Budget: 130, NoRecord: true}, cm.User("Go."), calling("a"), result, cm.Assistant("Seen."), cm.User("Next."))
	view := s.fit()
	require.Equal(t, []cm.ID{3}, s.reportedIDs(cm.EventMasked))
	assert.Contains(t, shownText(view), "msg:003")
	assert.Zero(t, compare(s.Conversation, view.Messages).Beyond)
}

func TestMaskingComesBeforeAnySummary(t *testing.T) {
	summaries := 0
	r := startToolRun(t, cm.Config{Budget: 4000, NoRecord: true, UnmaskedTools: []string{"plan"},
		Compressor: cm.CompressorFunc(func(context.Context, cm.Span) (cm.Summary, error) {
			summaries++
			return cm.Summary{Text: "Work was done."}, nil
		})})
	r.use("plan", `{}`, "the plan")
	old := r.use("read", `{}`, "old output")
	r.fill(11)

	_, text := r.sent()
	assert.Contains(t, text, "[hidden read output, 1010 bytes, such as: old output and so on")
	assert.Contains(t, text, " …from "+old.String()+"]")
	assert.NotContains(t, text, "old output"+strings.Repeat(" and so on", 20))
	assert.Contains(t, text, "the plan and so on")
	assert.Zero(t, summaries)
}

func TestUnmaskedToolsTellsApartCallsThatShareAnID(t *testing.T) {
	s := newScene(t, cm.Config{Budget: 1500, UnmaskedTools: []string{"plan"}, LowWater: 0.8}, cm.User("Go."),
		cm.Assistant("", cm.ToolCall("", "look", "{}"), cm.ToolCall("", "plan", "{}")),
		cm.ToolResult("", wordy("seen", 1200)), cm.ToolResult("", wordy("planned", 300)),
		cm.Assistant("Done."), cm.User("Next."))
	text := shownText(s.fit())
	assert.Contains(t, text, "[hidden look output")
	assert.Contains(t, text, wordy("planned", 300))

	s = newScene(t, s.cfg, cm.User("Go."),
		cm.Assistant("", cm.ToolCall("", "plan", "{}"), cm.ToolCall("", "look", "{}")),
		cm.ToolResult("", wordy("planned", 300)), cm.ToolResult("", wordy("seen", 1200)),
		cm.Assistant("Done."), cm.User("Next."))
	text = shownText(s.fit())
	assert.Contains(t, text, "[hidden look output")
	assert.Contains(t, text, wordy("planned", 300))
}

func TestAWriteOutlastsOtherStepsUnlessItFailed(t *testing.T) {
	s := newScene(t, cm.Config{Budget: 4000}, cm.User("Go."))
	write := func(id, result string) {
		s.add(cm.Assistant("", cm.ToolCall(id, "edit", `{"path":"a.go","old":"x","new":"`+wordy(id, 60)+`"}`)), cm.ToolResult(id, result))
	}
	write("applied", "Updated.")
	write("refused", "Error: the old text was not found.")
	for len(s.reported(cm.EventRecorded)) == 0 {
		s.work()
		s.fit()
	}
	assert.Subset(t, shownIDs(s.fit()), []cm.ID{2, 3})
	assert.NotContains(t, shownIDs(s.fit()), cm.ID(4))
}
