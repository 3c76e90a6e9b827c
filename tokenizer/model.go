package tokenizer

import (
	"slices"
	"strings"
	"time"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider/modelname"
)

// Model is what a context manager needs to know about a model. Zero means
// unknown.
type Model struct {
	Name string

	// Tokenizer counts the model's text. One that [Lookup] chooses also has the
	// methods Estimated and CountMedia of [contextmgr.Tokenizer].
	Tokenizer contextmgr.Tokenizer

	// Window is the most tokens in a request and its reply together, InputLimit
	// in the request alone, and MaxOutput in the reply alone.
	Window, InputLimit, MaxOutput int

	// Prices in the built-in table are list prices in US dollars, as of December 2026.
	Prices contextmgr.Prices

	// CacheLife is how long a prompt stays cached unless the request says otherwise.
	// LongCacheWrite takes the place of Prices.CacheWrite if it asks for longer.
	CacheLife      time.Duration
	LongCacheWrite float64

	Surcharge Surcharge
}

// Surcharge multiplies the prices of a whole call whose input is Above so many tokens:
// those of input, cached or not, by Input, and that of output by Output. Zero is no change.
type Surcharge struct {
	Above         int
	Input, Output float64
}

// Lookup finds a model by name, first in extra and then in a built-in table.
// It sees through dates and gateways' prefixes, as in "openai/gpt-4o-2024-08-06"
// and "us.anthropic.claude-opus-4-5-20251101-v1:0".
//
// For a model that it does not know it returns false, no limits, and the
// tokenizer that the name suggests or else an estimator that errs high. An
// extra model with no Tokenizer gets one in the same way.
func Lookup(name string, extra ...Model) (Model, bool) {
	parsed := modelname.Parse(name)
	model, found := named(extra, name, parsed.Snapshot, parsed.Base)
	if !found {
		model, found = builtIn(parsed, time.Now())
	}
	if !found {
		model.Name = name
	}
	if model.Tokenizer == nil {
		model.Tokenizer = tokenizerFor(parsed)
	}
	return model, found
}

// Budget returns the most tokens that a request may take when reservedOutput
// are kept for the reply. It is zero if the limits are unknown or leave no room.
func (m Model) Budget(reservedOutput int) int {
	if m.Window <= 0 {
		return max(0, m.InputLimit)
	}
	room := max(0, m.Window-max(0, reservedOutput))
	if m.InputLimit > 0 {
		return min(room, m.InputLimit)
	}
	return room
}

// named returns the model that has the earliest of the names.
func named(models []Model, names ...string) (Model, bool) {
	for _, name := range names {
		i := slices.IndexFunc(models, func(m Model) bool { return strings.EqualFold(m.Name, name) })
		if i >= 0 && name != "" {
			return models[i], true
		}
	}
	return Model{}, false
}

// modelTokenizer joins a way to count text with a model's rates for media.
type modelTokenizer struct {
	contextmgr.Tokenizer
	mediaRates
}

func (t *modelTokenizer) Estimated() bool {
	_, exact := t.Tokenizer.(*Encoding)
	return !exact
}

func tokenizerFor(n modelname.Name) *modelTokenizer {
	switch {
	case n.Family == modelname.GPT && n.Before(401) && !n.Has("4o"):
		return &modelTokenizer{CL100K(), openAIMedia(openAIImages(n))}
	case n.Family == modelname.GPT:
		return &modelTokenizer{O200K(), openAIMedia(openAIImages(n))}
	case n.Family == modelname.Claude && n.Before(407):
		return &modelTokenizer{estimator{CL100K(), earlyClaudeHabits}, claudeMedia(1568)}
	case n.Family == modelname.Claude:
		return &modelTokenizer{estimator{CL100K(), claudeHabits}, claudeMedia(4784)}
	case n.Family == modelname.Gemini:
		return &modelTokenizer{estimator{O200K(), geminiHabits}, geminiMedia(n)}
	default:
		return &modelTokenizer{unknownText{}, claudeMedia(4784)} // the dearest of the common rates
	}
}
