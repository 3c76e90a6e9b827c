package estimate

import (
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/count/framing"
	"github.com/winnow/winnow/internal/provider/modelname"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

func geminiRules(n modelname.Name) Rules {
	f := Rules{message: 1, system: 1, call: 12, namedResults: true, unquoted: true, argument: 2, envelope: 130, bytesPerToken: 5}
	if !n.Before(300) {
		f.forgetful, f.bytesPerToken = true, 3.6
	}
	return f
}

// geminiPreamble leaves out a response schema, which is not billed as input.
func geminiPreamble(p Framing, tok contextmgr.Tokenizer) int {
	if len(p.tools) == 0 {
		return 0
	}
	const eachTool = 16
	eachProperty := 13
	if p.Model.Before(300) {
		eachProperty = 4
	}
	var words strings.Builder
	total := -framing.Request // Gemini has no such charge
	for _, t := range p.tools {
		write(&words, t.name, " ", t.description)
		total += eachTool + eachProperty*writeWords(&words, t.parameters)
	}
	return total + tok.Count(words.String())
}

// writeWords writes a schema's keys and values without their punctuation, and
// returns how many properties it has at any depth.
func writeWords(out *strings.Builder, v rawjson.Value) (properties int) {
	switch v.Kind() {
	case rawjson.Object:
		properties = v.Get("properties").Len()
		for key, member := range v.Members() {
			if member.Present() {
				write(out, " ", key)
				properties += writeWords(out, member)
			}
		}
	case rawjson.Array:
		for _, element := range v.Elements() {
			properties += writeWords(out, element)
		}
	case rawjson.String:
		write(out, " ", v.Str())
	default:
		write(out, " ", v.Raw())
	}
	return properties
}
