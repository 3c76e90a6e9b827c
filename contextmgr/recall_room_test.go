package contextmgr_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	cm "github.com/winnow/winnow/contextmgr"
)

// A question is often about the answer just before it.
func TestQuotesLeaveRoomForTheLastExchange(t *testing.T) {
	s := newScene(t, cm.Config{Budget: 420, AutoRecall: true})
	for turn := range 20 {
		s.add(cm.User(fmt.Sprintf("What does the almanac say of the tides and the harbour lights on day %d, and is the ferry likely to sail in the morning?", turn)))
		text := shownText(s.fit())
		if turn > 0 {
			assert.Contains(t, text, fmt.Sprintf("forecast%dx", turn-1), turn)
		}
		s.add(cm.Assistant(wordy(fmt.Sprintf("forecast%dx", turn), 130)))
	}
}
