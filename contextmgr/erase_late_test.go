package contextmgr_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	cm "github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/prune"
)

func postBy(speaker, key string, m cm.Message) cm.Message {
	m.Speaker, m.Key = speaker, key
	return m
}

func TestAReplyUnderWayBringsNoErasedTextBack(t *testing.T) {
	reply := func(words string) cm.Message {
		m := cm.Assistant(fmt.Sprintf(`Fine.<prune_suggestions><context_summary>%s</context_summary>`+
			`<suggestion id="msg:002" confidence="0.99" reason="%[1]s"/></prune_suggestions>`, words))
		m.Native = fmt.Sprintf(`{"content":%q}`, m.Text())
		return m
	}
	for _, toView := range []bool{true, false} {
		s := newScene(t, cm.Config{Budget: 8000, Pruner: &prune.Suggested{}},
			cm.User("Hi."), cm.Assistant(wordy("long", 500)), cm.User(iban), cm.Assistant("Noted."), cm.User("Next."))
		view := s.fit()
		require.NoError(t, s.Erase(3))
		s.reload()
		s.add(cm.User("Meanwhile."))
		var err error
		if toView {
			s.fit()
			_, err = s.AddReplyTo(view, reply(iban))
		} else {
			_, err = s.AddReply(reply(iban))
		}
		require.NoError(t, err)
		s.add(cm.User("More."))
		view = s.fit()
		assert.NotContains(t, everything(t, s.Conversation, "noted"), iban)

		_, err = s.AddReplyTo(view, reply("Harmless."))
		require.NoError(t, err)
		s.add(cm.User("And more."))
		assert.Contains(t, shownText(s.fit()), "Harmless.", "later suggestions act")
	}
}

func TestAnExpiredMessageIsFoundByItsLabelsAndErased(t *testing.T) {
	for name, match := range map[string]func(cm.Message) bool{
		"speaker": func(m cm.Message) bool { return m.Speaker == "ann" },
		"key":     func(m cm.Message) bool { return m.Key == "post-1" },
	} {
		s := newScene(t, cm.Config{Budget: 2000, MaxHidden: 2, Compressor: parrot(new(int))},
			cm.User("Go."), postBy("ann", "post-1", cm.Assistant(wordy(iban, 100))), cm.User("Thanks."))
		for range 30 {
			s.talk(1)
			s.fit()
		}
		s.reload()
		_, held := s.Message(2)
		require.False(t, held)
		require.Contains(t, shownText(s.fit()), iban)

		require.Equal(t, []cm.ID{2}, s.Find(match), name)
		require.NoError(t, s.Erase(2))
		s.fit()
		assert.NotContains(t, everything(t, s.Conversation, "thanks"), iban)
		assert.NotContains(t, s.saved(), "post-1")
	}
}

func TestTheLabelsOfExpiredMessagesAreBounded(t *testing.T) {
	s := newScene(t, cm.Config{Budget: 2000, MaxMessages: 4, MaxHidden: 2, NoRecord: true}, cm.User("Go."), postBy("ann", "", cm.Assistant("Hi.")))
	for range 3 {
		for range 300 {
			s.add(postBy("bob", "", cm.User("Well?")), postBy("bot", "", cm.Assistant("Well.")))
		}
		s.add(cm.User("And?"))
		s.fit()
	}
	assert.Len(t, s.Find(func(m cm.Message) bool { return m.Speaker == "ann" }), 1)
	assert.InDelta(t, 1000, len(s.Find(func(m cm.Message) bool { return len(m.Parts) == 0 })), 10)
}

func TestTheRecordAndRecallNameTheSpeaker(t *testing.T) {
	s := newScene(t, cm.Config{Budget: 2000}, cm.User("Go."), cm.Assistant("Ready."),
		postBy("Marguerite", "", cm.User(wordy("I approve the refund to "+iban, 700))))
	for range 20 {
		s.add(cm.Assistant(wordy("well", 200)), cm.User(wordy("then", 200)))
	}
	view := s.fit()
	require.NotContains(t, shownIDs(view), cm.ID(3))
	named := false
	for line := range strings.Lines(shownText(view)) {
		named = named || strings.Contains(line, iban) && strings.Contains(line, "Marguerite")
	}
	assert.True(t, named, "the record gives the account its owner")
	assert.Regexp(t, "Marguerite.*I approve", s.Recall(`{"query":"refund"}`))
}
