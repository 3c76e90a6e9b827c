package provider

import (
	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// Offer is a tool of ours in the terms of one request. Its zero value is none.
type Offer struct {
	Name       string
	Deferred   Deferred // the client's tools that go
	list       rawjson.Value
	definition string
}

// Offer returns the tool under a name that the client does not use, if r has tools
// of its own for it to stand beside.
func (r *Request) Offer(tool contextmgr.Tool) Offer {
	for namesTool(r.Field("tools"), tool.Name) {
		tool.Name = "winnow_" + tool.Name
	}
	list, definition := r.Provider.Declare(r, tool)
	if list.Kind() != rawjson.Array || list.Len() == 0 {
		return Offer{}
	}
	return Offer{Name: tool.Name, list: list, definition: definition}
}

func namesTool(v rawjson.Value, name string) bool {
	for _, element := range v.Elements() {
		if namesTool(element, name) {
			return true
		}
	}
	if v.Kind() != rawjson.Object {
		return false
	}
	return v.Get("name").Str() == name || namesTool(v.First("function", "custom", "toolSpec", "functionDeclarations", "function_declarations", "tools"), name)
}

// Tokens returns what the definition adds to r, whose text tok counts. It prices
// a second copy beside a first, so that the client's tools are not counted again.
func (o Offer) Tokens(r *Request, tok contextmgr.Tokenizer) int {
	f := r.Provider.TokenFraming(&Request{Provider: r.Provider, Model: r.Model})
	f.AddTools(rawjson.Of(o.definition))
	one := f.Prices(tok).ToolTokens
	f.AddTools(rawjson.Of(o.definition))
	return max(1, f.Prices(tok).ToolTokens-one)
}

// Definition writes a tool's name and description, its schema under schemaKey, and
// more pairs of a key and its raw value.
func Definition(tool contextmgr.Tool, schemaKey string, more ...string) string {
	return rawjson.NewObject(append(more, "name", rawjson.Quote(tool.Name), "description", rawjson.Quote(tool.Description), schemaKey, string(tool.Parameters))...)
}
