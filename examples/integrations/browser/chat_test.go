package browser

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const markup = `<script>top.ran = true</script><img src=x onerror="top.ran = true">`

// startChat runs the real program: with the scripted model if baseURL is empty.
func startChat(t *testing.T, baseURL string, args ...string) (url string, kill func()) {
	chat := exec.Command(chatProgram(t), append([]string{"-listen", "127.0.0.1:0"}, args...)...)
	chat.Env = append(os.Environ(), "OPENAI_API_KEY=", "OPENAI_BASE_URL="+baseURL)
	chat.Stderr = os.Stderr
	stdout, err := chat.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, chat.Start())
	kill = func() {
		_ = chat.Process.Kill()
		_ = chat.Wait()
	}
	t.Cleanup(kill)
	line, err := bufio.NewReader(stdout).ReadString('\n')
	require.NoError(t, err)
	words := strings.Fields(line)
	return words[len(words)-1], kill
}

// answered does something that sends a message, and waits for the reply to end.
func (p page) answered(send func()) {
	p.t.Helper()
	before := p.count("#entries > .user")
	send()
	p.waitForCount("#entries > .user", before+1)
	p.waitUntil(`$("#scroller").ariaBusy === "false"`)
}

func (p page) playPrompt(n int) {
	p.t.Helper()
	p.answered(func() { p.click(fmt.Sprintf("#prompts li:nth-child(%d) button", n)) })
}

func (p page) say(text string) {
	p.t.Helper()
	p.answered(func() { p.fill("textarea", text+kb.Enter) })
}

// barLength is what is drawn, once the bar has caught up and come to rest.
func (p page) barLength() float64 {
	p.t.Helper()
	used := eval[int](p, `fetch("/api/usage").then(r => r.json()).then(usage => usage.used)`)
	p.waitUntil(fmt.Sprintf(`$("#bar").ariaValueNow === "%d" && doc.getAnimations().length === 0`, used))
	return eval[float64](p, `$$("#bar i").reduce((sum, part) => sum + part.getBoundingClientRect().width, 0)`)
}

func TestWeatherConversation(t *testing.T) {
	chat := newPage(t)
	inspector := chat.frame()
	url, _ := startChat(t, "", "-budget", "6000") // room enough that only prunes hide anything
	chat.visit(url)
	chat.waitForText("#model", "Scripted model")
	assert.Contains(t, chat.text("#chat"), "sample data")
	// Every state of the chat is recorded, so markup cannot flash by unseen.
	eval[chromedp.Void](chat, `(top.states = [], new MutationObserver(() => top.states.push($("#scroller").textContent))
		.observe($("#scroller"), {subtree: true, childList: true, characterData: true}))`)

	t.Log("The bar rises, then falls, and the note on the prune appears.")
	empty := inspector.barLength()
	for n := range 3 {
		chat.playPrompt(n + 1)
	}
	full := inspector.barLength()
	assert.Greater(t, full, empty*1.5)
	assert.NotContains(t, inspector.text(`#view`), "[Context Summary]")
	chat.playPrompt(4)
	chat.waitForText("#entries", "The square root of 144 is 12.")
	assert.Less(t, inspector.barLength(), full*0.8)
	inspector.waitForText(`#view [data-id="0"]`, "[Context Summary]")
	assert.Contains(t, inspector.text(`#view [data-id="2"]`), "[msg:002][tokens:")
	assert.Zero(t, inspector.count(`#view [data-id="4"]`))
	assert.Equal(t, 1, inspector.count("#chart .edit"))
	assert.Equal(t, 1, chat.count(".forgotten"))

	t.Log("The events tell the story, and can be filtered.")
	inspector.click("#tab-events")
	for _, kind := range []string{"MESSAGE_ADDED", "TOOL_CALL", "PRUNE_SUGGESTION", "PRUNE_EXECUTED"} {
		inspector.waitForText(".event", kind)
	}
	inspector.choose("#events-kind", "Pruning")
	inspector.waitForCount(`.event[data-kind="MESSAGE_ADDED"]`, 0)

	t.Log("A message is found in the archive and restored.")
	inspector.click("#tab-archive")
	inspector.waitForCount("#archive .message", 6)
	inspector.search("#archive-search", "overcast")
	inspector.waitForCount("#archive .message", 1)
	for _, fact := range []string{"Paris", "Raw weather data, already compared", "confidence 0.9", "saved "} {
		assert.Contains(t, inspector.text("#archive .message"), fact)
	}
	inspector.click("#archive .message .button")
	inspector.waitForText("#archive .empty", "Nothing hidden matches")
	inspector.click("#tab-view")
	inspector.waitForText(`#view [data-id="8"]`, `"city":"Paris"`)

	t.Log("Suggestions wait for a person, who rejects some and approves others.")
	inspector.openSettings()
	inspector.choose("#set-approval", "Ask")
	inspector.saveSettings()
	chat.say("What is the weather in Tokyo?")
	chat.playPrompt(3)
	inspector.click("#tab-pending")
	inspector.waitForText("#suggested .message", "Raw weather data")
	waiting := inspector.count("#suggested .message")
	inspector.click("#suggested .message .reject")
	inspector.waitUntil(fmt.Sprintf(`$$("#suggested .message").length < %d`, waiting))
	inspector.click("#reject-all")
	inspector.waitForText("#suggested .empty", "Nothing is waiting")
	chat.playPrompt(4)
	assert.Zero(t, chat.count(".forgotten"), "what was rejected stays")

	chat.say("What is the weather in London?")
	chat.playPrompt(3)
	inspector.waitForText("#suggested .message", `"city":"London"`)
	inspector.click("#suggested .message:last-child .approve")
	inspector.waitForText("#toast", "Approved 1 suggestion.")
	inspector.waitUntil(`!$$("#suggested .message").at(-1).innerText.includes("light rain")`)
	inspector.click("#approve-all")
	inspector.waitForText("#suggested .empty", "Nothing is waiting")
	chat.playPrompt(4)
	chat.waitForText("#entries .hidden", `get_weather {"city":"London"}`)

	t.Log("Under a higher threshold, the same suggestions are turned down.")
	inspector.openSettings()
	inspector.choose("#set-approval", "Automatic")
	inspector.fill("[name=tool]", "0.95")
	inspector.fill("[name=assistant]", "0.95")
	inspector.saveSettings()
	forgotten := chat.count(".forgotten")
	chat.say("What is the weather in Sydney?")
	chat.playPrompt(3)
	chat.playPrompt(4)
	inspector.click("#tab-events")
	inspector.waitForText(`.event[data-kind="PRUNE_REJECTED"]`, "threshold")
	assert.Equal(t, forgotten, chat.count(".forgotten"))

	t.Log("The chat streamed, and never showed XML or a tag.")
	states := eval[[]string](chat, "top.states")
	assert.Greater(t, len(states), 50)
	for _, state := range states {
		require.NotRegexp(t, `<|prune_sugg|context_summary|\[msg:`, state)
	}

	t.Log("Markup in a message is shown as text.")
	chat.say(markup)
	chat.waitForText("#entries .user", markup)
	inspector.click("#tab-view")
	inspector.waitForText("#view .text", markup)
	assert.Zero(t, eval[int](chat, `$$("body :is(script, img)").length`)+eval[int](inspector, `$$("body :is(script, img)").length`))
	assert.False(t, eval[bool](chat, `"ran" in top`))
}

func TestAnErrorAndARestartLoseNothing(t *testing.T) {
	chat := newPage(t)
	var requests atomic.Int32
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if requests.Add(1) == 1 {
			http.Error(w, "<b>overloaded</b>", http.StatusServiceUnavailable)
			return
		}
		_, _ = io.WriteString(w, `{"choices":[{"message":{"content":"Hello again."}}]}`)
	}))
	defer model.Close()
	dir := t.TempDir()

	url, kill := startChat(t, model.URL, "-store", dir)
	chat.visit(url)
	chat.say("Are you there?")
	chat.waitForText("#problem", "<b>overloaded</b>")
	kill()
	chat.frame().waitForText("#connection", "Retrying")
	chat.click("#retry")
	chat.waitForText("#problem", "cannot be reached")

	startChat(t, model.URL, "-store", dir, "-listen", strings.TrimPrefix(url, "http://"))
	chat.waitForText("#problem", "no reply yet")
	chat.click("#retry")
	chat.waitForText("#entries", "Hello again.")
	assert.Equal(t, []string{"Are you there?", "Hello again."}, eval[[]string](chat, `$$("#entries .said").map(node => node.innerText)`))
	chat.waitUntil(`$("#problem").hidden`)
}

func TestARecallShowsAsItHappensAndStartingAgainForgetsAll(t *testing.T) {
	chat := newPage(t)
	inspector := chat.frame()
	url, _ := startChat(t, "")
	chat.visit(url)
	for n := range 5 {
		chat.playPrompt(n + 1)
	}
	chat.waitForText(".recall .query", "“Paris”")
	chat.waitForText(".recall .answer", "wind kph 9")
	assert.NotContains(t, chat.text(".recall .answer"), "{")
	chat.waitForText("#entries", "9 km/h")
	inspector.waitForText("#recall", "Looked up “Paris” and found msg:")
	inspector.click("#tab-events")
	inspector.waitForText(`.event[data-kind="RECALLED"]`, "msg:008")
	chat.show("chat-recall")
	chat.resize(phoneWidth, phoneHeight)
	chat.centre(".recall")
	chat.suitsAPhone("chat")
	assert.Greater(t, eval[int](chat, `$("#scroller").clientHeight`), phoneHeight/2)
	chat.resize(1440, 900)

	inspector.openSettings()
	inspector.fill("#set-budget", "4000")
	inspector.saveSettings()
	require.NotEqual(t, "0 saved", inspector.text("#saved-ever"))
	chat.startAgain()
	inspector.waitUntil(`$("#saved-ever").innerText === "0 saved" && $("#recall").hidden`)
	inspector.waitForText("#budget-of", "3,400")
}

func TestFocusMovesOnToTheNextPrompt(t *testing.T) {
	chat := newPage(t)
	url, _ := startChat(t, "")
	chat.resize(phoneWidth, phoneHeight)
	chat.visit(url)
	chat.playPrompt(1)
	for range 4 {
		require.True(t, eval[bool](chat, `doc.activeElement === $("#prompts .next")`))
		chat.answered(func() { chat.press(kb.Enter) })
	}
	assert.Equal(t, "scroller", eval[string](chat, "doc.activeElement.id"))
}

func (p page) startAgain() {
	p.t.Helper()
	eval[chromedp.Void](p, "void (top.confirm = () => true)")
	p.click("#clear")
	p.waitForText("#welcome", "Watch a conversation forget")
	p.waitUntil(`$("#send").innerText === "Send" && $("#problem").hidden && !$("#streaming").textContent`)
}

func TestAReplyOutlivesADoubleClickButNotStartingAgain(t *testing.T) {
	chat := newPage(t)
	finish := make(chan struct{}, 1)
	model := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		select {
		case <-finish:
			_, _ = io.WriteString(w, `{"choices":[{"message":{"content":"All of the reply."}}]}`)
		case <-r.Context().Done():
		}
	}))
	url, _ := startChat(t, model)
	chat.visit(url)
	chat.fill("textarea", "Hello")
	chat.doubleClick("#send", `$("#send").innerText === "Stop"`)
	finish <- struct{}{}
	chat.waitUntil(`$("#send").innerText === "Send"`)
	require.Zero(t, chat.count("#problem"), "the reply was stopped")
	chat.waitForText("#entries", "All of the reply.")

	chat.fill("textarea", "Go on"+kb.Enter)
	chat.waitForText("#entries", "Go on")
	chat.startAgain()
	assert.Zero(t, chat.count("#entries > li"))
}

func TestAClippedMessageIsMarked(t *testing.T) {
	chat := newPage(t)
	url, _ := startChat(t, "")
	chat.visit(url)
	chat.say("Hello")
	assert.Zero(t, chat.count(".shortened"))
	eval[chromedp.Void](chat, `void ($("textarea").value = "word ".repeat(5000))`)
	chat.answered(func() { chat.click("#send") })
	chat.waitForText(".user .shortened", "Clipped")
}
