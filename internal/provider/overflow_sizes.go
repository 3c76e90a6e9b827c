package provider

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	// figure takes in all that clings to a digit, so that a name or a date is not read as a size.
	figure = regexp.MustCompile(`[\w./-]*\d(?:,\d{3}\b|[./-]?\w)*`)

	// The words before a figure, or after it, say what it is.
	noSizeBefore = regexp.MustCompile(`\b(by|code|status|error|http|id|line|index)\W*$`)
	noSizeAfter  = regexp.MustCompile(`^\W*(bytes|char|bad request|tokens? (over|too many))`)
	outputBefore = regexp.MustCompile(`(output|completion|new|max_tokens|max_gen_len)([ _](tokens?|length|limit|of|is))*\W*$`)
	outputAfter  = regexp.MustCompile(`^ (tokens )?((in|for|of) (the )?)?(max_|output|completion|new )`)
	limitBefore  = regexp.MustCompile(`max|limit|context|window|allow|support|exceed|>`)
)

// bySizes reads an overflow in a wording that no pattern knows: of two sizes, the smaller
// is the limit. Beside an output limit the prompt may be the smaller, so there the
// limit must also be called one.
func bySizes(message string, known Overflow) Overflow {
	const smallestLimit = 512 // above any status code
	var sizes, limits []int
	from, namesOutput := 0, false
	for _, span := range figure.FindAllStringIndex(message, -1) {
		before, after := message[from:span[0]], message[span[1]:]
		size, err := strconv.ParseInt(strings.NewReplacer(",", "", "k", "000").Replace(message[span[0]:span[1]]), 10, 32)
		switch from = span[1]; {
		case err != nil || noSizeBefore.MatchString(before) || noSizeAfter.MatchString(after):
		case outputBefore.MatchString(before) || outputAfter.MatchString(after):
			namesOutput = true
		case size >= smallestLimit:
			if sizes = append(sizes, int(size)); limitBefore.MatchString(before) {
				limits = append(limits, int(size))
			}
		}
	}
	slices.Sort(sizes)
	switch sizes = slices.Compact(sizes); {
	case len(sizes) < 2:
	case len(sizes) == 2 && !namesOutput:
		known.Limit, known.InputTokens = sizes[0], sizes[1]
	case len(limits) > 0:
		// Of two limits, the smaller has the output taken off already.
		known.Limit, known.Shared = slices.Min(limits), namesOutput && len(limits) == 1
	}
	return known
}
