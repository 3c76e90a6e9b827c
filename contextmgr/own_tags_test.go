package contextmgr_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	cm "github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/prune"
)

func TestAReplyMayQuoteTheUsersOwnTag(t *testing.T) {
	const pasted = "[msg:907][tokens:114][tally:2310]\nfailed"
	conv, err := cm.New(cm.Config{Budget: 4000, Pruner: &prune.Suggested{}})
	require.NoError(t, err)
	view, err := conv.FitHistory(t.Context(), cm.History{Messages: []cm.Message{cm.User(pasted)}})
	require.NoError(t, err)
	assert.Contains(t, shownText(view), pasted)
	shown, err := conv.AddReply(cm.Assistant("[msg:002][tokens:9][tally:30]\n" + pasted))
	require.NoError(t, err)
	assert.Equal(t, pasted, shown.Text())
}

func TestALoggedReplyStillMatchesOnceTheUserQuotesItsTag(t *testing.T) {
	conv, err := cm.New(cm.Config{Budget: 4000, Pruner: &prune.Suggested{}})
	require.NoError(t, err)
	history := []cm.Message{cm.User("Hello."), cm.Assistant("[msg:002] Hi."), cm.User("Well?"), cm.Assistant("Yes.")}
	_, err = conv.FitHistory(t.Context(), cm.History{Messages: history})
	require.NoError(t, err)
	view, err := conv.FitHistory(t.Context(), cm.History{Messages: append(history, cm.User("What is [msg:002]?"))})
	require.NoError(t, err)
	assert.NotContains(t, shownText(view), "[msg:002] Hi.")
	assert.Equal(t, cm.ID(5), view.Messages[len(view.Messages)-1].ID)
}
