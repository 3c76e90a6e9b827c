package estimate

import "github.com/winnow/winnow/internal/provider/modelname"

// Fitted returns, by name, the constants that come from recordings and are
// simply added up. Those that a provider documents are not among them.
func (f *Framing) Fitted() map[string]*int {
	fitted := map[string]*int{
		"message": &f.message, "system": &f.system, "call": &f.call, "result": &f.result, "parallel": &f.Parallel,
		"argument": &f.argument, "reasoning": &f.reasoning,
		"eachTool": &f.eachTool, "eachProperty": &f.eachProperty, "eachNested": &f.eachNested,
		"thinkingPrompt": &f.thinkingPrompt, "schemaPrompt": &f.schemaPrompt,
		"citationPrompt": &f.citationPrompt, "serialPrompt": &f.serialPrompt,
	}
	if f.Model.Family == modelname.GPT {
		fitted["toolPrompt"] = &f.ToolPrompt
	}
	return fitted
}

// Signature returns the two constants that price a signature.
func (f *Framing) Signature() (envelope *int, bytesPerToken *float64) {
	return &f.envelope, &f.bytesPerToken
}
