package contextmgr_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/winnow/winnow/internal/history"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/store"
)

// Every release must open these. They are never written again:
// a change of format gets a new version and a new folder.
const (
	fixtureDir     = "testdata/format1"
	savedFixture   = fixtureDir + "/saved.json"
	storeFixture   = fixtureDir + "/store"
	contentFixture = fixtureDir + "/content.txt"
	fixtureKey     = "team/général #1\xff"
)

func fixtureConfig(key string) contextmgr.Config {
	cfg := lastingConfig(key)
	cfg.Budget, cfg.MaxHidden, cfg.Prices = 1500, 24, contextmgr.Prices{Input: 3}
	return cfg
}

func fixturePicture() contextmgr.Message {
	return contextmgr.Message{Role: contextmgr.RoleUser, Native: `{"own":"form"}`, Parts: []contextmgr.Part{
		{Kind: contextmgr.PartText, Text: "Not UTF-8: \xff", Source: 1},
		{Kind: contextmgr.PartMedia, Source: 2, Media: &contextmgr.Media{Type: "image/png", Width: 8, Height: 6, Pages: 1, Duration: time.Second, Detail: "low", Ref: "file-1"}},
		{Kind: contextmgr.PartOpaque, Text: "signed", Source: 3, Sealed: true},
	}}
}

// fixtureContent describes what was stored, leaving out what a later release
// may word or count differently.
func fixtureContent(c *contextmgr.Conversation) string {
	var out strings.Builder
	fmt.Fprintf(&out, "title %q\nsettings %v\nturns %d\n", storedTitle(c), c.Settings().Budget, len(c.Usage().Turns))
	for _, m := range c.Peek().Messages {
		if original, ok := c.Message(m.ID); ok {
			fmt.Fprintf(&out, "visible %v %s pinned=%t %.30q\n", m.ID, m.Role, original.Pinned, original.Text())
		}
	}
	for _, a := range c.Archive() {
		fmt.Fprintf(&out, "archived %v by edit %d shortened=%t %.30q\n", a.Message.ID, a.Edit, a.Shortened, a.Message.Text())
	}
	for _, e := range c.Edits() {
		fmt.Fprintf(&out, "edit %d %s %d undone=%t %.40q\n", e.Number, e.Kind, e.Messages, e.Undone, e.Text)
	}
	for _, s := range c.Pending() {
		fmt.Fprintf(&out, "pending %v %v %q\n", s.Message, s.Confidence, s.Reason)
	}
	return out.String()
}

func checkFixture(t *testing.T, c *contextmgr.Conversation) {
	t.Helper()
	content, err := os.ReadFile(contentFixture)
	require.NoError(t, err)
	assert.Equal(t, string(content), fixtureContent(c))

	want := fixturePicture()
	want.ID, want.Pinned = 2, true
	got, _ := c.Message(2)
	assert.Equal(t, want, got)
	assert.Equal(t, "Format 1", storedTitle(c))
	require.Len(t, c.Pending(), 1)
	require.NoError(t, c.Approve(c.Pending()[0].Message))
	for n := range 20 {
		require.NoError(t, playExchange(t.Context(), c, 100+n))
	}
}

func TestASavedConversationOfFormat1Opens(t *testing.T) {
	saved, err := os.ReadFile(savedFixture)
	require.NoError(t, err)
	c, err := contextmgr.Load(fixtureConfig(""), saved)
	require.NoError(t, err)
	checkFixture(t, c)
}

func openStoreFixture(t *testing.T, fixture string) *store.Files {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS(fixture)))
	files, err := store.OpenFiles(dir)
	require.NoError(t, err)
	return files
}

func TestAFileStoreOfFormat1Opens(t *testing.T) {
	cfg := contextmgr.ChannelsConfig{Store: openStoreFixture(t, storeFixture), Config: fixtureConfig}
	s := newReplica(t, cfg)
	requireKeys(t, s, fixtureKey)
	require.NoError(t, s.Update(t.Context(), fixtureKey, func(c *contextmgr.Conversation) error {
		checkFixture(t, c)
		return nil
	}))
	assert.Equal(t, readState(t, s, fixtureKey), readState(t, newReplica(t, cfg), fixtureKey))
}

func TestTheFormat1StoreHoldsEveryKindOfRecord(t *testing.T) {
	stored := storedText(t, openStoreFixture(t, storeFixture), fixtureKey)
	kinds := map[string]bool{}
	for documents := json.NewDecoder(bytes.NewBufferString(stored)); documents.More(); {
		var document struct{ Records []map[string]json.RawMessage }
		require.NoError(t, documents.Decode(&document))
		for _, record := range document.Records {
			for kind := range record {
				kinds[kind] = true
			}
		}
	}
	assert.Equal(t, strings.Fields("edit ledger message pin proposals ready rewind status system turn"), slices.Sorted(maps.Keys(kinds)))
	for _, word := range strings.Fields("prune mask summary drop clip recall restore undoes erased base64 calibration shelved pending") {
		assert.True(t, strings.Contains(stored, `"`+word+`"`), word)
	}
}

// storedTitle returns a label that the fixtures' releases let a caller set.
func storedTitle(c *contextmgr.Conversation) string {
	var doc history.Document
	saved, _ := c.Save()
	if json.Unmarshal(saved, &doc) != nil {
		return ""
	}
	return doc.Changes[len(doc.Changes)-1].Status.Labels["title"]
}
