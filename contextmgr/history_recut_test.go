package contextmgr_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	cm "github.com/winnow/winnow/contextmgr"
)

func TestOutputThatIsCutButNoShorterIsTheSameMessage(t *testing.T) {
	page := wordy("page", 150)
	for name, c := range map[string]struct {
		old, cut string
		rewinds  int
	}{
		"the count changes":      {page + "\n[90 bytes omitted]", page + "\n[88 bytes omitted]", 0},
		"in the middle":          {page + "…99 chars truncated…" + page, page + "…100 chars truncated…" + page, 0},
		"the note is the longer": {page + " end", page + "\n[output collapsed: 4 bytes]", 0},
		"a redaction is no cut":  {page + " pin 1234", page + " pin 0000", 1},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, cm.Config{Budget: 5000})
			history := slices.Concat([]cm.Message{cm.User("Read.")}, readingStep(0), readingStep(1))
			for _, output := range []string{c.old, c.cut} {
				history[2] = cm.ToolResult("call0", output)
				assert.Contains(t, shownText(s.fitHistory(cm.History{Messages: history})), output)
			}
			assert.Len(t, s.reported(cm.EventRewound), c.rewinds)
		})
	}
}
