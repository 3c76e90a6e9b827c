package calibrate_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/internal/count/calibrate"
)

// server is a simulated provider, and the conversation that is sent to it.
type server struct {
	random   *rand.Rand
	overhead int
	ratio    float64
	noise    float64 // each turn's own ratio is within this share of ratio

	turns       [][2]int // as we and as the provider count each
	local, size int
}

func newServer(seed uint64, overhead int, ratio, noise float64) *server {
	return &server{random: rand.New(rand.NewPCG(seed, 1)), overhead: overhead, ratio: ratio, noise: noise, size: overhead}
}

// add appends a turn of between least and most tokens.
func (s *server) add(least, most int) {
	local := least + s.random.IntN(most-least+1)
	size := int(math.Round(float64(local) * s.ratio * (1 + s.noise*(2*s.random.Float64()-1))))
	s.turns = append(s.turns, [2]int{local, size})
	s.local, s.size = s.local+local, s.size+size
}

// halve drops the oldest turns, as an edit does.
func (s *server) halve() {
	for goal := s.local / 2; s.local > goal && len(s.turns) > 1; s.turns = s.turns[1:] {
		s.local, s.size = s.local-s.turns[0][0], s.size-s.turns[0][1]
	}
}

// truncated is the size after dropping the oldest turns that do not fit.
func (s *server) truncated(window int) int {
	size := s.size
	for i := 0; size > window; i++ {
		size -= s.turns[i][1]
	}
	return size
}

// talk adds turns and reports each one's true size.
func (s *server) talk(m calibrate.Model, turns, least, most int) calibrate.Model {
	for range turns {
		s.add(least, most)
		m = m.Observe(s.local, s.size)
	}
	return m
}

const seeds = 200

func TestNothingLearnt(t *testing.T) {
	var m calibrate.Model
	assert.Equal(t, 1000, m.Predict(1000))
	assert.Equal(t, 1000, m.Ceiling(1000, false))
	assert.Equal(t, 1100, m.Ceiling(1000, true))
	assert.InDelta(t, 1, m.Ratio(), 0)
}

func TestExactReportsLeaveNoMargin(t *testing.T) {
	s, m := newServer(1, 0, 1, 0), calibrate.Model{}
	for turn := range 100 {
		if turn%20 == 19 {
			s.halve()
		}
		m = s.talk(m, 1, 1, 3000)
		for _, local := range []int{0, 10, s.local / 2, s.local, 3 * s.local} {
			require.Equal(t, local, m.Ceiling(local, false))
		}
	}
}

func TestHiddenOverheadIsNotARatio(t *testing.T) {
	for seed := range uint64(seeds) {
		s := newServer(seed, 24_000+115*int(seed), 1, 0.05)
		m := s.talk(calibrate.Model{}, 1, 10, 200)
		for turn := range 40 {
			if turn%15 == 14 {
				s.halve()
			}
			s.add(20, 8000)
			require.InEpsilon(t, s.size, m.Predict(s.local), 0.04)
			require.GreaterOrEqual(t, m.Ceiling(s.local, true), s.size)
			require.Less(t, m.Ceiling(s.local, true), s.size*11/10)
			m = m.Observe(s.local, s.size)
		}
	}
}

func TestOneTokenAByte(t *testing.T) {
	const window = 2048
	for _, overhead := range []int{0, 600} {
		for seed := range uint64(seeds) {
			s := newServer(seed, overhead, 4, 0.15)
			m := s.talk(calibrate.Model{}, 2, 20, 80)
			for turn := range 50 {
				s.add(20, 80)
				for m.Ceiling(s.local, true) >= window && len(s.turns) > 1 {
					s.halve()
				}
				require.Less(t, s.size, window, "seed %d, turn %d: %+v", seed, turn, m)
				m = m.Observe(s.local, s.size)
			}
			require.InEpsilon(t, 4, m.Ratio(), 0.15, "seed %d: %+v", seed, m)
		}
	}
}

func TestOneReportMayBeEnough(t *testing.T) {
	t.Run("before growth", func(t *testing.T) {
		m := calibrate.Model{}.Observe(100, 400)
		assert.GreaterOrEqual(t, m.Ceiling(520, false), 2080)
		assert.InDelta(t, 4, m.Ratio(), 0.01)
	})
	t.Run("after an overflow", func(t *testing.T) {
		m := calibrate.Model{}.Observe(750, 3019)
		for _, estimated := range []bool{false, true} {
			assert.Greater(t, m.Ceiling(512, estimated), 2048)
			assert.Less(t, m.Ceiling(400, estimated), 2048)
		}
	})
	t.Run("after the same overflow twice", func(t *testing.T) {
		assert.Less(t, calibrate.Model{}.Observe(750, 3019).Observe(750, 3019).Ceiling(400, true), 2048)
	})
}

func TestAChangeOfTokenizerIsFollowed(t *testing.T) {
	for _, ratios := range [][2]float64{{1, 4}, {4, 1}, {1, 1.35}} {
		m := newServer(1, 0, ratios[0], 0).talk(calibrate.Model{}, 20, 100, 300)
		s := newServer(1, 0, ratios[1], 0)
		s.talk(m, 20, 100, 300)
		m = s.talk(m, 12, 300, 900)
		assert.InEpsilon(t, ratios[1], m.Ratio(), 0.1, ratios)
		assert.InEpsilon(t, s.size, m.Ceiling(s.local, true), 0.15, ratios)
	}
}

func TestAbsurdReportsAreIgnored(t *testing.T) {
	for _, m := range []calibrate.Model{{}, newServer(1, 500, 1.2, 0).talk(calibrate.Model{}, 5, 100, 300)} {
		for _, report := range [][2]int{{1000, 0}, {1000, -5}, {1000, 12}, {0, 1000}, {1000, 1_000_000}, {1000, math.MaxInt}} {
			assert.Equal(t, m, m.Observe(report[0], report[1]), report)
		}
	}
}

func TestAConstantReportIsIgnored(t *testing.T) {
	for _, constant := range []int{1, 100, 700, 950, 1000, 1100, 2000, 40_000} {
		var m calibrate.Model
		for local := 1000; local < 5000; local += 37 {
			m = m.Observe(local, constant)
			require.GreaterOrEqual(t, m.Ceiling(local+37, true), (local+37)*108/100, constant)
		}
		assert.Equal(t, 5500, m.Ceiling(5000, true), constant)
		assert.Equal(t, 100, m.Ceiling(100, false), constant)
	}
}

func TestSilentTruncationNeverMakesTheCeilingUnsafe(t *testing.T) {
	for _, ratio := range []float64{0.8, 1, 1.3} {
		for seed := range uint64(seeds) {
			s := newServer(seed, 30, ratio, 0.03)
			m := s.talk(calibrate.Model{}, 3, 100, 300)
			for turn := range 80 {
				if s.local > 12_000 {
					s.halve()
				}
				s.add(20, 200+10*int(seed))
				require.GreaterOrEqual(t, m.Ceiling(s.local, true), s.size, "ratio %v, seed %d, turn %d: %+v", ratio, seed, turn, m)
				m = m.Observe(s.local, s.truncated(4096))
			}
		}
	}
}

func TestAHighEstimateIsCorrectedOnceEstablished(t *testing.T) {
	for _, high := range []float64{1.2, 1.4} {
		for seed := range uint64(seeds) {
			s := newServer(seed, 0, 1/high, 0.05)
			m := s.talk(calibrate.Model{}, 2, 200, 2000)
			require.GreaterOrEqual(t, m.Ceiling(s.local, true), s.local*95/100, "too soon")
			m = s.talk(m, 25, 200, 2000)
			for _, percent := range []int{110, 125} {
				require.GreaterOrEqual(t, m.Ceiling(s.local, true), s.size)
				require.Less(t, m.Ceiling(s.local, true), s.size*percent/100, "seed %d: %+v", seed, m)
				require.GreaterOrEqual(t, m.Ceiling(s.local, false), s.local)
				s.halve()
			}
		}
	}
}

func TestAWildReportPasses(t *testing.T) {
	for _, before := range []int{0, 10} {
		for _, wild := range []int{30_000, 100_000} {
			s := newServer(1, 0, 1, 0)
			m := s.talk(calibrate.Model{}, before, 300, 500)
			s.add(3000, 3000)
			m = m.Observe(s.local, wild)
			assert.Less(t, m.Ceiling(200, true), 8000, "a small view still fits")
			m = s.talk(m, 1, 300, 500)
			assert.InEpsilon(t, s.size, m.Ceiling(s.local, true), 0.11)
			assert.Less(t, m.Ceiling(200, true), 1000)
		}
	}
}

func TestMarginShrinksWithEvidenceAndGrowsWithDistance(t *testing.T) {
	margin := func(m calibrate.Model, local int) int { return m.Ceiling(local, true) - m.Predict(local) }
	s := newServer(1, 1000, 1.1, 0.02)
	early := s.talk(calibrate.Model{}, 2, 200, 400)
	late := s.talk(early, 50, 200, 2000)
	assert.Less(t, float64(margin(late, s.local))/float64(s.local), float64(margin(early, early.Local))/float64(early.Local)/4)
	assert.Greater(t, margin(late, s.local/2), margin(late, s.local))
	assert.Greater(t, margin(late, s.local*2), margin(late, s.local*3/2))
}

func TestStoredForm(t *testing.T) {
	const stored = `{"local":9,"reported":8,"surprise":-1,"slope":1.5,"spread":0.25,"evidence":7,"streak":2,"odd":3,"stuck":5}`
	var m calibrate.Model
	require.NoError(t, json.Unmarshal([]byte(stored), &m))
	again, err := json.Marshal(m)
	require.NoError(t, err)
	assert.JSONEq(t, stored, string(again))
}

func TestAnyReportsKeepThePromises(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 7))
	size := func() int { return int(math.Exp(12 * random.Float64())) }
	for range 500 {
		var m calibrate.Model
		local := size()
		for range 20 {
			local = []int{size(), local, local + size()%500}[random.IntN(3)]
			m = m.Observe(local, []int{size(), local * 4, local * 3 / 4, local + 900, m.Reported}[random.IntN(5)])
			_, err := json.Marshal(m)
			require.NoError(t, err)
			small := []int{size(), m.Local - 1, m.Local}[random.IntN(3)]
			large := small + []int{1, size()}[random.IntN(2)]
			state := fmt.Sprintf("%+v at %d and %d", m, small, large)
			require.GreaterOrEqual(t, m.Ceiling(small, false), small, state)
			for _, estimated := range []bool{false, true} {
				require.LessOrEqual(t, m.Ceiling(small, estimated), m.Ceiling(large, estimated), state)
				require.GreaterOrEqual(t, m.Ceiling(small, estimated), m.Predict(small), state)
			}
		}
	}
}
