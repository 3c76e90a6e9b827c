package estimate

import (
	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider/modelname"
)

func claudeRules(n modelname.Name) rules {
	f := rules{
		message: 4, system: 1, call: 20, result: 21, parallel: 32, unquoted: true, argument: 13,
		reasoning: 16, envelope: 176, sealedBytes: 3.8,
		forgetful: n.Before(405) || n.Before(406) && !n.Has("opus"),
	}
	if !n.Before(407) {
		f.system, f.call, f.sealedBytes = 6, 40, 2.9
	}
	return f
}

// claudeToolPrompt returns the size of the prompt that enables tools, as
// Anthropic documents it, with and without a forced call.
func claudeToolPrompt(n modelname.Name) (free, forced int) {
	switch {
	case n.Before(405):
		return 313, 315
	case n.Before(407):
		return 497, 589
	case n.Before(408):
		return 675, 804
	case n.Has("opus"):
		return 290, 410
	default:
		return 354, 474
	}
}

func claudePreamble(p preamble, n modelname.Name, tok contextmgr.Tokenizer) int {
	const thinkingPrompt, schemaPrompt = 30, 110
	total := 0
	if p.thinking {
		total += thinkingPrompt
	}
	if p.schema.Present() {
		total += schemaPrompt + tok.Count(spaced(p.schema))
	}
	if len(p.tools) > 0 {
		prompt, forced := claudeToolPrompt(n)
		if p.choice == mustCall || p.choice == mustCallOne {
			prompt = forced
		}
		total += prompt
	}
	for _, t := range p.tools {
		total += claudeTool(t, tok)
	}
	return total
}

func claudeTool(t tool, tok contextmgr.Tokenizer) int {
	const (
		eachTool    = 14
		builtInTool = 700 // the text editor's documented size
	)
	total := eachTool + tok.Count(t.name) + tok.Count(t.description) + tok.Count(spaced(t.parameters))
	if t.builtIn != "" {
		total += builtInTool
	}
	return total
}
