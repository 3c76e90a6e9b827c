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
	limitBefore  = regexp.MustCompile(`(max\w*|limit\w*|context|window|capacity|allow\w*|supports?|accepts?|exceeds?|than|most|up to|>|<=|^ /)` +
		`([ _](tokens?|length|len|size|input|prompt|model|context|available|number|the|is|of|only|to))*[ :=("']*$`)
	limitAfter = regexp.MustCompile(`^ (tokens? )?(max(imum)?|limit|context|window|allowed)( \D*)?($|[.,;)])`)
	// After "exceeds the limit:" may come what does.
	blamedBefore = regexp.MustCompile(`(exceed|too (long|large|big) for)[^:.,;]*: *$`)
)

// bySizes reads an overflow in a wording that no pattern knows. It must name a size beside
// the limit, and call the limit one: two sizes alone may both be shares of the prompt.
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
			if sizes = append(sizes, int(size)); limitBefore.MatchString(before) && !blamedBefore.MatchString(before) || limitAfter.MatchString(after) {
				limits = append(limits, int(size))
			}
		}
	}
	if len(limits) == 0 || slices.Min(sizes) == slices.Max(sizes) {
		return known
	}
	// Of two limits, the smaller has the output taken off already.
	known.Limit, known.Shared = slices.Min(limits), namesOutput && len(limits) == 1
	if largest := slices.Max(sizes); !namesOutput && largest > known.Limit {
		known.InputTokens = largest
	}
	return known
}
