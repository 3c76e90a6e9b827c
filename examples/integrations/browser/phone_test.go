package browser

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr/inspect"
)

const phoneWidth, phoneHeight = 320, 640

// suitsAPhone checks that nothing is cut off, and that a finger can hit each control.
func (p page) suitsAPhone(name string) {
	p.t.Helper()
	offenders := func(selector, fault string) []string {
		return eval[[]string](p, fmt.Sprintf(`$$(%q).filter(node => node.checkVisibility() && (box => %s)(node.getBoundingClientRect()))
			.map(node => node.outerHTML.slice(0, 120))`, selector, fault))
	}
	assert.Empty(p.t, offenders("body *:not(svg *)", fmt.Sprint("box.left < 0 || box.right > ", phoneWidth)), name)
	assert.Empty(p.t, offenders("button", "node.scrollWidth > node.clientWidth"), name)
	assert.Empty(p.t, offenders("button, a, input, select, textarea", "box.height < 44 || box.width < 44"), name)
	p.show("phone-" + name)
}

func TestEveryScreenSuitsAPhone(t *testing.T) {
	p := newPage(t)
	conv, handler := inspected(t, 120, &inspect.Inspector{AllowChanges: true})
	unbroken := strings.Repeat("unbroken", 20)
	suggest(t, conv, 4, unbroken)
	require.NoError(t, conv.Approve(4))
	fit(t, conv)
	suggest(t, conv, 6, unbroken)
	p.resize(phoneWidth, phoneHeight)
	p.visit(serve(t, handler))
	for tab, content := range map[string]string{
		"view": "Question", "events": unbroken, "edits": "Pruned", "archive": unbroken, "pending": unbroken, "settings": "Budget",
	} {
		p.click("#tab-" + tab)
		p.waitForText("#"+tab, content)
		eval[bool](p, `!$(".tabs").scrollIntoView()`)
		p.suitsAPhone(tab)
	}

	p.click("#tab-view")
	p.click(`#view [data-id="2"] .pin`)
	p.waitForText("#toast", "Pinned")
	assert.True(t, eval[bool](p, `$("#toast").getBoundingClientRect().top >= $("#page").getBoundingClientRect().bottom`), "the toast covers nothing")
	p.suitsAPhone("toast")
	p.click(`#view [data-id="2"] .erase`)
	p.waitForText("#confirm", "Erase")
	p.suitsAPhone("erase")

	p.visit(stored(t, 25))
	p.waitForText("#recent", "ticket-24")
	p.suitsAPhone("list")
	p.click("#recent .conversation")
	p.waitForText("#view", "Where is order")
	p.suitsAPhone("overview")
}
