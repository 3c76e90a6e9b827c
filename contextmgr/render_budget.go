package contextmgr

import (
	"cmp"
	"math"
	"sort"

	"github.com/winnow/winnow/internal/count/calibrate"
	"github.com/winnow/winnow/internal/count/framing"
)

// budget is how much a view may take, in the three forms that are needed.
type budget struct {
	// input is the most that the provider may count for a request.
	input int

	// stated is what the instructions call it. It ignores most moves of the
	// limit, which would break the prompt cache.
	stated int

	// counted is the largest count of ours that is safely within input.
	counted int
}

// calibratedBy returns the renderer with all that follows from a calibration.
func (r renderer) calibratedBy(model calibrate.Model) renderer {
	r.calibration = model
	whole := r.settings.Budget - r.cfg.ReplyTokens
	r.budget.input = min(whole, cmp.Or(r.status.Limit, whole))
	r.budget.stated = min(whole, cmp.Or(r.status.StatedLimit, r.status.Limit, whole))
	const largest = 1 << 28
	input := min(r.budget.input, largest)
	r.budget.counted = sort.Search(4*max(input, 0)+1, func(n int) bool { return model.Ceiling(n, r.counter.estimated) > input }) - 1

	// Any size near the view's own will do to read off the offset.
	local := cmp.Or(r.lastTurn().Counted, 1)
	r.scale = scale{Ratio: math.Round(model.Ratio()*1000) / 1000}
	r.scale.Offset = model.Predict(local) - r.scale.size(local)
	if r.scale == (scale{Ratio: 1}) {
		r.scale = scale{}
	}
	return r
}

func (r *renderer) toolTokens() int { return cmp.Or(r.status.ToolTokens, r.cfg.ToolTokens) }

// unmanagedSize is our count of a request that holds the whole history.
func (r *renderer) unmanagedSize() int {
	n := framing.Request + r.toolTokens() + r.fullSize
	for _, e := range r.head {
		n += r.counter.entry(e)
	}
	return n
}
