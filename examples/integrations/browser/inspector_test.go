package browser

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/inspect"
	"github.com/winnow/winnow/prune"
)

func serve(t testing.TB, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// inspected returns a conversation of that many messages, and its inspector.
func inspected(t testing.TB, messages int, in *inspect.Inspector) (*contextmgr.Conversation, http.Handler) {
	conv, err := contextmgr.New(contextmgr.Config{
		Budget: 2_000_000, Pruner: &prune.Suggested{}, ManualApproval: true, OnEvent: in.OnEvent,
	})
	require.NoError(t, err)
	for n := 1; n <= messages; n++ {
		m := contextmgr.User(fmt.Sprintf("Question %d. %s", n, strings.Repeat("Some words to fill a line. ", 8)))
		if n%2 == 0 {
			m = contextmgr.Assistant(fmt.Sprintf("Answer %d. %s", n, strings.Repeat("Other words to fill a line. ", 8)))
		}
		add(t, conv, m)
	}
	return conv, in.ConversationHandler(conv)
}

func add(t testing.TB, conv *contextmgr.Conversation, m contextmgr.Message) {
	_, err := conv.Add(m)
	require.NoError(t, err)
}

func suggest(t testing.TB, conv *contextmgr.Conversation, id int, reason string) {
	add(t, conv, contextmgr.User("That is done."))
	_, err := conv.AddReply(contextmgr.Assistant(fmt.Sprintf(
		`Good.<prune_suggestions><suggestion id="%d" confidence="0.9" reason="%s"/></prune_suggestions>`, id, reason)))
	require.NoError(t, err)
}

func TestAnyPrefixAndReadOnlyByDefault(t *testing.T) {
	p := newPage(t)
	conv, handler := inspected(t, 6, &inspect.Inspector{})
	suggest(t, conv, 4, "Finished")
	plain, stripped := serve(t, handler), serve(t, http.StripPrefix("/a/b", handler))
	for _, url := range []string{plain, plain + "/api/inspector", plain + "/x%20y/a:b", plain + "/x/", stripped + "/a/b", stripped + "/a/b/"} {
		p.visit(url)
		p.waitForText("#view", "Question 1.")
	}
	p.waitForText("#read-only", "Read-only")
	assert.Zero(t, p.count(".pin"))
	p.click("#tab-pending")
	p.waitForText("#suggested .message", "Finished")
	assert.Zero(t, p.count("#pending .button"))
	p.openSettings()
	assert.Zero(t, p.count("#settings :is(input, select, button):enabled"))
}

func TestKeysOfAnyKind(t *testing.T) {
	p := newPage(t)
	channels, err := contextmgr.NewChannels(contextmgr.ChannelsConfig{
		Config: func(string) contextmgr.Config { return contextmgr.Config{Budget: 1000} },
	})
	require.NoError(t, err)
	p.visit(serve(t, new(inspect.Inspector).Handler(channels)))
	p.waitForText("#nothing", "No conversations yet")

	keys := []string{"../a b+c&key=d#e%", markup, "z\xff"}
	for i, key := range keys {
		require.NoError(t, channels.Update(context.Background(), key, func(conv *contextmgr.Conversation) error {
			_, err := conv.Add(contextmgr.User(fmt.Sprint("conversation ", i)))
			return err
		}))
	}
	for i := range keys {
		p.waitUntil(`$("#nothing").hidden`)
		if p.count("#back") > 0 {
			p.click("#back")
		}
		p.waitForCount("#recent .conversation", len(keys))
		p.click(fmt.Sprintf("#recent li:nth-child(%d) a", len(keys)-i))
		p.waitForText("#view", fmt.Sprint("conversation ", i))
	}
	require.NoError(t, channels.Delete(context.Background(), keys[2]))
	p.waitForText("#nothing", "no such conversation")
}

func TestKeyboardAlone(t *testing.T) {
	p := newPage(t)
	conv, handler := inspected(t, 6, &inspect.Inspector{AllowChanges: true})
	suggest(t, conv, 4, "Finished")
	p.visit(serve(t, handler))
	p.waitForText("#view", "Question 1.")
	focused := func() string {
		assert.Equal(t, "solid", eval[string](p, "getComputedStyle(doc.activeElement).outlineStyle"))
		return eval[string](p, "doc.activeElement.ariaLabel ?? doc.activeElement.id")
	}
	tabTo := func(want string, modifiers ...chromedp.Modifier) {
		for presses := 0; ; presses++ {
			require.Less(t, presses, 6, "Tab does not reach %s", want)
			if p.do(chromedp.KeyEvent(kb.Tab, chromedp.KeyModifiers(modifiers...))); focused() == want {
				return
			}
		}
	}

	tabTo("Pin msg:001")
	p.press(" ")
	p.waitUntil(`doc.activeElement.ariaPressed === "true"`)
	first, _ := conv.Message(1)
	assert.True(t, first.Pinned)

	tabTo("tab-view", chromedp.ModifierShift)
	p.press(kb.End + kb.ArrowLeft)
	require.Equal(t, "tab-pending", focused())
	p.waitForText("#suggested .message", "Finished")
	tabTo("Reject pruning msg:004")
	p.press(kb.Enter)
	p.waitUntil(`doc.activeElement === $("#suggested .empty")`)
	assert.Empty(t, conv.Pending())
}

func TestLiveUpdatesLeaveThePersonAlone(t *testing.T) {
	p := newPage(t)
	conv, handler := inspected(t, 30, &inspect.Inspector{AllowChanges: true})
	add(t, conv, contextmgr.User(strings.Repeat("A long message. ", 400)+"The end."))
	p.visit(serve(t, handler))
	p.click(`#view [data-id="31"] .link`)
	p.waitForText(`#view [data-id="31"]`, "The end.")
	eval[chromedp.Void](p, `getSelection().selectAllChildren($('#view [data-id="30"] .text'))`)
	const state = `JSON.stringify([scrollY, doc.activeElement.innerText, getSelection().toString(), $('#view [data-id="31"]').innerText])`
	before := eval[string](p, state)
	require.Positive(t, eval[float64](p, "scrollY"))
	add(t, conv, contextmgr.Assistant("Something new."))
	p.waitForText("#view", "Something new.")
	assert.Equal(t, before, eval[string](p, state))

	p.openSettings()
	p.fill("#set-budget", "123")
	settings := conv.Settings()
	settings.Budget, settings.Thresholds.User = 999_999, 0.5
	require.NoError(t, conv.SetSettings(settings))
	p.waitUntil(`$("[name=user]").value === "0.5"`)
	p.press("456" + kb.Enter)
	p.waitForText("#budget-of", "123,456")
	assert.InDelta(t, 0.5, conv.Settings().Thresholds.User, 1e-9)
}

func TestTenThousandMessagesComeAPageAtATime(t *testing.T) {
	p := newPage(t)
	_, handler := inspected(t, 10_000, &inspect.Inspector{})
	p.visit(serve(t, handler))
	p.waitForText("#view .pager", "1–50 of 10,00")
	p.click(`#view [aria-label="Last page"]`)
	p.waitForText("#view", "Answer 10000.")
	assert.Less(t, eval[int](p, `$$("*").length`), 2000)
}

// BenchmarkPage times what a person waits for, from asking to the next paint.
func BenchmarkPage(b *testing.B) {
	painted := func(condition string) string {
		return `new Promise(done => { const look = () => (` + condition + `) ? setTimeout(done) : requestAnimationFrame(look); requestAnimationFrame(look); })`
	}
	p := newPage(b)
	for _, messages := range []int{100, 10_000} {
		_, handler := inspected(b, messages, &inspect.Inspector{})
		url := serve(b, handler)
		b.Run(fmt.Sprintf("open/messages=%d", messages), func(b *testing.B) {
			for b.Loop() {
				p.visit(url)
				eval[chromedp.Void](p, painted(`$("#view .message")?.checkVisibility()`))
			}
		})
		b.Run(fmt.Sprintf("turn/messages=%d", messages), func(b *testing.B) {
			p.visit(url)
			p.waitForText("#view", "Question 1.")
			for b.Loop() {
				for _, to := range []string{"Next", "First"} {
					eval[chromedp.Void](p, `(first => ($('#view [aria-label="`+to+` page"]').click(), `+painted(`!first.isConnected`)+`))($("#view .message"))`)
				}
			}
		})
	}
}
