package provider

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// Function is a tool of the client's that a request can do without.
type Function struct {
	Name, Description string
	Schema            rawjson.Value

	// Element is its place in a list. Group holds that list, if it is not the request's own.
	Element, Group rawjson.Value
}

// Functions returns the client's plain functions. It leaves out built-in tools, those that
// the provider defers or lets code call, and those that end a cached prefix.
func (r *Request) Functions() []Function {
	return appendFunctions(nil, r.Field("tools"), rawjson.Value{})
}

func declarations(group rawjson.Value) rawjson.Value {
	return group.First("functionDeclarations", "function_declarations")
}

func appendFunctions(found []Function, list, group rawjson.Value) []Function {
	elements := slices.Collect(rawjson.OneOrMany(list))
	for i, element := range elements {
		if inner := declarations(element); inner.Kind() == rawjson.Array && element.Len() == 1 {
			found = appendFunctions(found, inner, element)
			continue
		}
		v := cmp.Or(element.First("function", "toolSpec"), element)
		kind, name := element.Get("type").Str(), v.Get("name").Str()
		plain := kind == "" || kind == "function" || kind == "custom" && v.Has("input_schema")
		bound := v.Get("defer_loading").Bool() || element.Get("defer_loading").Bool() || v.Has("allowed_callers")
		marked := firstMarker(element, v).key != "" || i+1 < len(elements) && elements[i+1].Has(CachePoint)
		if plain && !bound && !marked && name != "" && !strings.ContainsFunc(name, unicode.IsSpace) {
			schema := cmp.Or(v.Get("inputSchema", "json"), v.First("parameters", "input_schema", "parametersJsonSchema", "parameters_json_schema"))
			found = append(found, Function{name, v.Get("description").Str(), schema, element, group})
		}
	}
	return found
}

// ChosenTools returns the tools that the request forces, or limits the model to.
func (r *Request) ChosenTools() []string { return appendNames(nil, r.toolChoice()) }

func (r *Request) toolChoice() rawjson.Value {
	config := r.Field("toolConfig")
	return cmp.Or(r.Field("tool_choice"), config.Get("toolChoice"), r.Provider.Field(config, "functionCallingConfig"))
}

// Bars reports whether the request's tool choice rules out a call of the named tool.
func (r *Request) Bars(tool string) bool {
	choice, chosen := r.toolChoice(), r.ChosenTools()
	kind := cmp.Or(choice.Str(), choice.First("type", "mode").Str())
	return strings.EqualFold(kind, "none") || (kind == "allowed_tools" || len(chosen) > 0) && !slices.Contains(chosen, tool)
}

func appendNames(names []string, v rawjson.Value) []string {
	for key, member := range v.Members() {
		if names = appendNames(names, member); key == "name" {
			names = append(names, member.Str())
		}
	}
	for _, element := range v.Elements() {
		if names = appendNames(names, element); element.Kind() == rawjson.String {
			names = append(names, element.Str())
		}
	}
	return names
}

// Deferred holds, by name, the functions that a request is sent without.
type Deferred map[string]Function

// Has reports whether the named tool is deferred.
func (d Deferred) Has(name string) bool { return d[name].Name != "" }

// remove takes the functions out of r, and any group that they leave empty.
func (d Deferred) remove(patch *rawjson.Patch, r *Request, own Offer) {
	if len(d) == 0 {
		return
	}
	functions, removed := r.Functions(), map[rawjson.Value]int{}
	spared := ""
	if own.Name == "" && len(d) == len(functions) { // An empty list is refused.
		spared = slices.MinFunc(functions, func(f, g Function) int { return len(f.Element.Raw()) - len(g.Element.Raw()) }).Name
	}
	for _, f := range functions {
		if d.Has(f.Name) && f.Name != spared {
			patch.Remove(f.Element)
			removed[f.Group]++
		}
	}
	for group, count := range removed {
		if list := declarations(group); list.Len() == count && list != own.list {
			patch.Remove(group)
		}
	}
}

// ToolTokensWith returns what lies outside the messages once the offer is made, its own tool included.
func (r *Request) ToolTokensWith(o Offer, tok contextmgr.Tokenizer) int {
	f := r.Provider.TokenFraming(r)
	f.RemoveTools(o.Deferred.Has)
	f.AddTools(rawjson.Of(o.definition))
	return f.Prices(tok).ToolTokens
}
