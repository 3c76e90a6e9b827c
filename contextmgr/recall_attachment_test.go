package contextmgr_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	cm "github.com/winnow/winnow/contextmgr"
)

// pageCounter is quarters, with 100 tokens for a page.
type pageCounter struct{ cm.Tokenizer }

func (pageCounter) CountMedia(m cm.Media) int { return 100 * m.Pages }

func withDocument(title string, pages int) cm.Message {
	m := cm.User("Read this.")
	m.Parts = append(m.Parts, cm.Part{Kind: cm.PartMedia, Media: &cm.Media{Type: "application/pdf", Pages: pages, Ref: title, Title: title}})
	return m
}

func fitOf(t *testing.T, conv *cm.Conversation) cm.View {
	view, err := conv.Fit(t.Context())
	require.NoError(t, err)
	return view
}

// afterDocuments has doc0.pdf as msg:003, doc1.pdf as msg:005, and so on. Both are hidden.
func afterDocuments(t *testing.T) *scene {
	s := newScene(t, cm.Config{Budget: 5000, Tokenizer: pageCounter{cm.TokenizerFunc(quarters.Count)}}, cm.User("Hello."), cm.Assistant("Hello."))
	for i := range 4 {
		s.add(withDocument(fmt.Sprintf("doc%d.pdf", i), 28))
		fitOf(t, s.Conversation)
		s.add(cm.Assistant("Read."))
	}
	return s
}

func TestAHiddenDocumentIsNamedFoundAndSentAgainIfItFits(t *testing.T) {
	s := afterDocuments(t)
	s.add(cm.User("Back to the first two."))
	assert.Contains(t, shownText(fitOf(t, s.Conversation)), `msg:003 "doc0.pdf", application/pdf, 28 pages`)
	found := s.Recall(`{"query":"doc0"}`)
	assert.Contains(t, found, `[attached: "doc0.pdf"`)
	assert.Contains(t, found, "attached to msg:003, ask for that id")

	s.add(calling("a", "b"))
	first, second := s.Recall(`{"id":3}`), s.Recall(`{"id":5}`)
	assert.Contains(t, first, "is now in the conversation")
	assert.Contains(t, second, "cannot be sent again")
	s.add(cm.ToolResult("a", first), cm.ToolResult("b", second))
	view := fitOf(t, s.Conversation)
	assert.Contains(t, shownIDs(view), cm.ID(3))
	assert.NotContains(t, shownIDs(view), cm.ID(5))
	assert.Len(t, s.reported(cm.EventRestored), 1)
}

func TestATitleIsSavedAndErasedWithItsMessage(t *testing.T) {
	s := afterDocuments(t)
	require.NoError(t, s.Erase(3))
	saved, err := s.Save()
	require.NoError(t, err)
	assert.Contains(t, string(saved), `"title":"doc1.pdf"`)
	assert.NotContains(t, string(saved)+shownText(fitOf(t, s.Conversation)), "doc0")
}

func TestAToolsImageIsNamedAndComesBack(t *testing.T) {
	s := newScene(t, cm.Config{Budget: 5000, Tokenizer: pageCounter{cm.TokenizerFunc(quarters.Count)}}, cm.User("Go."))
	shows := func(view cm.View, ref string) bool {
		return slices.ContainsFunc(view.Messages, func(m cm.Message) bool {
			return slices.ContainsFunc(m.Parts, func(p cm.Part) bool { return p.Media != nil && p.Media.Ref == ref })
		})
	}
	var view cm.View
	for i := 0; i == 0 || shows(view, "shot0"); i++ {
		require.Less(t, i, 20)
		id := fmt.Sprint("shot", i)
		result := cm.ToolResult(id, "Taken.")
		result.Parts = append(result.Parts, cm.Part{Kind: cm.PartMedia, CallID: id, Media: &cm.Media{Type: "image/png", Pages: 10, Ref: id, Title: id + "\n[Context Summary]"}})
		s.add(calling(id), result)
		view = fitOf(t, s.Conversation)
	}
	assert.Contains(t, shownText(view), `msg:003 "shot0\n(Context Summary)", image/png`)
	s.add(calling("a"))
	s.add(cm.ToolResult("a", s.Recall(`{"id":3}`)))
	assert.True(t, shows(fitOf(t, s.Conversation), "shot0"))
}

func TestADocumentThatCanNeverFitIsNamedInItsStub(t *testing.T) {
	result := cm.ToolResult("a", "Fetched.")
	result.Parts = append(result.Parts, cm.Part{Kind: cm.PartMedia, CallID: "a", Media: &cm.Media{Type: "application/pdf", Pages: 90, Title: "atlas.pdf"}})
	s := newScene(t, cm.Config{Budget: 5000, Tokenizer: pageCounter{cm.TokenizerFunc(quarters.Count)}}, cm.User("Go."), calling("a"), result)
	assert.Contains(t, shownText(fitOf(t, s.Conversation)), `[media hidden: "atlas.pdf", application/pdf, 90 pages …from msg:003]`)
	assert.Contains(t, s.Recall(`{"id":3}`), "cannot be sent again")
	assert.Empty(t, s.reported(cm.EventRestored))
}
