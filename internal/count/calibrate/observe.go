package calibrate

import "math"

const (
	// maxOverhead is the most that a provider is believed to add unseen.
	maxOverhead = 128_000

	// A step keeps to the line if it misses by no more than tolerance of its
	// size, plus framing tokens.
	tolerance, framing = 0.4, 12

	// The ratio starts with priorEvidence behind it, and forgets what lies more
	// than about maxEvidence back.
	priorEvidence, maxEvidence = 100, 30_000

	// maxFall is how far one step may lower the ratio. Too low a ratio is the
	// unsafe mistake, and the first step of a silent truncation suggests one.
	maxFall = 0.05

	// trustedStreak is how many steps must keep to the line to bear out a
	// shortfall.
	trustedStreak = 3
)

// step is the change from one request to the next, in both counts.
type step struct{ local, reported float64 }

func (s step) size() float64              { return math.Abs(s.local) }
func (s step) miss(slope float64) float64 { return s.reported - slope*s.local }

func (s step) keepsTo(slope float64) bool {
	return math.Abs(s.miss(slope)) <= tolerance*slope*s.size()+framing
}

// slope is zero if no tokenizer could explain the step.
func (s step) slope() float64 {
	if slope := s.reported / s.local; minRatio <= slope && slope <= maxRatio {
		return slope
	}
	return 0
}

// Observe returns the model after a request that we counted as local was
// reported as reported. It ignores a report that cannot be trusted.
func (m Model) Observe(local, reported int) Model {
	whole := step{float64(local), float64(reported)}
	if local <= 0 || whole.reported < whole.local/2 || whole.reported > maxRatio*whole.local+maxOverhead || reported == m.Stuck {
		return m
	}
	if m.Local <= 0 {
		return first(whole)
	}
	s := step{whole.local - float64(m.Local), whole.reported - float64(m.Reported)}
	switch {
	case s.size() <= framing && s.keepsTo(m.slope()):
		return m // too small to learn from: let it add to the next
	case s.reported == 0:
		return m.stuck()
	case s.keepsTo(m.slope()):
		m = m.follow(s)
	case m.suspectsRatio() && s.slope() > usualRatio && whole.slope() > usualRatio:
		if s.size() < whole.local/20 {
			return m // too small to tell a ratio from an overhead
		}
		m = startOver(whole.slope(), s)
	case m.repeatsOddSlope(s) && whole.miss(0.8*m.Odd) >= 0: // no ratio that makes the overhead negative
		m = startOver((s.slope()+m.Odd)/2, s)
	default:
		m = m.stray(s)
	}
	m.Local, m.Reported, m.Surprise = local, reported, min(m.Surprise, reported-local/2)
	return m
}

// first reads a report that has none before it, and so cannot tell a ratio from
// an overhead.
func first(whole step) Model {
	m := Model{Local: int(whole.local), Reported: int(whole.reported), Surprise: int(whole.miss(1)), Streak: 1}
	if m.Surprise > framing {
		m.Odd = whole.slope()
	}
	return m
}

// stuck takes back the latest report, which has come again for another size.
// A shortfall from a line that was learnt stays, since it widens the margin.
func (m Model) stuck() Model {
	m.Stuck, m.Odd = m.Reported, 0
	if m.Surprise > 0 || m.Evidence == 0 {
		m.Reported, m.Surprise = m.Reported-m.Surprise, 0
	}
	return m
}

// suspectsRatio reports whether the ratio may be wrong altogether: it rests on
// little, or failed to explain much of the last report.
func (m Model) suspectsRatio() bool { return m.Evidence < priorEvidence || m.Surprise > m.Reported/4 }

// repeatsOddSlope reports whether two steps in a row call for the same new
// ratio. Small ones do not outweigh much evidence: a caller may add a few
// unseen tokens to each of several requests. Nor do low ones, which truncation
// can give by chance.
func (m Model) repeatsOddSlope(s step) bool {
	return m.Odd > 0.95 && math.Abs(s.slope()-m.Odd) <= m.Odd/4 && s.size() >= float64(m.Evidence)/16
}

// startOver forgets everything for a new ratio, of which s is the only evidence.
func startOver(slope float64, s step) Model {
	return Model{Slope: slope, Spread: max(slope/10, math.Abs(s.slope()-slope)/2), Evidence: int(min(s.size(), maxEvidence)), Streak: 1}
}

// follow takes in a step that kept to the line.
func (m Model) follow(s step) Model {
	miss := s.miss(m.slope())
	shortfall := float64(max(0, -m.Surprise))
	if m.Streak >= trustedStreak {
		// Reports follow the requests, so keep only what would make the overhead negative.
		shortfall = min(shortfall, max(0, m.slope()*float64(m.Local)-float64(m.Reported)))
	}
	if m.Streak > 0 {
		m = m.learn(s)
	}
	m.Surprise = -int(max(0, shortfall-miss))
	m.Streak, m.Odd = min(m.Streak+1, trustedStreak), 0
	return m
}

// stray takes in a step that left the line. Whatever lies between the last
// report and what was expected in its place is no surprise.
func (m Model) stray(s step) Model {
	miss, last := s.miss(m.slope()), float64(m.Surprise)
	if miss > 0 && s.local > 0 && last >= 0 && s.slope() > 0 {
		m = m.learn(s)
	}
	if last > 0 && miss > -last {
		m.Surprise = int(max(0, miss))
	} else {
		m.Surprise = int(last + miss)
	}
	m.Streak, m.Odd = 0, s.slope()
	return m
}

// learn moves the ratio towards the step's, by the step's share of the evidence.
func (m Model) learn(s step) Model {
	slope := m.slope()
	off := min(max(s.reported/s.local-slope, -tolerance*slope), tolerance*slope)
	weight, evidence := s.size(), float64(max(m.Evidence, priorEvidence))
	if fall := -off / slope; fall > maxFall {
		weight = min(weight, evidence*maxFall/(fall-maxFall))
	}
	gain := weight / (weight + evidence)
	m.Slope = slope + gain*off
	m.Spread += min(1, 2*gain) * (math.Abs(off) - m.Spread) // quicker, to forget how the ratio was found
	m.Evidence = int(min(float64(m.Evidence)+weight, maxEvidence))
	return m
}
