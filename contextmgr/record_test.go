package contextmgr_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	cm "github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/prune"
)

func TestTheRecordFollowsEveryKindOfEdit(t *testing.T) {
	summary := cm.CompressorFunc(func(context.Context, cm.Span) (cm.Summary, error) {
		return cm.Summary{Text: "Work was done."}, nil
	})
	const fact = "booking reservation_id: ZFA04Y"
	for kind, cfg := range map[cm.EditKind]cm.Config{
		cm.EditMask:    {Budget: 2000, LowWater: 0.7},
		cm.EditRecord:  {Budget: 2000, NoMasking: true},
		cm.EditSummary: {Budget: 2000, NoMasking: true, Compressor: summary},
		cm.EditPrune:   {Budget: 20_000, Pruner: &prune.Suggested{}},
		cm.EditClip:    {Budget: 2000},
	} {
		t.Run(string(kind), func(t *testing.T) {
			r := startToolRun(t, cfg)
			if padding := strings.Repeat("so on ", 3000); kind == cm.EditClip {
				r.use("lookup", `{}`, padding+fact+" "+padding)
			} else {
				id := r.use("lookup", `{}`, fact)
				_, err := r.AddReply(cm.Assistant(`Noted.<prune_suggestions><suggestion id="` + id.String() + `" confidence="1"/></prune_suggestions>`))
				require.NoError(t, err)
				r.fill(12)
			}
			_, text := r.sent()
			assert.True(t, slices.ContainsFunc(r.Edits(), func(e cm.Edit) bool { return e.Kind == kind }), "%+v", r.Edits())
			assert.NotContains(t, text, fact+strings.Repeat(" and so on", 20))
			assert.Regexp(t, `(?s)\[Record of hidden steps.*\n- lookup\(\) \(msg:004\): ".*`+fact, text)
		})
	}
}

func TestTheRecordIsBoundedAndYieldsToTheNewestStep(t *testing.T) {
	r := startToolRun(t, cm.Config{Budget: 2000})
	for step := range 30 {
		var codes strings.Builder
		for i := range 40 {
			fmt.Fprintf(&codes, "code_%d_%d ", step, i)
		}
		r.use("list", `{}`, codes.String())
		r.sent()
		require.LessOrEqual(t, r.Usage().Summary, 600)
	}
	require.Greater(t, r.Usage().Summary, 250)

	big := strings.Repeat("word ", 1550)
	r.use("read", `{}`, big)
	_, text := r.sent()
	assert.Contains(t, text, big)
}

func TestNoRecordStaysOnceNothingIsHidden(t *testing.T) {
	s := newScene(t, cm.Config{Budget: 1000}, cm.User("Go."),
		cm.Assistant("", cm.ToolCall("a", "run", `{"file":"src\/app\/main.go"}`)), cm.ToolResult("a", wordy("log", 1200)),
		cm.Assistant("Done."), cm.User("Next."))
	for _, edit := range s.fit().Edits {
		require.NoError(t, s.SetSettings(cm.Settings{Budget: 4000}))
		require.NoError(t, s.Undo(edit.Number))
	}
	assert.Len(t, s.Peek().Messages, 5)
}
