package provider

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// The words before a figure, or after it, say what it is.
var (
	// figure takes in all that clings to a digit, so that a name or a date is not read as a size.
	figure = regexp.MustCompile(`[\w./-]*\d(?:,\d{3}\b|[./-]?\w)*`)
	// A size that is given as "at least" is only the limit less the output.
	noSizeBefore = regexp.MustCompile(`\b(by|code|status|error|http|id|line|index|at least)\W*$`)
	unitAfter    = regexp.MustCompile(`^ (tokens|maximum)`)
	noSizeAfter  = regexp.MustCompile(`^\W*(bytes|char|bad request|tokens? (over|too many))`)
	outputBefore = regexp.MustCompile(`(output|completion|new|max_tokens|max_gen_len)([ _']+(tokens?|length|limit|of|is|too large))*[ :=("'\x60]*$|\+ $`)
	outputAfter  = regexp.MustCompile(`^ (tokens )?((in|for|of) (the )?)?\W?(max_|output|completion|new )`)
	limitBefore  = regexp.MustCompile(`(max\w*|limit\w*|context|window|capacity|allow\w*|supports?|accepts?|exceeds?|than|most|up to|>|<=|^ /)` +
		`([ _](tokens?|length|len|size|input|prompt|model|context|available|number|the|this|for|is|of|only|to))*[ :=("']*$`)
	limitAfter = regexp.MustCompile(`^( (tokens? )?(max(imum)?|limit|context|window|allowed)( \D*)?($|[.,;)])|\])`)
	// After "exceeds the window:" comes what does.
	blamedBefore = regexp.MustCompile(`(exceed|too (long|large|big) for)[^:.,;]*(context|window|length|size): *$`)
	// "Context size: 9000" may be the prompt's. These words leave no such doubt.
	surelyLimitBefore = regexp.MustCompile(`max|limit|allow|support|accept|\b(is|of|only) $`)
	// A sum takes in the output, and a share is only some of the prompt.
	sumBefore   = regexp.MustCompile(`(input|prompt)\S*( tokens| length)? (and|plus|\+) \D*$`)
	shareBefore = regexp.MustCompile(`(system|tools?|functions?|images?|cached)([ _]tokens)?[ :=(]*$`)
	shareAfter  = regexp.MustCompile(`^ (tokens )?((of|in|from|for|are|the|them|your) )*(system|tool|function|image|cached|message|history)`)
)

// smallestLimit is for one that is not said to be in tokens. It is above any status code.
const smallestLimit = 512

// statedSize is a number of tokens in an error, with the words on either side.
type statedSize struct {
	tokens        int
	before, after string
}

func (s statedSize) calledLimit() bool {
	return limitBefore.MatchString(s.before) && !blamedBefore.MatchString(s.before) && !strings.HasPrefix(s.after, " +") || limitAfter.MatchString(s.after)
}

// isSmallLimit tells a limit from a status code of the same size.
func (s statedSize) isSmallLimit() bool {
	return s.calledLimit() && (unitAfter.MatchString(s.after) || strings.HasSuffix(s.before, "tokens allowed ("))
}

// sizesIn returns the sizes in a message, and apart from them the request's output limit.
func sizesIn(message string) (sizes []statedSize, output int) {
	from := 0
	for i, span := range figure.FindAllStringIndex(message, -1) {
		before, after := message[from:span[0]], message[span[1]:]
		size, err := strconv.ParseInt(strings.NewReplacer(",", "", "k", "000").Replace(message[span[0]:span[1]]), 10, 32)
		switch from = span[1]; {
		case err != nil || size < 0 || noSizeBefore.MatchString(before) || noSizeAfter.MatchString(after):
		case outputBefore.MatchString(before) && (i > 0 || !sumBefore.MatchString(before)) || outputAfter.MatchString(after):
			output = cmp.Or(output, int(size))
		default:
			sizes = append(sizes, statedSize{int(size), before, after})
		}
	}
	return sizes, output
}

// smallerOfTwo reads a message in any wording: of two sizes, the smaller is the limit. It
// returns zero if that one may be the prompt, or a share of it.
func smallerOfTwo(sizes []statedSize, output int) int {
	sizes = slices.DeleteFunc(slices.Clone(sizes), func(s statedSize) bool {
		return s.tokens < smallestLimit && !s.isSmallLimit() || s.tokens == output && !s.calledLimit()
	})
	slices.SortStableFunc(sizes, func(a, b statedSize) int { return a.tokens - b.tokens })
	if sizes = slices.CompactFunc(sizes, func(a, b statedSize) bool { return a.tokens == b.tokens }); len(sizes) != 2 {
		return 0
	}
	smaller, larger := sizes[0], sizes[1]
	mayBePrompt := smaller.tokens+output >= larger.tokens || limitAfter.MatchString(larger.after) || larger.calledLimit() && surelyLimitBefore.MatchString(larger.before)
	if mayBePrompt || shareBefore.MatchString(smaller.before) || shareAfter.MatchString(smaller.after) {
		return 0
	}
	return smaller.tokens
}

// statedSizes reads the limit and the prompt's size in an overflow's message.
func statedSizes(message string) (overflow Overflow, output int) {
	sizes, output := sizesIn(message)
	smaller := smallerOfTwo(sizes, output)
	var limits, others []int
	for _, s := range sizes {
		switch called := smaller > 0 && s.tokens == smaller || smaller == 0 && s.calledLimit(); {
		case !called && s.tokens != output:
			others = append(others, s.tokens)
		case called && (s.tokens >= smallestLimit || s.isSmallLimit()):
			limits = append(limits, s.tokens)
		}
	}
	if len(limits) == 0 {
		return Overflow{}, output
	}
	// Of two limits, the smaller has the output taken off already.
	overflow.Limit = slices.Min(limits)
	overflow.Shared = overflow.Limit == slices.Max(limits) && (output > 0 || strings.Contains(message, "maximum context length is"))
	if overflow.InputTokens = slices.Max(append(others, 0)); slices.Contains(others, overflow.InputTokens-output) {
		overflow.InputTokens -= output // The largest was their sum.
	}
	return overflow, output
}
