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
	// page is for its text and its picture.
	page, audioSecond, videoSecond int
	// byDetail holds the rates that replace those at some resolutions.
	byDetail map[string]detailRates
}

type detailRates struct{ page, videoSecond int }

// imageRule prices an image by its sides in pixels, which are zero if unknown, and the detail asked for.
type imageRule func(long, short int, detail string) int

// CountMedia returns what GPT-4o charges for an image, a document or a sound,
// erring high when its size is unknown. The tokenizer that [Lookup] returns has
// each model's own rates.
func (e *Encoding) CountMedia(m contextmgr.Media) int {
	return openAIMedia(tiles(85, 170)).CountMedia(m)
}

func (r mediaRates) CountMedia(m contextmgr.Media) int {
	kind, _, _ := strings.Cut(strings.ToLower(m.Type), "/")
	detail := strings.TrimPrefix(strings.ToLower(m.Detail), "media_resolution_")
	if rates, ok := r.byDetail[detail]; ok {
		r.page, r.videoSecond = rates.page, rates.videoSecond
	}
	seconds := cmp.Or(max(0, m.Duration), media.AssumedDuration).Seconds()
	switch {
	case kind == "audio":
		return roundUp(seconds * float64(r.audioSecond))
	case kind == "video":
		return roundUp(seconds * float64(r.videoSecond))
	case m.Width > 0 && m.Height > 0:
		return r.image(min(max(m.Width, m.Height), maxSide), min(m.Width, m.Height, maxSide), detail)
	case kind == "image":
		return r.image(0, 0, detail)
	default:
		return r.page * min(cmp.Or(max(0, m.Pages), assumedPages), maxPages)
	}
}

func openAIMedia(image imageRule) mediaRates {
	return mediaRates{image: image, page: 1500, audioSecond: 10, videoSecond: 300}
}

func openAIImages(n modelname.Name) imageRule {
	small, roomy, high := sizing{patches: 1536}, sizing{2048, 6144}, sizing{2048, 2500}
	low, original, unlimited := sizing{512, 256}, sizing{6000, 10_000}, sizing{patches: 30_000}
	switch {
	case n.Has("4o") && n.Has("mini"):
		return tiles(2833, 5667)
	case n.Version == 401 && n.Has("mini"):
		return patches(32, 1.62, roomy, nil)
	case n.Version == 401 && n.Has("nano"):
		return patches(32, 2.46, small, nil)
	case n.OSeries() && n.Has("mini"):
		return patches(32, 1.72, small, nil)
	case n.OSeries():
		return tiles(75, 150)
	case n.Before(500):
		return tiles(85, 170)
	case n.Before(502) && n.Has("mini"):
		return patches(32, 1.2, small, nil)
	case n.Before(502) && n.Has("nano"):
		return patches(32, 1.5, small, nil)
	case n.Before(502):
		return tiles(70, 140)
	case n.Before(503):
		return patches(32, 1.2, roomy, nil)
	case n.Before(505):
		return patches(32, 1.2, high, map[string]sizing{"low": roomy, "original": original})
	case n.Before(506):
		return patches(32, 1.2, original, map[string]sizing{"low": low, "high": high})
	case n.Before(600):
		return patches(32, 1.2, unlimited, map[string]sizing{"low": low, "high": high})
	default:
		return patches(32, 1.2, unlimited, map[string]sizing{"low": low, "high": {patches: high.patches}})
	}
}

func claudeMedia(mostPatches int) mediaRates {
	return mediaRates{image: patches(28, 1, sizing{patches: mostPatches}, nil), page: 3000, audioSecond: 32, videoSecond: 300}
}

func geminiMedia(n modelname.Name) mediaRates {
	if n.Before(300) {
		return mediaRates{image: geminiTiles, page: 258, audioSecond: 32, videoSecond: 263 + 32,
			byDetail: map[string]detailRates{"low": {64, 64 + 32}}}
	}
	return mediaRates{image: geminiLevels, page: 560 + 500, audioSecond: 25, videoSecond: 70 + 25,
		byDetail: map[string]detailRates{"low": {280 + 500, 70 + 25}, "high": {1120 + 500, 280 + 25}}}
}

// tiles is OpenAI's older rule: shrink the image, then count 512-pixel squares.
func tiles(base, each int) imageRule {
	const most = 8
	return func(long, short int, detail string) int {
		switch {
		case detail == "low":
			return base
		case long == 0:
			return base + each*most
		case long > 2048:
			long, short = 2048, max(1, short*2048/long)
		}
		if short > 768 {
			long, short = long*768/short, 768
		}
		return base + each*squares(long, short, 512)
	}
}

// sizing is what an image is shrunk to: its longest side, if that is limited,
// and a number of patches.
type sizing struct{ longest, patches int }

// patches is the rule of Claude and of OpenAI's newer models: count small
// squares, up to a limit that may depend on the detail.
func patches(side int, each float64, usual sizing, byDetail map[string]sizing) imageRule {
	return func(long, short int, detail string) int {
		limit := cmp.Or(byDetail[detail], usual)
		if long == 0 {
			long, short = assumedWidth, assumedHeight
		}
		if limit.longest > 0 && long > limit.longest {
			long, short = limit.longest, (short*limit.longest+long-1)/long
		}
		return roundUp(float64(min(squares(long, short, side), limit.patches)) * each)
	}
}

// geminiTiles is the rule up to Gemini 2.5. A tile's side is two thirds of the
// image's shorter one, within limits.
func geminiTiles(long, short int, detail string) int {
	const each, most = 258, 12
	switch {
	case detail == "low":
		return 64
	case detail == "medium":
		return 256
	case long == 0:
		return each * most
	case long <= 384:
		return each
	}
	return each * min(most, squares(long, short, min(max(short*2/3, 256), 768)))
}

// geminiLevels is the rule from Gemini 3 on, where size plays no part.
func geminiLevels(_, _ int, detail string) int {
	return cmp.Or(map[string]int{"low": 280, "medium": 560, "ultra_high": 2240}[detail], 1120)
}

func squares(width, height, side int) int {
	return ((width + side - 1) / side) * ((height + side - 1) / side)
}

// roundUp forgives the last bit of a product such as 1.2 × 2500.
func roundUp(tokens float64) int { return int(math.Ceil(min(tokens, math.MaxInt32) - 1e-9)) }
