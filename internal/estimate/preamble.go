package estimate

import (
	"cmp"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/wire"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// preamble is what a request holds outside its messages, whatever the API.
type preamble struct {
	tools []tool

	// deferred tools cost nothing until a search finds them.
	deferred []tool

	choice toolChoice

	// schema is what the reply must conform to.
	schema rawjson.Value

	hasSystem bool
	serial    bool // parallel calls are turned off
	thinking  bool // with a budget, which Claude is told in a prompt
}

type toolChoice int

const (
	mayCall toolChoice = iota
	mustCall
	mustCallOne
	mustNotCall
)

type tool struct {
	raw               rawjson.Value
	name, description string
	parameters        rawjson.Value
	strict            bool

	// builtIn is the type of a tool that the provider defines.
	builtIn string
}

func readPreamble(req *wire.Request) preamble {
	field := func(name string) rawjson.Value { return parse(string(req.Field(name))) }
	var p preamble
	p.addTools(field("tools"))
	if len(req.Messages) > 0 {
		p.hasSystem = req.Messages[0].Role == contextmgr.RoleSystem || req.Messages[0].Role == contextmgr.RoleDeveloper
	}
	choice := field("tool_choice")
	p.serial = field("parallel_tool_calls").Raw() == "false" || choice.Get("disable_parallel_tool_use").Bool()
	switch req.API {
	case wire.OpenAIChat:
		p.addTools(field("functions"))
		p.schema = field("response_format").Get("json_schema", "schema")
	case wire.OpenAIResponses:
		p.schema = field("text").Get("format", "schema")
	case wire.Anthropic:
		p.schema = cmp.Or(field("output_config").Get("format", "schema"), field("output_format").Get("schema"))
		p.thinking = field("thinking").Get("type").Str() == "enabled"
	case wire.Gemini:
		p.schema = first(field("generationConfig"), "responseSchema", "response_schema", "responseJsonSchema", "response_json_schema")
	}
	switch cmp.Or(choice.Str(), choice.Get("type").Str()) {
	case "required", "any":
		p.choice = mustCall
	case "function", "tool":
		p.choice = mustCallOne
	case "none":
		p.choice = mustNotCall
	}
	return p
}

// addTools reads a list of tools, or a lone one, in any API's form.
func (p *preamble) addTools(v rawjson.Value) {
	for _, element := range v.Elements() {
		p.addTools(element)
	}
	if v.Kind() != rawjson.Object {
		return
	}
	deferred := v.Get("defer_loading").Bool()
	if inner := first(v, "function", "custom", "functionDeclarations", "function_declarations", "tools"); inner.Present() && !deferred {
		p.addTools(inner)
		return
	}
	t := tool{
		raw: v, name: v.Get("name").Str(), description: v.Get("description").Str(), strict: v.Get("strict").Bool(),
		parameters: first(v, "parameters", "input_schema", "parametersJsonSchema", "parameters_json_schema", "format"),
	}
	if kind := v.Get("type").Str(); kind != "function" && kind != "custom" {
		t.builtIn = kind
	}
	if deferred {
		p.deferred = append(p.deferred, t)
	} else {
		p.tools = append(p.tools, t)
	}
}

// first returns the first of the object's members that is present.
func first(object rawjson.Value, keys ...string) rawjson.Value {
	for _, key := range keys {
		if v := object.Get(key); v.Present() {
			return v
		}
	}
	return rawjson.Value{}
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
