package contextmgr_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	cm "github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/prune"
)

func TestAbsentUsageLeavesTheLocalCount(t *testing.T) {
	s := newScene(t, cm.Config{Budget: 1000}, cm.User(wordy("", 200)))
	view := s.fit()
	s.Calibrate(view, 0)
	assert.Equal(t, view.Tokens, s.fit().Tokens)
}

func TestCalibratingChangesNoTagAlreadySent(t *testing.T) {
	r := startToolRun(t, cm.Config{Budget: 100_000, Pruner: &prune.Suggested{}})
	var before cm.View
	for i := range 6 {
		r.use("read", `{}`, "data")
		view, _ := r.sent()
		if i > 0 {
			require.Equal(t, before.Messages, view.Messages[:len(before.Messages)])
		}
		before = view
		r.Calibrate(view, 5000+400*i)
	}
	assert.InDelta(t, 7000, before.Tokens, 100)
	assert.Regexp(t, `\[tally:(69|70)\d\d\]\ndata`, before.Messages[len(before.Messages)-1].Text())
}

func TestOneWildReportDoesNotStopAConversation(t *testing.T) {
	r := startToolRun(t, cm.Config{Budget: 16_000})
	view, _ := r.sent()
	r.Calibrate(view, 100_000)
	r.say(cm.Assistant("Where to?"), cm.User("To Lisbon, and back by way of Porto."))
	_, text := r.sent()
	assert.Contains(t, text, "To Lisbon")
}

type guess struct{ byteCounter }

func (guess) Estimated() bool { return true }

func TestARetryOfWhatTheProviderAcceptedIsNotEdited(t *testing.T) {
	for reported, fits := range map[int]bool{1990: true, 2010: false} {
		s := newScene(t, cm.Config{Budget: 2000, Trigger: 1, Tokenizer: guess{quarters}}, cm.User("Go."))
		s.talk(10)
		first := s.fit()
		s.Calibrate(first, reported)
		assert.Equal(t, fits, len(s.fit().Edits) == 0, reported)
	}
}
