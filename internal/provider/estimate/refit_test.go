package estimate_test

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/estimate"
)

// A constant is fitted for a whole family of models. Where the code gives it several
// values, each variant is fitted as a difference from that, so that a variant
// which only the left-out source has falls back on its family.
type constant struct{ name, variant string }

const envelopeStep, envelopes = 50, 25

// sample is a request as a sum: its text, and so many times each constant.
type sample struct {
	text, reported float64
	times          map[constant]float64

	// A signature's bytes depend on the envelope, so each size of that is tried.
	signature constant
	bytes     [envelopes]float64
}

// sampleOf measures what each constant adds to the real estimate. It keeps none of their values.
func sampleOf(req *provider.Request, tok contextmgr.Tokenizer, reported int) sample {
	f := req.Provider.TokenFraming(req)
	f.MediaDetail, f.LightPages = req.MediaDetail, req.LightPages
	size := func(f estimate.Framing) float64 { return float64(f.Prices(tok).Total(req.Messages)) }
	s := sample{reported: float64(reported), times: map[constant]float64{}}

	envelope, bytesPerToken := f.Signature()
	s.signature = constant{"signature", fmt.Sprint(*bytesPerToken)}
	*bytesPerToken = math.Inf(1)
	unsigned := size(f)
	s.text = unsigned
	for name, value := range f.Fitted() {
		*value++
		times := size(f) - unsigned
		*value--
		if times != 0 {
			s.times[constant{name, ""}], s.times[constant{name, fmt.Sprint(*value)}] = times, times
			s.text -= times * float64(*value)
		}
	}
	*bytesPerToken = 1
	for i := range envelopes {
		*envelope = i * envelopeStep
		if s.bytes[i] = size(f) - unsigned; s.bytes[i] == 0 {
			break
		}
	}
	return s
}

// terms counts a signature in hundreds of bytes, to be on the scale of the rest.
func (s sample) terms(envelope int) map[constant]float64 {
	terms := maps.Clone(s.times)
	if hundreds := s.bytes[envelope] / 100; hundreds > 0 {
		terms[constant{name: s.signature.name}], terms[s.signature] = hundreds, hundreds
	}
	return terms
}

type fit struct {
	values   map[constant]float64
	envelope int
}

func (f fit) predict(s sample) float64 {
	total := s.text
	for c, times := range s.terms(f.envelope) {
		total += times * f.values[c]
	}
	return total
}

// refit finds, from zero, the constants with the least sum of relative errors.
func refit(samples []sample) (best fit) {
	least := math.Inf(1)
	for envelope := range envelopes {
		f, sum := fit{leastErrors(samples, envelope), envelope}, 0.0
		for _, s := range samples {
			sum += math.Abs(f.predict(s)-s.reported) / s.reported
		}
		if sum < least-1e-6 {
			best, least = f, sum
		}
	}
	return best
}

// leastErrors is iteratively reweighted least squares.
func leastErrors(samples []sample, envelope int) map[constant]float64 {
	type term struct {
		column int
		times  float64
	}
	var constants []constant
	rows := make([][]term, len(samples))
	for i, s := range samples {
		for c, times := range s.terms(envelope) {
			if !slices.Contains(constants, c) {
				constants = append(constants, c)
			}
			rows[i] = append(rows[i], term{slices.Index(constants, c), times})
		}
	}
	// The pulls towards zero only settle what the samples leave open.
	const rounds, familyPull, variantPull = 30, 1e-8, 1e-6
	n := len(constants)
	values := make([]float64, n)
	for range rounds {
		equations := make([][]float64, n)
		for i, c := range constants {
			equations[i] = make([]float64, n+1)
			if equations[i][i] = familyPull; c.variant != "" {
				equations[i][i] = variantPull
			}
		}
		for i, s := range samples {
			miss := s.text - s.reported
			for _, t := range rows[i] {
				miss += t.times * values[t.column]
			}
			weight := 1 / (s.reported * max(0.5, math.Abs(miss)))
			for _, a := range rows[i] {
				for _, b := range rows[i] {
					equations[a.column][b.column] += weight * a.times * b.times
				}
				equations[a.column][n] += weight * a.times * (s.reported - s.text)
			}
		}
		values = solve(equations)
	}
	named := map[constant]float64{}
	for i, c := range constants {
		named[c] = values[i]
	}
	return named
}

// solve is Gauss-Jordan elimination. The equations are positive definite, so need no pivoting.
func solve(equations [][]float64) (values []float64) {
	for i, pivot := range equations {
		for j, row := range equations {
			if factor := row[i] / pivot[i]; j != i {
				for k := range row {
					row[k] -= factor * pivot[k]
				}
			}
		}
	}
	for i, row := range equations {
		values = append(values, row[len(equations)]/row[i])
	}
	return values
}
