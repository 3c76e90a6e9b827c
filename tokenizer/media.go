package tokenizer

import (
	"cmp"
	"math"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/count/media"
	"github.com/winnow/winnow/internal/provider/modelname"
)

// What media is taken to be when its size is unknown, as behind a URL.
const (
	assumedWidth, assumedHeight = 4032, 3024 // a phone's photograph
	assumedPages                = 5
)

// A file's header can claim anything, so sizes are capped before multiplying.
const (
	maxSide  = 1 << 16
	maxPages = 100_000
)

// mediaRates are what a model charges for anything but text.
type mediaRates struct {
	image imageRule

	page                     int // its text and its picture
	audioSecond, videoSecond int

	// byDetail holds the rates that replace those at some resolutions.
	byDetail map[string]detailRates
}

type detailRates struct{ page, videoSecond int }

// imageRule prices an image by its size in pixels and the detail asked for.
type imageRule interface {
	tokens(width, height int, detail string) int
}

// CountMedia returns what GPT-4o charges for an image, a document or a sound,
// erring high when its size is unknown. The tokenizer that [Lookup] returns has
// each model's own rates.
func (e *Encoding) CountMedia(m contextmgr.Media) int {
	return openAIRates(tiles{base: 85, each: 170}).count(m)
}

func (r mediaRates) count(m contextmgr.Media) int {
	kind, _, _ := strings.Cut(strings.ToLower(m.Type), "/")
	if rates, ok := r.byDetail[level(m.Detail)]; ok {
		r.page, r.videoSecond = rates.page, rates.videoSecond
	}
	seconds := cmp.Or(max(0, m.Duration), media.AssumedDuration).Seconds()
	switch {
	case kind == "audio":
		return roundUp(seconds * float64(r.audioSecond))
	case kind == "video":
		return roundUp(seconds * float64(r.videoSecond))
	case m.Width > 0 && m.Height > 0:
		return r.image.tokens(min(m.Width, maxSide), min(m.Height, maxSide), level(m.Detail))
	case kind == "image":
		return r.image.tokens(0, 0, level(m.Detail))
	default:
		return r.page * min(cmp.Or(max(0, m.Pages), assumedPages), maxPages)
	}
}

func level(detail string) string {
	return strings.TrimPrefix(strings.ToLower(detail), "media_resolution_")
}

func openAIRates(image imageRule) mediaRates {
	return mediaRates{image: image, page: 1500, audioSecond: 10, videoSecond: 300}
}

func openAIMedia(n modelname.Name) mediaRates {
	small := func(perPatch float64) mediaRates {
		return openAIRates(evenPatches(32, perPatch, sizing{patches: 1536}))
	}
	roomy, high := sizing{2048, 6144}, sizing{2048, 2500}
	switch {
	case n.Has("4o") && n.Has("mini"):
		return openAIRates(tiles{base: 2833, each: 5667})
	case n.Version == 401 && n.Has("mini"):
		return openAIRates(evenPatches(32, 1.62, roomy))
	case n.Version == 401 && n.Has("nano"):
		return small(2.46)
	case n.OSeries() && n.Has("mini"):
		return small(1.72)
	case n.OSeries():
		return openAIRates(tiles{base: 75, each: 150})
	case n.Before(500):
		return openAIRates(tiles{base: 85, each: 170})
	case n.Before(502) && n.Has("mini"):
		return small(1.2)
	case n.Before(502) && n.Has("nano"):
		return small(1.5)
	case n.Before(502):
		return openAIRates(tiles{base: 70, each: 140})
	case n.Before(503):
		return openAIRates(evenPatches(32, 1.2, roomy))
	case n.Before(505):
		return openAIRates(patches{side: 32, each: 1.2, low: roomy, high: high, original: sizing{6000, 10_000}, auto: high})
	}
	original := sizing{patches: 30_000}
	if n.Before(506) {
		original = sizing{6000, 10_000}
	} else if !n.Before(600) {
		high.longest = 0
	}
	return openAIRates(patches{side: 32, each: 1.2, low: sizing{512, 256}, high: high, original: original, auto: original})
}

func claudeMedia(mostPatches int) mediaRates {
	image := evenPatches(28, 1, sizing{patches: mostPatches})
	return mediaRates{image: image, page: 3000, audioSecond: 32, videoSecond: 300}
}

func geminiMedia(n modelname.Name) mediaRates {
	if n.Before(300) {
		return mediaRates{image: geminiTiles{}, page: 258, audioSecond: 32, videoSecond: 263 + 32,
			byDetail: map[string]detailRates{"low": {64, 64 + 32}}}
	}
	return mediaRates{image: geminiLevels{}, page: 560 + 500, audioSecond: 25, videoSecond: 70 + 25,
		byDetail: map[string]detailRates{"low": {280 + 500, 70 + 25}, "high": {1120 + 500, 280 + 25}}}
}

// unknownMedia takes the dearest of the common rates.
func unknownMedia() mediaRates { return claudeMedia(4784) }

// tiles is OpenAI's older rule: shrink the image, then count 512-pixel squares.
type tiles struct{ base, each int }

func (t tiles) tokens(width, height int, detail string) int {
	const most = 8
	switch {
	case detail == "low":
		return t.base
	case width == 0:
		return t.base + t.each*most
	}
	long, short := max(width, height), min(width, height)
	if long > 2048 {
		long, short = 2048, max(1, short*2048/long)
	}
	if short > 768 {
		long, short = long*768/short, 768
	}
	return t.base + t.each*squares(long, short, 512)
}

// patches is the rule of Claude and of OpenAI's newer models: count small
// squares, up to a limit that depends on the detail.
type patches struct {
	side                      int
	each                      float64
	low, high, original, auto sizing
}

// sizing is what an image is shrunk to: its longest side, if that is limited,
// and a number of patches.
type sizing struct{ longest, patches int }

// evenPatches is for a model that takes no notice of the detail.
func evenPatches(side int, each float64, s sizing) patches { return patches{side, each, s, s, s, s} }

func (p patches) tokens(width, height int, detail string) int {
	limit := p.auto
	switch detail {
	case "low":
		limit = p.low
	case "high":
		limit = p.high
	case "original":
		limit = p.original
	}
	long, short := max(width, height), min(width, height)
	if long == 0 {
		long, short = assumedWidth, assumedHeight
	}
	if limit.longest > 0 && long > limit.longest {
		long, short = limit.longest, (short*limit.longest+long-1)/long
	}
	return roundUp(float64(min(squares(long, short, p.side), limit.patches)) * p.each)
}

// geminiTiles is the rule up to Gemini 2.5. A tile's side is two thirds of the
// image's shorter one, within limits.
type geminiTiles struct{}

func (geminiTiles) tokens(width, height int, detail string) int {
	const each, most = 258, 12
	switch {
	case detail == "low":
		return 64
	case detail == "medium":
		return 256
	case width == 0:
		return each * most
	case max(width, height) <= 384:
		return each
	}
	return each * min(most, squares(width, height, min(max(min(width, height)*2/3, 256), 768)))
}

// geminiLevels is the rule from Gemini 3 on, where size plays no part.
type geminiLevels struct{}

func (geminiLevels) tokens(_, _ int, detail string) int {
	switch detail {
	case "low":
		return 280
	case "medium":
		return 560
	case "ultra_high":
		return 2240
	default:
		return 1120
	}
}

func squares(width, height, side int) int {
	return ((width + side - 1) / side) * ((height + side - 1) / side)
}

// roundUp forgives the last bit of a product such as 1.2 × 2500.
func roundUp(tokens float64) int { return int(math.Ceil(min(tokens, math.MaxInt32) - 1e-9)) }
