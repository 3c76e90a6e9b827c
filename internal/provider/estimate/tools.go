package estimate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/winnow/winnow/internal/provider/rawjson"
)

type tool struct {
	raw               rawjson.Value
	name, description string
	parameters        rawjson.Value

	// builtIn is the type of a tool that the provider defines.
	builtIn string
}

// AddTools reads a list of tools, or a lone one, in any API's form.
func (p *Framing) AddTools(v rawjson.Value) {
	for _, element := range v.Elements() {
		p.AddTools(element)
	}
	if v.Kind() != rawjson.Object || v.Has("cachePoint") {
		return
	}
	deferred := v.Get("defer_loading").Bool()
	if inner := v.First("function", "custom", "toolSpec", "functionDeclarations", "function_declarations", "tools"); inner.Present() && !deferred {
		p.AddTools(inner)
		return
	}
	t := tool{
		raw: v, name: v.Get("name").Str(), description: v.Get("description").Str(),
		parameters: cmp.Or(v.First("parameters", "input_schema", "parametersJsonSchema", "parameters_json_schema", "format"), v.Get("inputSchema", "json")),
	}
	if kind := v.Get("type").Str(); kind != "function" && kind != "custom" {
		t.builtIn = cmp.Or(kind, v.Get("systemTool", "name").Str())
	}
	if deferred {
		p.deferred = append(p.deferred, t)
	} else {
		p.tools = append(p.tools, t)
	}
}

// spaced returns JSON as Python writes it, which is how most prompts show it.
func spaced(v rawjson.Value) string {
	var out strings.Builder
	out.Grow(len(v.Raw()) * 9 / 8)
	writeSpaced(&out, v)
	return out.String()
}

func writeSpaced(out *strings.Builder, v rawjson.Value) {
	separator := ""
	switch v.Kind() {
	case rawjson.Object:
		out.WriteByte('{')
		for key, member := range v.Members() {
			write(out, separator, `"`, key, `": `)
			writeSpaced(out, member)
			separator = ", "
		}
		out.WriteByte('}')
	case rawjson.Array:
		out.WriteByte('[')
		for _, element := range v.Elements() {
			out.WriteString(separator)
			writeSpaced(out, element)
			separator = ", "
		}
		out.WriteByte(']')
	case rawjson.String:
		write(out, `"`, v.Str(), `"`) // Which characters an SDK escapes makes no difference.
	default:
		out.WriteString(v.Raw())
	}
}

func write(out *strings.Builder, texts ...string) {
	for _, text := range texts {
		out.WriteString(text)
	}
}

// RemoveTools takes out the tools whose names match.
func (f *Framing) RemoveTools(match func(name string) bool) {
	f.tools = slices.DeleteFunc(f.tools, func(t tool) bool { return match(t.name) })
}
