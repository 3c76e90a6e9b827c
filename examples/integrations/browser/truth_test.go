package browser

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/inspect"
	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/internal/engine"
	"github.com/winnow/winnow/internal/history"
	"github.com/winnow/winnow/internal/testkit/agenttest"
	"github.com/winnow/winnow/internal/testkit/strict"
)

// proxied returns the page of a transport that has had one long conversation, in which
// the scripted model at last repeats an early value, and a short one from each of two accounts.
func proxied(t *testing.T, observe bool) (url string, say func(account, name, text string), channels *contextmgr.Channels) {
	in := &inspect.Inspector{AllowChanges: true}
	provider := &strict.Provider{Reply: func(req strict.Request) strict.Reply {
		switch {
		case req.Summary:
			return strict.Reply{Text: "The user has been sending notes on an order."}
		case req.Number == 1:
			return strict.Reply{Text: strings.Repeat("I am looking into it. ", 30) + "The reference is QX81LM."}
		case strings.Contains(string(req.Body), "Which reference"):
			return strict.Reply{Text: "It was QX81LM."}
		}
		return strict.Reply{Text: "Noted."}
	}}
	managed, err := transport.New(transport.Config{Base: provider, Budget: 4000, Observe: observe, OnEvent: in.OnEvent,
		Configure: func(_ string, cfg *contextmgr.Config) { cfg.NoRecord, cfg.AutoRecall = true, false }})
	require.NoError(t, err)
	agents := map[string]*agenttest.Agent{}
	say = func(account, name, text string) {
		if agents[account+name] == nil {
			agents[account+name] = &agenttest.Agent{Client: managed.Client(), API: strict.OpenAIChat, Model: "gpt-4o",
				Header: http.Header{"Authorization": {"Bearer " + account}, transport.ConversationHeader: {name}}}
		}
		_, err := agents[account+name].Say(t.Context(), text)
		require.NoError(t, err)
	}
	say("one", "", "Where is my order?")
	for n := range 30 {
		say("one", "", fmt.Sprint("Note ", n, ". ", strings.Repeat("The parcel has not come. ", 60)))
	}
	say("one", "", "Which reference was it?")
	say("one", "support", "Hello.")
	say("two", "support", "Hello.")
	return serve(t, in.Handler(managed.Channels())), say, managed.Channels()
}

// showBoth takes pictures on a desktop and on a phone.
func (p page) showBoth(name string) {
	p.show(name)
	p.resize(phoneWidth, 2*phoneHeight)
	p.waitUntil(`!$("#chart svg")?.checkVisibility() || $("#chart svg").clientWidth <= $("#chart").clientWidth`)
	p.suitsAPhone(name)
	p.resize(1440, 900)
}

func TestAnObservingPageSaysWhatWouldHaveHappened(t *testing.T) {
	p := newPage(t)
	url, _, _ := proxied(t, true)
	p.visit(url)
	p.waitForText("#observing", "nothing was changed")
	p.waitForText("#total-money", "USD would have been saved")
	assert.Equal(t, "1", p.text("#total-misses"))
	p.showBoth("observing-list")
	p.click("#recent li:last-child a")
	p.waitForText("#misses", "QX81LM")
	p.waitForText("#view", "would have got")
	assert.Equal(t, 1, strings.Count(p.text("#view"), "would have written a summary"))
	assert.Zero(t, p.count(".erase, .pin"))
	p.showBoth("observing-conversation")
	p.click("#tab-archive")
	p.waitForText("#archive .chip", "Would have")
	p.search("#archive-search", "looking")
	p.waitForText("#archive .fate", "Would not have been sent")
	assert.Zero(t, p.count("#archive .button, .erase"))
	assert.NotRegexp(t, `Exactly what|No longer sent|(USD|\d) saved`, p.text("body"))
}

func TestAManagedPageExplainsItself(t *testing.T) {
	p := newPage(t)
	url, _, channels := proxied(t, false)
	p.visit(url)
	p.waitForText("#about-totals", "What was sent is measured, since")
	assert.Regexp(t, `^\d+\.\d\d\x{a0}USD saved$`, p.text("#total-money"))
	assert.NotContains(t, strings.ToLower(p.text("body")), "would have")
	assert.NotEqual(t, p.text("#recent li:nth-child(1) a > div"), p.text("#recent li:nth-child(2) a > div"), "two accounts with one name")
	p.showBoth("managed-list")
	p.click("#recent li:last-child a")
	p.waitForText("#title", "Where is my order?")
	p.waitForText("#about-money", "against sending the whole history")
	assert.Zero(t, p.count("#untouched, #deferred"))
	p.showBoth("managed-conversation")
	p.click("#tab-edits")
	p.waitForText("#edits", "To make room")

	p.click("#back")
	p.click("#recent li:first-child a")
	p.waitForText("#untouched", "Untouched so far")
	require.NoError(t, channels.Update(t.Context(), eval[string](p, `decodeURIComponent(location.hash.slice(5))`), func(conv *contextmgr.Conversation) error {
		_, err := (*engine.Conversation)(conv).FitHistory(t.Context(), engine.History{
			Messages: []contextmgr.Message{contextmgr.User("Hello.")}, Deferral: history.Deferral{Tools: []string{"refund", "track"}, Tokens: 900},
		})
		return err
	}))
	p.waitForText("#deferred", "2 tools are sent only by name, until the model asks for more: refund, track.")
}

func TestASearchIsLiveAndAConversationOpensAfresh(t *testing.T) {
	p := newPage(t)
	url, say, _ := proxied(t, false)
	p.resize(1440, 300)
	p.visit(url)
	p.search("#all-search", `"gift wrap"`)
	p.waitForText("#searched", "0 found")
	say("two", "support", "Do you gift wrap?")
	p.waitForText("#found", "gift wrap")

	eval[chromedp.Void](p, "void scrollTo(0, 1000)")
	require.Positive(t, eval[float64](p, "scrollY"))
	p.click("#found a")
	p.waitForText("#view", "gift wrap")
	assert.Zero(t, eval[float64](p, "scrollY"))
	p.click("#tab-archive")
	p.search("#archive-search", "parcel")
	p.click("#back")
	p.click("#found a")
	p.waitForText("#archive .empty", "Nothing is hidden")
}

func TestErasingOffersTheRepeatsAndClearsEveryTab(t *testing.T) {
	conv, handler := inspected(t, 2, &inspect.Inspector{AllowChanges: true})
	add(t, conv, contextmgr.User("My door code is 4471."))
	add(t, conv, contextmgr.Assistant("Noted: 4471."))
	add(t, conv, contextmgr.User("Thanks."))
	url, other := serve(t, handler), newPage(t)
	other.visit(url)
	other.waitForText("#view", "4471")
	other.click("#tab-archive")
	other.search("#archive-search", "4471")

	p := newPage(t)
	p.visit(url)
	p.click(`#view [data-id="3"] .erase`)
	p.waitForText("#confirm .repeats", "Noted: 4471.")
	p.showBoth("repeats")
	p.click("#confirm .repeats input")
	p.click("#confirm [value=yes]")
	p.waitForText("#toast", "Erased msg:003, msg:004.")
	const gone = `!doc.body.textContent.includes("4471") && $$("input").every(input => input.value !== "4471")`
	p.waitUntil(gone)
	other.toFront()
	other.waitUntil(gone)
}

func TestARestoreAndAnApprovalSayWhatGoesTogether(t *testing.T) {
	p := newPage(t)
	conv, handler := inspected(t, 1, &inspect.Inspector{AllowChanges: true})
	add(t, conv, contextmgr.Assistant("", contextmgr.ToolCall("c1", "track", "{}")))
	add(t, conv, contextmgr.ToolResult("c1", strings.Repeat("In transit. ", 100)))
	add(t, conv, contextmgr.Assistant("It is on its way."))
	suggest(t, conv, 2, "Finished")
	suggest(t, conv, 3, "Finished")
	p.visit(serve(t, handler))
	p.click("#tab-pending")
	p.click(`#suggested [data-id="2"] .approve`)
	p.waitForText("#approved", "waits for your decision on msg:003")
	p.click(`#suggested [data-id="3"] .approve`)
	p.waitForCount("#approved .message", 2)
	add(t, conv, contextmgr.User("Next."))
	fit(t, conv)
	p.click("#tab-archive")
	p.click(`#archive [data-id="3"] .button`)
	p.waitForText("#toast", "Restored 2 messages to the view: msg:002, msg:003.")
}
