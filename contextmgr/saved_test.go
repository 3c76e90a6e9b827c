package contextmgr_test

import (
	"context"
	"encoding/json"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
)

func saveAndLoad(t *testing.T, c *contextmgr.Conversation) *contextmgr.Conversation {
	t.Helper()
	saved, err := c.Save()
	require.NoError(t, err)
	require.True(t, json.Valid(saved) && utf8.Valid(saved))
	require.NotContains(t, string(saved), "\n")
	cfg := lastingConfig("")
	cfg.Compressor = contextmgr.CompressorFunc(func(context.Context, contextmgr.Span) (contextmgr.Summary, error) {
		t.Error("a loaded conversation asked for a summary")
		return contextmgr.Summary{}, nil
	})
	loaded, err := contextmgr.Load(cfg, saved)
	require.NoError(t, err)
	again, err := loaded.Save()
	require.NoError(t, err)
	require.Equal(t, string(saved), string(again))
	return loaded
}

func TestLoadGivesBackWhatWasSaved(t *testing.T) {
	c, err := contextmgr.New(lastingConfig(""))
	require.NoError(t, err)
	require.Equal(t, outwardStateOf(c), outwardStateOf(saveAndLoad(t, c)))

	playWithPrunes(t, c, 30)
	require.NoError(t, c.Pin(4))
	require.NoError(t, c.SetSettings(contextmgr.Settings{Budget: 2500, ManualApproval: true}))
	_, err = c.Add(nthQuestion(30))
	require.NoError(t, err)
	view, err := c.Fit(t.Context())
	require.NoError(t, err)
	c.Calibrate(view, view.Tokens+50)
	_, err = c.AddReply(withSuggestion(nthAnswer(30), 60))
	require.NoError(t, err)
	_, err = c.Add(nthQuestion(31))
	require.NoError(t, err)
	want, err := c.Fit(t.Context())
	require.NoError(t, err)

	loaded := saveAndLoad(t, c)
	assert.Equal(t, outwardStateOf(c), outwardStateOf(loaded))
	got, err := loaded.Fit(t.Context())
	require.NoError(t, err)
	assert.Equal(t, want.Messages, got.Messages)
	assert.Equal(t, want.Tokens, got.Tokens)
	counted := 3
	for _, m := range got.Messages {
		counted += 4 + lastingConfig("").Tokenizer.Count(m.Text())
	}
	assert.Greater(t, got.Tokens, counted+25, "the provider's higher count is remembered")
	require.Len(t, loaded.Pending(), 1)
	pinned, _ := loaded.Message(4)
	assert.True(t, pinned.Pinned)
	id, err := loaded.Add(nthAnswer(31))
	require.NoError(t, err)
	assert.EqualValues(t, 64, id)
}

func TestAnyBytesSurviveSaving(t *testing.T) {
	for _, text := range []string{"", "a\x00b", "\xff\xfe", "\xed\xa0\x80", "\r\n\u2028", `{"base64":"AA=="}`, "<&>🙂"} {
		media := &contextmgr.Media{Type: text, Width: 1, Height: 2, Pages: 3, Duration: time.Hour, Detail: text, Ref: text}
		message := contextmgr.Message{ID: 1, Role: contextmgr.RoleAssistant, Native: text, Pinned: true, Edited: true, Parts: []contextmgr.Part{
			{Kind: contextmgr.PartToolCall, Text: text, CallID: text, Name: text, Source: -4, Sealed: true, Open: true},
			{Kind: contextmgr.PartMedia, Media: media},
		}}
		c, err := contextmgr.New(lastingConfig(""))
		require.NoError(t, err)
		_, err = c.Add(message)
		require.NoError(t, err)
		got, _ := saveAndLoad(t, c).Message(1)
		assert.Equal(t, message, got)
	}
}

func TestLoadNamesWhatIsWrong(t *testing.T) {
	const hello, status = `{"message":{"id":1,"role":"user","parts":[{"kind":"text","text":"Hello"}]}}`, `{"status":{"last_id":1}}`
	document := func(records ...string) string { return `{"winnow":1,"records":[` + strings.Join(records, ",") + `]}` }
	_, err := contextmgr.Load(lastingConfig(""), []byte(document(hello, status)))
	require.NoError(t, err)

	for saved, want := range map[string]string{
		`{"winnow":4,"records":[]}`:            "format version 4",
		`{"records":"a new shape","winnow":4}`: "format version 4",
		`{"messages":[]}`:                      "not a saved conversation",
		`null`:                                 "not a saved conversation",
		``:                                     "damaged",
		document(hello, status)[:60]:           "damaged",
		strings.Repeat("[", 1<<20):             "damaged",
		document(hello):                        "end with a status",
		document(hello, hello, status):         "out of order",
		document(`{"new":1}`, status):          "change 1",
		document(hello, `{"status":{}}`):       "last ID",
		document(strings.Replace(hello, "user", "robot", 1), status):     `unknown role "robot"`,
		document(strings.Replace(hello, `"text"`, `"media"`, 1), status): "no Media",
		document(hello, `{"pin":{"message":7}}`, status):                 "unknown msg:007",
		document(hello, `{"edit":{"kind":"shuffle"}}`, status):           "shuffle",
	} {
		_, err := contextmgr.Load(lastingConfig(""), []byte(saved))
		assert.ErrorContains(t, err, want, "%.200s", saved)
	}
}

// smallSaved has a number in most of the places where the format takes one.
const smallSaved = `{"winnow":1,"records":[{"system":[{"id":1,"role":"system"}]},
{"message":{"id":2,"role":"user","parts":[{"kind":"text","text":"a"},{"kind":"media","media":{"width":9,"pages":1}}],"erased":{"count":1,"size":5}}},
{"message":{"id":3,"role":"assistant","parts":[{"kind":"tool_call"}],"size":9,"scale":{"ratio":1,"offset":2}}},
{"message":{"id":4,"role":"tool","parts":[{"kind":"tool_result"}]}},
{"message":{"id":5,"role":"assistant","parts":[{"kind":"text","text":"b"}]}},{"message":{"id":6,"role":"user"}},
{"edit":{"number":1,"kind":"mask","messages":[4],"cuts":[{"message":4,"part":0}],"after":4}},
{"edit":{"number":2,"kind":"summary","messages":[3,4],"anchor":2,"text":"s","after":6,"needs":5}},
{"edit":{"number":3,"kind":"drop","messages":[5],"after":6}},{"edit":{"number":4,"kind":"restore","messages":[5],"undoes":3}},
{"edit":{"number":5,"kind":"recall","messages":[6],"text":"r"}},{"ledger":{"text":"l","anchor":2,"needs":5}},
{"ready":{"text":"t","messages":[5],"base":2}},{"pin":{"message":2}},{"rewind":6},
{"proposals":[{"reply":5,"after":4,"suggestions":[{"message":5,"confidence":1}]}]},{"turn":{"after":6,"sent":9,"counted":9}},
{"status":{"last_id":6,"last_number":5,"reply":5,"tool_tokens":1,"limit":900,"failures":1,"retry_at":7,"money_saved":1,
"settings":{"budget":900},"probe":"PROBE","calibration":{"local":9,"reported":9,"surprise":1,"slope":1,"spread":0,"evidence":1,"odd":1}}}]}`

// smallSavedHere gives it our tokenizer's probe, so that its calibration counts.
func smallSavedHere(t testing.TB) string {
	c, err := contextmgr.New(lastingConfig(""))
	require.NoError(t, err)
	require.NoError(t, playExchange(t.Context(), c, 0))
	saved, err := c.Save()
	require.NoError(t, err)
	return strings.Replace(smallSaved, `"probe":"PROBE"`, string(regexp.MustCompile(`"probe":"\w+"`).Find(saved)), 1)
}

// useIfLoaded checks that whatever Load accepts is safe to use and to save again.
func useIfLoaded(t *testing.T, saved []byte) (loaded bool) {
	cfg := lastingConfig("")
	cfg.MaxHidden, cfg.AutoRecall = 1, true
	c, err := contextmgr.Load(cfg, saved)
	if err != nil {
		return false
	}
	state := outwardStateOf(c)
	c.Search("a question", 5)
	_, _ = c.Fork(3)
	_, _ = c.FitHistory(t.Context(), contextmgr.History{Messages: state.Messages, Limit: 900})
	for _, edit := range state.Edits {
		_ = c.Undo(edit.Number)
	}
	for n := range 6 {
		_ = playExchange(t.Context(), c, n)
	}
	saved, err = c.Save()
	require.NoError(t, err)
	_, err = contextmgr.Load(cfg, saved)
	require.NoError(t, err)
	return true
}

func TestAWrongNumberIsRefusedOrHarmless(t *testing.T) {
	if testing.Short() {
		t.Skip("hundreds of cases, with nothing concurrent in them")
	}
	saved := smallSavedHere(t)
	require.True(t, useIfLoaded(t, []byte(saved)))
	for _, at := range regexp.MustCompile(`[:\[,](\d+)`).FindAllStringSubmatchIndex(saved, -1) {
		for _, wrong := range []string{"-1", "0", "3", "99", "9223372036854775807", "-9223372036854775808", "1e308"} {
			damaged := saved[:at[2]] + wrong + saved[at[3]:]
			t.Run(damaged[max(0, at[2]-24):at[2]]+wrong, func(t *testing.T) {
				assert.NotPanics(t, func() { useIfLoaded(t, []byte(damaged)) })
			})
		}
	}
}

func FuzzLoad(f *testing.F) {
	f.Add([]byte(smallSavedHere(f)))
	f.Fuzz(func(t *testing.T, saved []byte) { useIfLoaded(t, saved) })
}
