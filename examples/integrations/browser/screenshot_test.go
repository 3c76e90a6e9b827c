package browser

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"
)

var (
	update      = flag.Bool("update", false, "take docs/inspector.png again")
	screenshots = flag.String("screenshots", "", "a `folder` for pictures of what the tests see")
)

func TestScreenshot(t *testing.T) {
	if !*update {
		t.Skip("skipped: pass -update to take docs/inspector.png again")
	}
	chat := newPage(t)
	chat.prefer("light")
	chat.do(chromedp.EmulateViewport(1360, 900, chromedp.EmulateScale(1.5)))
	url, _ := startChat(t, "")
	chat.visit(url)
	for n := range 5 {
		chat.playPrompt(n + 1)
	}
	chat.frame().barLength()
	chat.do(chromedp.MouseClickXY(1, 1))
	chat.screenshot(filepath.Join("..", "..", "..", "docs", "inspector.png"))
}

// show takes pictures for a person to look at, if they are asked for.
func (p page) show(name string) {
	if *screenshots == "" {
		return
	}
	for _, scheme := range []string{"dark", "light"} {
		p.prefer(scheme)
		p.screenshot(filepath.Join(*screenshots, name+"-"+scheme+".png"))
	}
}

func (p page) screenshot(path string) {
	png, err := chromedp.Run(p.ctx, chromedp.CaptureScreenshot())
	require.NoError(p.t, err)
	require.NoError(p.t, os.WriteFile(path, png, 0o644))
}
