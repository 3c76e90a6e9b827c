package render

import (
	"cmp"
	"math"
	"sort"

	"github.com/winnow/winnow/internal/count/calibrate"
	"github.com/winnow/winnow/internal/count/framing"
	"github.com/winnow/winnow/internal/history"
)

// budget is how much a view may take, in the three forms that are needed.
type budget struct {
	// Input is the most that the provider may count for a request.
	Input int

	// Stated is what the instructions call it. It follows the limit only at an
	// edit, so as not to break the prompt cache.
	Stated int

	// Counted is the largest count of ours that is safely within input.
	Counted int
}

// CalibratedBy returns the renderer with all that follows from a calibration.
func (r Renderer) CalibratedBy(model calibrate.Model) Renderer {
	r.Calibration, r.TagsWanted = model, r.Pruning() && !r.Status.Plain
	whole := r.Settings.Budget - r.Cfg.ReplyTokens
	r.Budget.Input = min(whole, cmp.Or(r.Status.Limit, whole))
	r.Budget.Stated = min(whole, cmp.Or(r.statedLimit, r.Status.Limit, whole))
	const largest = 1 << 28
	input := min(r.Budget.Input, largest)
	r.Budget.Counted = sort.Search(4*max(input, 0)+1, func(n int) bool { return model.Ceiling(n, r.Counter.Estimated) > input }) - 1
	if r.Untouched() {
		r.Budget.Counted += r.Status.Transport.Cleared // After an edit, what it would clear is not known.
	}

	// Any size near the view's own will do to read off the offset.
	local := cmp.Or(r.LastTurn().Counted, 1)
	r.Scale = history.Scale{Ratio: math.Round(model.Ratio()*1000) / 1000}
	r.Scale.Offset = model.Predict(local) - r.Scale.Size(local)
	if r.Scale == (history.Scale{Ratio: 1}) {
		r.Scale = history.Scale{}
	}
	return r
}

func (r *Renderer) ToolTokens() int { return cmp.Or(r.Status.ToolTokens, r.Cfg.ToolTokens) }

// WholeSize is our count of a request that holds the whole history.
func (r *Renderer) WholeSize() int {
	n := framing.Request + r.ToolTokens() + r.Status.Deferral.Tokens + r.FullSize
	for _, e := range r.Head {
		n += r.Counter.Entry(e)
	}
	return n
}
