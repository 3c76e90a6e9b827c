package contextmgr_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	cm "github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/testkit/memstore"
)

const iban = "DE89370400440532013000"

// parrot is a scripted summariser that repeats what it is shown: the ends of the
// earlier summary, and the first word of the task's lines and of every part.
func parrot(calls *int) cm.Compressor {
	return cm.CompressorFunc(func(_ context.Context, span cm.Span) (cm.Summary, error) {
		*calls++
		words := strings.Fields(span.Earlier)
		if len(words) > 24 {
			words = slices.Delete(words, 12, len(words)-12)
		}
		texts := strings.Split(span.Task, "\n")
		for _, m := range slices.Concat(span.Steps...) {
			for _, p := range m.Parts {
				texts = append(texts, p.Text)
			}
		}
		for _, text := range texts {
			if fields := strings.Fields(text); len(fields) > 0 && !slices.Contains(words, fields[0]) {
				words = append(words, fields[0])
			}
		}
		return cm.Summary{Text: strings.Join(words, " "), Steps: span.Needed}, nil
	})
}

// everything returns all the text that a Conversation will give out.
func everything(t *testing.T, c *cm.Conversation, query string) string {
	saved, err := c.Save()
	require.NoError(t, err)
	return fmt.Sprint(string(saved), shownText(c.Peek()), c.Archive(), c.Edits(), c.Pending(), c.Search(query, 50),
		c.Recall(fmt.Sprintf(`{"query":%q}`, query)))
}

func (s *scene) reload() {
	s.t.Helper()
	var err error
	s.Conversation, err = cm.Load(s.cfg, []byte(s.saved()))
	require.NoError(s.t, err)
}

func TestErasingASummarisedMessageHasTheSummaryWrittenAgain(t *testing.T) {
	s := newScene(t, cm.Config{Budget: 2000, Compressor: parrot(new(int))}, cm.User("Go."))
	secret := s.add(cm.Assistant(wordy(iban, 100)), cm.User("Thanks.")) - 1
	s.talk(1)
	pinned := s.add(cm.Assistant("Noted."), cm.User("Keep this.")) - 1
	require.NoError(t, s.Pin(pinned))
	before := s.talkUntil(cm.EventSummarized, 2)
	require.Contains(t, shownText(before), iban)

	require.NoError(t, s.Erase(secret))
	assert.NotContains(t, everything(t, s.Conversation, iban), iban)
	assert.NotContains(t, shownText(s.Peek()), summaryLabel)
	assert.Equal(t, shownIDs(before), shownIDs(s.Peek()))
	assert.Equal(t, []cm.ID{secret}, s.reportedIDs(cm.EventErased))

	after := s.talkUntil(cm.EventSummarized, 3)
	assert.Regexp(t, `(?s)\[Earlier conversation summary\].*answer1x`, shownText(after), "the other messages are summarised again")
	assert.NotContains(t, shownText(after), iban)
	assert.Contains(t, shownIDs(after), pinned)
}

func TestASummaryFromBeforeTheErasedMessageStands(t *testing.T) {
	s := newScene(t, cm.Config{Budget: 2000, Compressor: new(scribe).compressor()}, cm.User("Go."))
	s.talkUntil(cm.EventSummarized, 1)
	secret := s.add(cm.Assistant(iban), cm.User("Thanks.")) - 1
	require.NoError(t, s.Erase(secret))
	assert.Contains(t, shownText(s.fit()), "Digest 1.")
}

func TestErasingKeepsCallsAndResultsValid(t *testing.T) {
	step := []cm.Message{cm.User("Look."), calling("a", "b"), cm.ToolResult("a", iban), cm.ToolResult("b", "Rain.")}
	t.Run("a result", func(t *testing.T) {
		s := newScene(t, cm.Config{Budget: 2000}, step...)
		require.NoError(t, s.Erase(3))
		view := s.fit()
		assert.Equal(t, []cm.ID{1, 2, 3, 4}, shownIDs(view))
		assert.Equal(t, "[erased]", view.Messages[2].Text())

		shortened := slices.Clone(step)
		shortened[2] = cm.ToolResult("a", iban[:20])
		assert.Equal(t, view.Messages, s.fitHistory(cm.History{Messages: shortened}).Messages)
	})
	t.Run("a call", func(t *testing.T) {
		s := newScene(t, cm.Config{Budget: 2000}, step...)
		require.NoError(t, s.Erase(2))
		assert.Equal(t, []cm.ID{1}, shownIDs(s.fit()))
	})
	t.Run("a call that the history has yet to reach", func(t *testing.T) {
		s := newScene(t, cm.Config{Budget: 2000}, step[0], step[1], cm.Assistant("Again.", calling("a").Parts...))
		again, _ := s.Message(3)
		require.NoError(t, s.Erase(3))
		view := s.fitHistory(cm.History{Messages: append(slices.Clone(step), again, cm.ToolResult("a", "Wind."))})
		assert.Contains(t, shownText(view), iban)
		assert.NotContains(t, shownText(view), "Wind.")
	})
	t.Run("a call whose results are still to come", func(t *testing.T) {
		s := newScene(t, cm.Config{Budget: 2000}, step[:2]...)
		require.NoError(t, s.Erase(2))
		s.add(step[2:]...)
		assert.Equal(t, []cm.ID{1}, shownIDs(s.fit()))
		s.add(step[1:]...)
		assert.Equal(t, []cm.ID{1, 5, 6, 7}, shownIDs(s.fit()), "the same call IDs may be used again")
	})
}

func TestErasingFollowsWhatTheRecallToolQuoted(t *testing.T) {
	s := newScene(t, cm.Config{Budget: 1500}, cm.User("Go."), cm.Assistant(wordy("account "+iban, 100)), cm.User("Thanks."))
	s.talkUntil(cm.EventFIFOFallback, 1)
	answer := s.Recall(`{"id":"msg:002"}`)
	require.Contains(t, answer, iban)
	s.add(calling("a"), cm.ToolResult("a", answer))
	require.NoError(t, s.Erase(2))
	s.fit()
	assert.NotContains(t, everything(t, s.Conversation, iban), iban)
}

func TestErasingThrowsAwayASummaryUnderWay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStalledScene(t)
		done := s.startFit(t.Context())
		require.NoError(t, s.Erase(1))
		close(s.release)
		require.NoError(t, (<-done).err)
		assert.NotContains(t, s.saved(), "Late gist.")
	})
}

func TestErasingAnUnknownMessageChangesNothing(t *testing.T) {
	s := newScene(t, cm.Config{Budget: 2000}, cm.User(iban))
	saved := s.saved()
	assert.ErrorIs(t, s.Erase(1, 2), cm.ErrNotFound)
	assert.Equal(t, saved, s.saved())
}

func TestErasedWordsMayBeSaidAgain(t *testing.T) {
	history := []cm.Message{cm.System(iban), cm.User("Go."), cm.Assistant("Sure?"), cm.User("Yes."), cm.Assistant("Really?")}
	s := newScene(t, cm.Config{Budget: 2000}, history...)
	require.NoError(t, s.Erase(1, 4))
	for _, held := range [][]cm.Message{history, slices.Delete(slices.Clone(history), 3, 4)} {
		view := s.fitHistory(cm.History{Messages: append(held, cm.User("Yes."))})
		assert.Equal(t, []cm.ID{2, 3, 5, 6}, shownIDs(view))
	}
}

func TestAnErasedMessageStaysOutWhereverTheHistoryChanges(t *testing.T) {
	history := []cm.Message{cm.User("Go."), cm.Assistant("Who?"), cm.User(iban), cm.Assistant("Noted."), cm.User("Thanks.")}
	for _, at := range []int{0, 1, 3, 4} {
		s := newScene(t, cm.Config{Budget: 2000}, history...)
		require.NoError(t, s.Erase(3))
		changed := slices.Clone(history)
		changed[at].Parts = cm.User("Other words.").Parts
		for _, held := range [][]cm.Message{changed, history[:1], history[:3], history, changed} {
			require.NotContains(t, shownText(s.fitHistory(cm.History{Messages: held})), iban, "changed at %d", at)
		}
	}
}

func TestErasingRewritesTheStore(t *testing.T) {
	shared := &memstore.Store{}
	s := replicaOn(t, shared)
	playExchanges(t, s, "a", 0, 3)
	require.Contains(t, storedText(t, shared, "a"), nthAnswer(1).Text())
	require.NoError(t, s.Update(t.Context(), "a", func(c *cm.Conversation) error {
		return c.Erase(c.Find(func(m cm.Message) bool { return m.Text() == nthAnswer(1).Text() })...)
	}))
	assert.NotContains(t, storedText(t, shared, "a"), nthAnswer(1).Text())
	assert.Equal(t, readState(t, s, "a"), readState(t, replicaOn(t, shared), "a"))
}

func TestSpeakerTimeAndKeySurvive(t *testing.T) {
	said := cm.User("I approve the refund.")
	said.Speaker, said.Key, said.Time = "Åse", "chat-71", time.Date(2026, 3, 1, 9, 30, 0, 5, time.UTC)
	s := newScene(t, cm.Config{Budget: 2000}, said, cm.Assistant("Done."))

	encoded, reply := cm.User(said.Text()), cm.Assistant("Done.")
	encoded.Native, reply.Key = "another encoding", "chat-72"
	s.fitHistory(cm.History{Messages: []cm.Message{encoded, reply, cm.User("Thanks.")}})
	s.reload()
	got, _ := s.Message(1)
	assert.Equal(t, []any{said.Speaker, said.Key, said.Time}, []any{got.Speaker, got.Key, got.Time})
	assert.Equal(t, []cm.ID{2}, s.Find(func(m cm.Message) bool { return m.Key == "chat-72" }))

	said.Speaker = "someone"
	s.fitHistory(cm.History{Messages: []cm.Message{said}})
	assert.NotContains(t, s.saved(), "Åse")

	said.Time = said.Time.AddDate(10_000, 0, 0)
	_, err := s.Add(said)
	assert.ErrorContains(t, err, "its time cannot be saved")
}

func TestAReplyGoesAfterTheViewThatItAnswered(t *testing.T) {
	s := newScene(t, cm.Config{Budget: 2000}, cm.User("Is it raining?"))
	view := s.fit()
	late := s.add(cm.User("Shall I delete it all?"))
	_, err := s.AddReplyTo(view, calling("a", "b"))
	require.NoError(t, err)
	s.add(cm.ToolResult("a", "Rain."), cm.ToolResult("b", "Wind."))
	_, err = s.AddReplyTo(s.fit(), cm.Assistant("No."))
	require.NoError(t, err)
	s.reload()
	assert.Equal(t, "Is it raining?\n{\"at\":\"a\"}\n{\"at\":\"b\"}\nRain.\nWind.\nShall I delete it all?\nNo.\n", shownText(s.fit()))

	require.NoError(t, s.Erase(late), "its first ID still names it")
	assert.NotContains(t, s.saved(), "delete it all")
	_, err = s.AddReplyTo(cm.View{}, cm.Assistant("Yes."))
	assert.ErrorContains(t, err, "no message to reply to")
}

func TestRestoringAllThatANoteStandsForRemovesIt(t *testing.T) {
	s := newScene(t, cm.Config{Budget: 2000, Compressor: new(scribe).compressor()}, cm.User("Go."))
	s.talkUntil(cm.EventSummarized, 2)
	covered := s.reportedIDs(cm.EventSummarized)
	require.ErrorIs(t, s.Restore(covered[1:]...), cm.ErrNoRoom)
	require.NoError(t, s.SetSettings(cm.Settings{Budget: 20_000}))
	require.NoError(t, s.Restore(covered[1:]...))
	assert.Contains(t, shownText(s.Peek()), summaryLabel)
	require.NoError(t, s.Restore(covered[0]))
	s.reload()
	assert.NotContains(t, shownText(s.Peek()), summaryLabel)

	edits := s.Edits()
	require.NoError(t, s.Undo(edits[len(edits)-1].Number))
	assert.Contains(t, shownText(s.Peek()), summaryLabel)
}
