package browser

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/inspect"
	"github.com/winnow/winnow/contextmgr/store"
	"github.com/winnow/winnow/internal/engine"
	"github.com/winnow/winnow/internal/history"
	"github.com/winnow/winnow/prune"
)

func fit(t testing.TB, conv *contextmgr.Conversation) {
	_, err := conv.Fit(context.Background())
	require.NoError(t, err)
}

type fixedSummary string

func (s fixedSummary) Compress(context.Context, contextmgr.Span) (contextmgr.Summary, error) {
	return contextmgr.Summary{Text: string(s), InputTokens: 2000, OutputTokens: 10}, nil
}

// summarised returns a conversation whose first replies have given way to a summary.
// Message 2 holds two facts, of which the summary keeps one.
func summarised(t testing.TB, in *inspect.Inspector, prices contextmgr.Prices) *contextmgr.Conversation {
	conv, err := contextmgr.New(contextmgr.Config{
		Budget: 2600, ReplyTokens: 600, NoRecord: true, Prices: prices, OnEvent: in.OnEvent,
		Compressor: fixedSummary("The gate code is 4471."),
	})
	require.NoError(t, err)
	filler := strings.Repeat("Other words to fill a line. ", 40)
	first := contextmgr.User("Plan my visit.")
	first.Speaker, first.Time = "Ada <b>", time.Date(2026, 3, 4, 12, 0, 0, 0, time.UTC)
	add(t, conv, first)
	add(t, conv, contextmgr.Assistant(filler+"The gate code is 4471. Parking costs 12 euros. "+filler))
	for len(conv.Edits()) == 0 {
		add(t, conv, contextmgr.Assistant(filler))
		add(t, conv, contextmgr.User("Go on."))
		fit(t, conv)
	}
	require.Equal(t, contextmgr.EditSummary, conv.Edits()[0].Kind)
	return conv
}

// stored returns the page for that many conversations in files, under keys like the
// transport's. Those with odd numbers have no name and no price.
func stored(t testing.TB, n int) string {
	files, err := store.OpenFiles(t.TempDir())
	require.NoError(t, err)
	open := func() *contextmgr.Channels {
		channels, err := contextmgr.NewChannels(contextmgr.ChannelsConfig{Store: files, Config: func(key string) contextmgr.Config {
			cfg := contextmgr.Config{Budget: 8000, Pruner: &prune.Suggested{}}
			if strings.Contains(key, "/") {
				cfg.Prices.Input = 3
			}
			return cfg
		}})
		require.NoError(t, err)
		return channels
	}
	channels := open()
	for i := range n {
		key, model := fmt.Sprint("65btmda65zliwjks4egg/ticket-", i), "large-2"
		if i%2 == 1 {
			key, model = fmt.Sprintf("65btmda65zliwjks4egg~tetxwqcpv3kbreph%c%c%ci", 'a'+i%26, 'a'+i/26%26, 'a'+i/676), "local-1"
		}
		require.NoError(t, channels.Update(context.Background(), key, func(conv *contextmgr.Conversation) error {
			(*engine.Conversation)(conv).UpdateTransport(func(kept *history.Transport) { kept.Model = model })
			asked := []contextmgr.Message{contextmgr.User(fmt.Sprintf("Where is order %d?", i))}
			_, err := (*engine.Conversation)(conv).FitHistory(t.Context(), engine.History{Messages: asked, Currency: "USD"})
			require.NoError(t, err)
			add(t, conv, contextmgr.Assistant(fmt.Sprintf("It left the depot as parcel PX%dZ.", i)))
			return nil
		}))
	}
	return serve(t, new(inspect.Inspector).Handler(open()))
}

func TestFindOneOfAThousandConversations(t *testing.T) {
	p := newPage(t)
	p.visit(stored(t, 1000))
	p.waitForText("#all .pager", "1–20 of 1,000")
	p.waitForText("#about-totals", "leaves out 500 conversations with no price")
	assert.Regexp(t, `1,000\n[\s\S]* extra\n[\s\S]*\x{a0}USD lost`, p.text("#totals"))
	for _, fact := range []string{"ticket-998", "Where is order 999?", "large-2", "No price", "Last used", " tokens", " extra"} {
		assert.Contains(t, p.text("#recent"), fact)
	}
	assert.NotContains(t, p.text("#recent"), "65btmda")
	p.show("list")
	p.click(`#all [aria-label="Last page"]`)
	p.waitForText("#recent", "ticket-0")

	p.search("#all-search", "depot")
	p.waitForText("#searched", "20 found in the newest 20 of 1,000")
	p.click("#found .button")
	p.waitForCount("#found .conversation", 40)
	p.search("#all-search", "px3z")
	p.waitForText("#searched", "1 found in all 1,000")
	assert.Equal(t, "PX3Z", p.text("#found mark"))
	p.show("search")
	p.click("#found .conversation")
	p.waitForText("#view", "Where is order 3?")
	p.waitForText("#about-money", "No price is known for local-1")
	p.click("#back")
	p.waitForText("#found", "PX3Z")
}

func TestMoneyHasItsCurrencyAndItsReason(t *testing.T) {
	p := newPage(t)
	for currency, want := range map[string]string{"EUR": "\u00a0EUR lost", "": "lost (currency unknown)"} {
		in := &inspect.Inspector{Currency: currency}
		p.visit(serve(t, in.ConversationHandler(summarisedAndUsed(t, in))))
		p.waitForText("#saved-money", want)
		assert.Contains(t, p.text("#saved-ever"), "saved")
		assert.Contains(t, p.text("#about-money"), "prompt cache")
	}
	p.show("money")
}

// summarisedAndUsed has saved tokens, but not yet repaid the cache that it broke.
func summarisedAndUsed(t testing.TB, in *inspect.Inspector) *contextmgr.Conversation {
	conv := summarised(t, in, contextmgr.Prices{Input: 30, CacheRead: 0.3, Output: 150})
	for conv.Usage().TokensSaved <= 0 {
		add(t, conv, contextmgr.User("And?"))
		fit(t, conv)
		add(t, conv, contextmgr.Assistant("That is all."))
	}
	return conv
}

func openSummarised(t *testing.T) (page, *contextmgr.Conversation) {
	p, in := newPage(t), &inspect.Inspector{AllowChanges: true}
	conv := summarised(t, in, contextmgr.Prices{})
	p.visit(serve(t, in.ConversationHandler(conv)))
	p.waitForText(`#view [data-id="0"]`, "4471")
	return p, conv
}

func TestASummaryGoesWhenUndoneOrWhenAllOfItIsRestored(t *testing.T) {
	p, conv := openSummarised(t)
	p.click("#tab-edits")
	p.waitForText(`#edits [data-kind="summary"]`, "4471")
	p.doubleClick("#edits .undo", `$$("#edits .message").length === 2`)
	p.waitForText(`#edits [data-kind="summary"]`, "Undone")
	p.show("edits")
	p.click("#tab-view")
	p.waitForCount(`#view [data-id="0"]`, 0)
	assert.Empty(t, conv.Archive())

	p, conv = openSummarised(t)
	p.click("#tab-archive")
	require.NoError(t, conv.SetSettings(contextmgr.Settings{Budget: 1300}))
	p.click("#archive .message .button")
	p.waitForText("#toast", "no room for what would be restored")
	require.NoError(t, conv.SetSettings(contextmgr.Settings{Budget: 5000}))
	for left := len(conv.Archive()); left > 0; left-- {
		p.waitForCount("#archive .message", left)
		p.click("#archive .message .button")
	}
	p.waitForCount("#archive .message", 0)
	p.click("#tab-view")
	p.waitForCount(`#view [data-id="0"]`, 0)
}

func TestTheArchiveShowsAMatchAndWhetherItIsSent(t *testing.T) {
	p, _ := openSummarised(t)
	p.click("#tab-archive")
	p.search("#archive-search", "gate codes")
	p.waitForText("#archive .fate", "Still sent")
	assert.Equal(t, []string{"gate", "code"}, eval[[]string](p, `$$(".match > .excerpt mark").map(node => node.innerText)`))
	assert.Less(t, len(p.text("#archive .message")), 700)
	p.show("archive")
	p.resize(phoneWidth, phoneHeight)
	p.centre("#archive .link")
	p.suitsAPhone("match")
	p.search("#archive-search", "parking")
	p.waitForText("#archive .fate", "No longer sent")
	p.waitForText("#archive .match", "Parking costs 12 euros")
	p.click("#archive .link")
	p.waitUntil(`$("#archive .parts").innerText.length > 2000`)
}

func TestADoubleClickApprovesOneAndAnOverrulingIsExplained(t *testing.T) {
	p := newPage(t)
	conv, handler := inspected(t, 8, &inspect.Inspector{AllowChanges: true})
	for _, id := range []int{2, 4, 6} {
		suggest(t, conv, id, "Finished")
	}
	p.visit(serve(t, handler))
	p.click("#tab-pending")
	p.doubleClick("#suggested .approve", `$$("#suggested .message").length === 2`)
	p.waitForText(`#approved [data-id="2"]`, "waits for a request")
	require.NoError(t, conv.Pin(2))
	add(t, conv, contextmgr.User("Next."))
	fit(t, conv)
	p.waitForText(`#approved [data-id="2"]`, "It stays in the view: it is pinned.")
	assert.Len(t, conv.Pending(), 2)
	p.show("approval")
}

func TestSettingsThatCannotWorkAreRefused(t *testing.T) {
	p, conv := openSummarised(t)
	before := conv.Settings()
	p.openSettings()
	for _, tc := range [][3]string{
		{"[name=tool]", "80", "at most 1, as 0.8 is for 80%"},
		{"[name=tool]", "1e30", "at most 1,"},
		{"#set-budget", "1e30", "whole number of tokens, at most 1000000000"},
		{"#set-budget", kb.Backspace, "must be a number"},
		{"#set-budget", "100", "600 for the reply"},
	} {
		p.fill(tc[0], tc[1]+kb.Enter)
		p.waitForText("#refusal", tc[2])
		p.show("settings")
		p.click("#discard")
		p.waitUntil(`$("#refusal").hidden && $("#set-budget").value === "2600" && $("[name=tool]").value === "0.8"`)
	}
	assert.Equal(t, before, conv.Settings())
	p.fill("[name=tool]", "1.5")
	p.waitForText(".never", "Never pruned")
	p.saveSettings()
}

func TestAPinThatCannotFitAsksFirst(t *testing.T) {
	p := newPage(t)
	conv, handler := inspected(t, 2, &inspect.Inspector{AllowChanges: true})
	add(t, conv, contextmgr.Assistant(strings.Repeat("A long message. ", 1000)))
	require.NoError(t, conv.SetSettings(contextmgr.Settings{Budget: 2000}))
	p.visit(serve(t, handler))
	for _, answer := range []string{"no", "yes"} {
		m, _ := conv.Message(3)
		require.False(t, m.Pinned)
		p.click(`#view [data-id="3"] .pin`)
		p.waitForText("#confirm", "a request may take 2,000")
		p.show("pin")
		p.click("#confirm [value=" + answer + "]")
	}
	p.waitForText("#toast", "Pinned msg:003")
}

func TestErasingAsksFirstAndLeavesNothingOnThePage(t *testing.T) {
	p, in := newPage(t), &inspect.Inspector{AllowChanges: true}
	conv := summarised(t, in, contextmgr.Prices{})
	in.OnEvent(contextmgr.Event{Kind: contextmgr.EventRecalled, Detail: "gate 4471", Messages: []contextmgr.ID{2}})
	p.visit(serve(t, in.ConversationHandler(conv)))
	p.waitForText(`#view [data-id="1"] .byline`, "Ada <b> · ")
	assert.Regexp(t, `[45] Mar 2026, \d\d:\d\d`, p.text(`#view [data-id="1"] .byline`))
	for _, tab := range []string{"events", "edits"} {
		p.click("#tab-" + tab)
		p.waitForText("#"+tab, "4471")
	}
	p.click("#tab-archive")
	p.click(`#archive [data-id="2"] .erase`)
	p.waitForText("#confirm", "Erase msg:002 for good?")
	p.press(kb.Enter)
	p.waitUntil(`!$("#confirm").open`)
	_, kept := conv.Message(2)
	require.True(t, kept, "the default is to cancel")

	p.click(`#archive [data-id="2"] .erase`)
	p.click("#confirm [value=yes]")
	p.waitForText("#toast", "Erased msg:002")
	p.waitUntil(`!doc.body.textContent.includes("4471")`)
	p.click("#tab-events")
	p.waitForText(`.event[data-kind="RECALLED"]`, "Text removed")
}
