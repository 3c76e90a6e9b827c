package tokenizer

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/winnow/winnow/contextmgr"
)

func picture(width, height int, detail string) contextmgr.Media {
	return contextmgr.Media{Type: "image/png", Width: width, Height: height, Detail: detail}
}

func TestMediaFollowsTheDocumentedRates(t *testing.T) {
	minute := contextmgr.Media{Type: "audio/wav", Duration: time.Minute}
	for _, c := range []struct {
		model string
		media contextmgr.Media
		want  int
	}{
		{"gpt-4o", picture(512, 512, ""), 255},
		{"gpt-4o", picture(1024, 1024, "high"), 765},
		{"gpt-4o", picture(2048, 4096, "auto"), 1105},
		{"gpt-4o", picture(2048, 4096, "low"), 85},
		{"gpt-4o-mini", picture(512, 512, ""), 8500},
		{"gpt-5", picture(50, 50, ""), 210},
		{"gpt-5.2", picture(1024, 1024, ""), 1229},
		{"gpt-6.2-sol", picture(3200, 3200, "high"), 3000},
		{"gpt-6.2-sol", picture(3200, 3200, ""), 12_000},
		{"gpt-4o", minute, 600},
		{"claude-opus-4-6", picture(1000, 1000, ""), 1296},
		{"claude-opus-4-6", picture(4000, 3000, ""), 1568},
		{"claude-opus-4-7", picture(4000, 3000, ""), 4784},
		{"claude-opus-4-7", contextmgr.Media{Type: "application/pdf", Pages: 10}, 30_000},
		{"gemini-2.5-pro", picture(300, 300, ""), 258},
		{"gemini-2.5-pro", picture(960, 540, ""), 1548},
		{"gemini-2.5-pro", picture(960, 540, "low"), 64},
		{"gemini-3-flash", contextmgr.Media{Type: "video/mp4", Duration: 10 * time.Second, Detail: "high"}, 3050},
		{"gpt-6.2-sol", picture(3200, 3200, "low"), 308},
		{"gpt-5.5", picture(2048, 1024, "low"), 154},
		{"gpt-5.4", picture(2048, 2048, "low"), 4916},
		{"gpt-5.4", picture(2048, 2048, "high"), 3000},
		{"gemini-2.5-pro", minute, 1920},
		{"gemini-3-flash", picture(300, 300, ""), 1120},
		{"gemini-3-flash", picture(300, 300, "low"), 280},
		{"gemini-3-flash", minute, 1500},
		{"gemini-3-flash", contextmgr.Media{Type: "video/mp4", Duration: 10 * time.Second}, 950},
	} {
		assert.Equal(t, c.want, tokenizerOf(c.model).CountMedia(c.media), "%s %+v", c.model, c.media)
	}
	assert.Equal(t, 765, O200K().CountMedia(picture(1024, 1024, "")))
}

func TestMediaOfUnknownOrAbsurdSize(t *testing.T) {
	for _, name := range []string{"gpt-4o", "gpt-4.1-mini", "o3", "gpt-5.4", "gpt-6.2-sol", "claude-haiku-4-5", "gemini-2.5-pro", "gemini-3-pro", "made-up-9"} {
		count := tokenizerOf(name).CountMedia
		for _, known := range []contextmgr.Media{picture(1920, 1080, ""), picture(768, 2048, ""), picture(3000, 2000, "")} {
			assert.GreaterOrEqual(t, count(contextmgr.Media{Type: "image"}), count(known), name)
		}
		for _, m := range []contextmgr.Media{
			{}, {Type: "audio"}, {Type: "video", Duration: math.MaxInt64}, {Type: "audio", Duration: -1}, {Pages: math.MaxInt}, {Pages: -1},
			picture(math.MaxInt, math.MaxInt, ""), picture(1, math.MaxInt, ""), picture(-1, 5, ""),
		} {
			assert.Positive(t, count(m), "%s %+v", name, m)
		}
	}
}
