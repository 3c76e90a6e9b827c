package inspect

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/winnow/winnow/contextmgr"
)

func TestAMatchSaysWhetherItsFactIsSent(t *testing.T) {
	filler := strings.Repeat("Nothing much. ", 200)
	for _, tc := range []struct {
		hidden, query, view, marked, sent string
		missing                           []string
	}{
		{filler + "The gate code is 4471. " + filler, "codes", "Gate code: 4471", "gate «code» is", "all", nil},
		{strings.Repeat("lengthy ", 99) + "code 4471", "code", "lengthy code 4471", "«code»", "all", nil},
		{"The gate code is 4471.", "code", "They gave a gate code, 44712.", "«code»", "part", []string{"4471"}},
		{"The gate code is 4471.", "code", "Decode 4471 at the gate.", "«code»", "none", nil},
		{`{"city":"Oslo","wind_kph":19}`, "wind", "Oslo: wind_kph 19", `"«wind_kph»":19`, "all", nil},
		{"会議は東京です。", "東京", "大阪", "は«東»«京»で", "none", nil},
	} {
		sent := contextmgr.User(tc.view)
		sent.ID = 9
		got := newMatch(contextmgr.User(tc.hidden), tc.query, sentTexts(contextmgr.View{Messages: []contextmgr.Message{sent}}))
		assert.Contains(t, marked(got.Excerpt), tc.marked)
		assert.Less(t, len(marked(got.Excerpt)), 2*excerptBytes)
		assert.Equal(t, tc.sent, got.Sent, tc.view)
		assert.ElementsMatch(t, tc.missing, got.Missing, tc.view)
		assert.Equal(t, tc.sent != "none", got.SentIn == 9)
	}
}
