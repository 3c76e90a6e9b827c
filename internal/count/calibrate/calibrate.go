// Package calibrate learns how a provider's count of a request relates to ours.
//
// The relation is a line through the latest report. Its slope, the ratio, comes
// from the steps between reports, so that a fixed overhead cancels out. A report
// off that line is a surprise, and is believed by halves until later ones bear
// it out. An excess is taken to shrink with the request: were it taken as fixed,
// nothing might fit, and no report would ever come to correct it. A shortfall is
// added back, as the server may have truncated the request in silence.
package calibrate

import (
	"cmp"
	"math"
)

// Model is what has been learnt. The zero value has learnt nothing. It is
// saved with a conversation, so its JSON form is part of the stored format.
type Model struct {
	// Local and Reported are the anchor: the latest request, as we and as the
	// provider counted it.
	Local    int `json:"local,omitempty"`
	Reported int `json:"reported,omitempty"`

	// Surprise is the part of Reported that has yet to be borne out: an excess
	// if positive, a shortfall if negative.
	Surprise int `json:"surprise,omitempty"`

	// Slope is the ratio, with zero for 1, and Spread the mean distance of a
	// step's slope from it. Evidence is how many tokens of steps they rest on.
	Slope    float64 `json:"slope,omitempty"`
	Spread   float64 `json:"spread,omitempty"`
	Evidence int     `json:"evidence,omitempty"`

	// Streak counts the latest steps that kept to the line. If the last did not,
	// Odd is its slope, provided that some tokenizer could have it.
	Streak int     `json:"streak,omitempty"`
	Odd    float64 `json:"odd,omitempty"`

	// Stuck is a number that was reported for requests of different sizes.
	Stuck int `json:"stuck,omitempty"`
}

const (
	// Ordinary tokenizers differ by less than usualRatio. One token a byte, on
	// text of long words, comes near maxRatio.
	minRatio, usualRatio, maxRatio = 0.6, 1.6, 8.0

	// An estimator's margin is firstMargin until it has about halfLearnt tokens
	// of evidence, and falls towards leastMargin.
	firstMargin, leastMargin = 0.1, 0.05
	halfLearnt               = 2000

	// spreads is how many times Spread the margin allows for.
	spreads = 3

	// turnover is the share of a request that may be new text even when its
	// size is the anchor's, because an edit made room for it.
	turnover = 0.15

	// maxSuspicion caps what one odd step adds to the margin. It guards a small
	// window, and costs a large one little if the step was a fluke.
	maxSuspicion = 2048
)

// Ratio is how many of the provider's tokens one more of ours costs. While a
// single report leaves that open, it is the higher reading.
func (m Model) Ratio() float64 {
	if m.Evidence == 0 {
		return max(m.slope(), min(m.Odd, maxRatio))
	}
	return m.slope()
}

// Predict returns the likeliest report for a request that we count as local.
func (m Model) Predict(local int) int {
	return int(math.Round(m.line(local, max(0, m.Surprise))))
}

// Ceiling returns Predict plus a safety margin. It never falls as local grows.
// Estimated says that local comes from an estimator, not an exact tokenizer.
func (m Model) Ceiling(local int, estimated bool) int {
	// An exact count that the provider has found too high is its own margin.
	if !estimated && 0 < m.Reported && m.Reported <= m.Local && m.Surprise <= 0 && m.Ratio() <= 1 && m.Odd <= 1 {
		return max(local, m.Predict(local))
	}
	local = max(0, local)
	m.Reported -= min(0, m.Surprise)
	ceiling := int(math.Round(m.line(local, max(0, m.Surprise)) + m.margin(local, estimated)))
	if estimated {
		return ceiling
	}
	return max(local, ceiling)
}

func (m Model) slope() float64 { return min(max(cmp.Or(m.Slope, 1), minRatio), maxRatio) }

// line returns the report that the anchor implies, of which excess is in doubt.
func (m Model) line(local, excess int) float64 {
	x, anchor := float64(max(0, local)), float64(m.Local)
	settled, doubted := float64(max(0, m.Reported-excess)), float64(excess)
	if m.Evidence > 0 {
		doubted = min(doubted, (maxRatio-1)*settled)
	}
	if x >= anchor {
		return settled + doubted + m.slope()*(x-anchor)
	}
	// The overhead is never negative, so the line stays above the origin.
	return max(settled-m.slope()*(anchor-x), settled*x/anchor) + doubted*x/anchor
}

func (m Model) margin(local int, estimated bool) float64 {
	unlearnt := halfLearnt / (halfLearnt + float64(max(0, m.Evidence)))
	rate := spreads * max(0, m.Spread)
	if estimated {
		rate = max(rate, m.slope()*(leastMargin+(firstMargin-leastMargin)*unlearnt))
	}
	if m.Local > 0 {
		// A margin steeper than the line would make the ceiling fall as local grows.
		rate = min(rate, m.slope()/3, m.line(m.Local, max(0, m.Surprise))/float64(m.Local)/3)
	}

	// Unseen is the share of the request that no report vouches for.
	unseen := turnover + (1-turnover)*unlearnt
	if m.Surprise < 0 {
		unseen = min(1, unseen-float64(m.Surprise)/float64(m.Reported))
	}
	growth := float64(local - m.Local)
	margin := rate * (unseen*float64(local) + (1-unseen)*math.Abs(growth))
	if growth > 0 && m.Odd > m.slope() {
		margin += min((m.Odd-m.slope())*growth, maxSuspicion)
	}
	return margin
}
