package browser

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	tab "github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// patience is long because it is only ever used up by a test that fails.
const patience = 45 * time.Second

// page drives a document as a person would, with real mouse and key events.
type page struct {
	t        testing.TB
	ctx      context.Context
	document string
}

// newPage opens a tab. The test fails if a script throws, or if the page breaks
// its own content security policy.
func newPage(t testing.TB) page {
	ctx, closeTab := chromedp.NewContext(chromium(t))
	console, done := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(done)
		for message, err := range console {
			if err != nil {
				return
			}
			assert.False(t, message.IsException() || message.Source == "security", "the browser reported: %s", message)
		}
	}()
	t.Cleanup(func() {
		closeTab()
		<-done
	})
	p := page{t, ctx, "document"}
	p.resize(1440, 900)
	return p
}

func (p page) frame() page {
	p.document = `document.querySelector("iframe").contentDocument`
	return p
}

func (p page) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	require.NoError(p.t, chromedp.Do(p.ctx, steps...))
}

func (p page) visit(url string)           { p.do(chromedp.Navigate(url)) }
func (p page) resize(width, height int64) { p.do(chromedp.EmulateViewport(width, height)) }
func (p page) press(keys string)          { p.do(chromedp.KeyEvent(keys)) }

// toFront matters because a hidden tab does not refresh.
func (p page) toFront() {
	_, err := chromedp.Call(p.ctx, tab.BringToFront, cdp.Empty{})
	require.NoError(p.t, err)
}

func (p page) prefer(scheme string) {
	_, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}, {Name: "prefers-reduced-motion", Value: "reduce"}},
	})
	require.NoError(p.t, err)
}

// script gives an expression doc, and $ and $$ to search it.
func (p page) script(expression string) string {
	return fmt.Sprintf(`((doc, $ = s => doc.querySelector(s), $$ = s => [...doc.querySelectorAll(s)]) => (%s))(%s)`, expression, p.document)
}

func eval[T any](p page, expression string) T {
	p.t.Helper()
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](p.script(expression), chromedp.EvalAwaitPromise))
	require.NoError(p.t, err, expression)
	return value
}

func (p page) waitUntil(condition string) {
	p.t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(20 * time.Millisecond) {
		met, err := chromedp.Run(p.ctx, chromedp.Evaluate[bool](p.script("Boolean("+condition+")")))
		if met {
			return
		}
		if time.Now().After(deadline) {
			p.t.Fatalf("never true: %s\nlast error: %v\nthe page says:\n%.4000s", condition, err, p.text("body"))
		}
	}
}

func quote(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

func (p page) text(selector string) string {
	p.t.Helper()
	return eval[string](p, "$("+quote(selector)+").innerText")
}

func (p page) count(selector string) int {
	p.t.Helper()
	return eval[int](p, "$$("+quote(selector)+").filter(node => node.checkVisibility({visibilityProperty: true})).length")
}

func (p page) waitForText(selector, text string) {
	p.t.Helper()
	p.waitUntil(fmt.Sprintf("$$(%s).some(node => node.checkVisibility() && node.innerText.includes(%s))", quote(selector), quote(text)))
}

func (p page) waitForCount(selector string, n int) {
	p.t.Helper()
	p.waitUntil(fmt.Sprintf("$$(%s).length === %d", quote(selector), n))
}

func (p page) click(selector string) {
	p.t.Helper()
	p.do(chromedp.MouseClickXY(p.centre(selector)))
}

// doubleClick lets the page react between the two clicks, as a hand does.
func (p page) doubleClick(selector, reacted string) {
	p.t.Helper()
	x, y := p.centre(selector)
	p.do(chromedp.MouseClickXY(x, y))
	p.waitUntil(reacted)
	p.do(chromedp.MouseClickXY(x, y, chromedp.ClickCount(2)))
}

func (p page) centre(selector string) (x, y float64) {
	p.t.Helper()
	p.waitUntil("$(" + quote(selector) + ").checkVisibility()")
	at := eval[[2]float64](p, `(node => {
		node.scrollIntoView({block: "nearest"});
		const box = node.getBoundingClientRect(), frame = doc.defaultView.frameElement?.getBoundingClientRect() ?? {x: 0, y: 0};
		return [frame.x + box.x + box.width / 2, frame.y + box.y + box.height / 2];
	})($(`+quote(selector)+`))`)
	return at[0], at[1]
}

// fill types over whatever the field holds.
func (p page) fill(selector, text string) {
	p.t.Helper()
	p.click(selector)
	eval[chromedp.Void](p, "doc.activeElement.select()")
	p.press(text)
}

// search pastes a query, since a slow machine would also search for each part of one that is typed.
func (p page) search(selector, query string) {
	p.t.Helper()
	p.click(selector)
	eval[chromedp.Void](p, "doc.activeElement.select()")
	_, err := chromedp.Call(p.ctx, input.InsertText, input.InsertTextParams{Text: query})
	require.NoError(p.t, err)
}

// choose picks the option that starts with text, by typing it.
func (p page) choose(selector, text string) {
	p.t.Helper()
	p.waitUntil("$(" + quote(selector) + ").checkVisibility()")
	eval[chromedp.Void](p, "$("+quote(selector)+").focus()")
	p.press(text)
	assert.True(p.t, strings.HasPrefix(eval[string](p, "doc.activeElement.selectedOptions[0].text"), text))
}

func (p page) openSettings() {
	p.t.Helper()
	p.click("#tab-settings")
	p.waitUntil(`$("#set-budget").value`)
}

func (p page) saveSettings() {
	p.t.Helper()
	p.click("#settings [type=submit]")
	p.waitUntil(`$("#unsaved").hidden`)
}
