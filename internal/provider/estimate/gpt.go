package estimate

import (
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider/modelname"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

func gptRules(n modelname.Name) Rules {
	f := Rules{
		message: 4, system: 4, call: 12, Parallel: 12, namedResults: true, schemaPrompt: 8,
		forgetful: n.Before(506) || n.OSeries(), envelope: 950, bytesPerToken: 4.45,
	}
	switch {
	case n.Before(500):
		f.call = 5
	case n.Before(502) || n.OSeries():
		f.call = 10
	}
	if !n.Before(500) {
		f.serialPrompt = 80
	}
	return f
}

func gptPreamble(p Framing, tok contextmgr.Tokenizer) int {
	const builtInTool = 300 // a guess: their prompts are not published
	total := 0
	if p.Schema.Present() {
		var shown strings.Builder
		writeSchema(&shown, p.Schema)
		total += p.schemaPrompt + tok.Count(p.About) + tok.Count(shown.String())
	}
	if len(p.tools) == 0 {
		return total
	}
	if p.Serial {
		total += p.serialPrompt
	}
	for _, t := range p.tools {
		if t.builtIn != "" {
			total += builtInTool
		}
	}
	return total + tok.Count(typeScript(p.tools))
}

// writeSchema writes a response schema without the keywords that the server
// enforces and does not show.
func writeSchema(out *strings.Builder, v rawjson.Value) {
	if v.Kind() != rawjson.Object {
		out.WriteString(v.Compact())
		return
	}
	separator := ""
	out.WriteByte('{')
	for key, member := range v.Members() {
		// An object under such a key is a property of that name, or a schema.
		if member.Kind() == rawjson.Object || key != "required" && key != "additionalProperties" && key != "$schema" {
			write(out, separator, `"`, key, `":`)
			writeSchema(out, member)
			separator = ","
		}
	}
	out.WriteByte('}')
}

func gptToolPrompt(n modelname.Name, hasSystem bool) int {
	switch {
	case n.OSeries():
		return 8
	case !n.Before(500):
		return 90
	case hasSystem:
		return 5 // the tools join the system message
	default:
		return 9
	}
}

// typeScript returns tools as OpenAI shows them to its models.
func typeScript(tools []tool) string {
	var out strings.Builder
	out.WriteString("namespace functions {\n\n")
	for _, t := range tools {
		if t.builtIn != "" {
			continue
		}
		writeComment(&out, t.description)
		write(&out, "type ", t.name, " = (")
		if t.parameters.Get("properties").Len() > 0 || t.parameters.Get("definition").Present() {
			out.WriteString("_: ")
			writeType(&out, t.parameters)
		}
		out.WriteString(") => any;\n\n")
		for _, key := range []string{"$defs", "definitions"} {
			for name, definition := range t.parameters.Get(key).Members() {
				write(&out, name, " ")
				writeType(&out, definition)
			}
		}
	}
	out.WriteString("} // namespace functions")
	return out.String()
}

func writeComment(out *strings.Builder, text string) {
	for line := range strings.Lines(text) {
		write(out, "// ", strings.TrimSuffix(line, "\n"), "\n")
	}
}

func writeType(out *strings.Builder, schema rawjson.Value) {
	choices := schema.First("enum", "anyOf", "oneOf", "allOf")
	if kind := schema.Get("type"); !choices.Present() && kind.Kind() == rawjson.Array {
		choices = kind
	}
	switch {
	case schema.Kind() != rawjson.Object:
		out.WriteString(schema.Raw())
	case schema.Get("properties").Len() > 0:
		writeProperties(out, schema)
	case choices.Len() > 0:
		for i, choice := range choices.Elements() {
			if i > 0 {
				out.WriteString(" | ")
			}
			writeType(out, choice)
		}
	case schema.Get("items").Present():
		writeType(out, schema.Get("items"))
		out.WriteString("[]")
	default:
		out.WriteString(schema.First("definition", "const", "$ref", "type").Str())
	}
}

func writeProperties(out *strings.Builder, schema rawjson.Value) {
	required := map[string]bool{}
	for _, name := range schema.Get("required").Elements() {
		required[name.Str()] = true
	}
	out.WriteString("{\n")
	for name, property := range schema.Get("properties").Members() {
		writeComment(out, property.Get("description").Str())
		out.WriteString(name)
		if !required[name] {
			out.WriteByte('?')
		}
		out.WriteString(": ")
		writeType(out, property)
		out.WriteByte(',')
		if value := property.Get("default"); value.Present() {
			write(out, " // default: ", value.Raw())
		}
		out.WriteByte('\n')
	}
	out.WriteByte('}')
}
