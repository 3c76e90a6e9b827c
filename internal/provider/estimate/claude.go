package estimate

import (
	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider/modelname"
)

func claudeRules(n modelname.Name) Rules {
	f := Rules{
		message: 4, system: 1, call: 20, result: 21, Parallel: 32, unquoted: true, argument: 13,
		eachTool: 14, thinkingPrompt: 30, schemaPrompt: 110, citationPrompt: 560,
		reasoning: 16, envelope: 176, bytesPerToken: 3.8,
		forgetful: n.Before(405) || n.Before(406) && !n.Has("opus"),
	}
	if !n.Before(407) {
		f.system, f.call, f.bytesPerToken = 6, 40, 2.9
	}
	return f
}

// claudeToolPrompt is as Anthropic documents it.
func claudeToolPrompt(n modelname.Name, mustCall bool) int {
	free, forced := 354, 474
	switch {
	case n.Before(405):
		free, forced = 313, 315
	case n.Before(407):
		free, forced = 497, 589
	case n.Before(408):
		free, forced = 675, 804
	case n.Has("opus"):
		free, forced = 290, 410
	}
	if mustCall {
		return forced
	}
	return free
}

func claudePreamble(p Framing, tok contextmgr.Tokenizer) int {
	total := 0
	if p.Thinking {
		total += p.thinkingPrompt
	}
	if p.Cites {
		total += p.citationPrompt
	}
	if p.Schema.Present() {
		total += p.schemaPrompt + tok.Count(spaced(p.Schema))
	}
	for _, t := range p.tools {
		total += p.claudeTool(t, tok)
	}
	return total
}

func (r Rules) claudeTool(t tool, tok contextmgr.Tokenizer) int {
	const builtInTool = 700 // the text editor's documented size
	total := r.eachTool + tok.Count(t.name) + tok.Count(t.description) + tok.Count(spaced(t.parameters))
	if t.builtIn != "" {
		total += builtInTool
	}
	return total
}
