package gemini

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/winnow/winnow/internal/provider/rawjson"
)

// piecedCall is a call whose arguments are streamed. Only its first piece is named.
type piecedCall struct {
	first     rawjson.Value
	signature string
	args      argument
	hidden    bool
}

// add takes in a piece, and reports whether more will follow.
func (c *piecedCall) add(part rawjson.Value) (continues bool) {
	const deepest = 100
	c.signature = cmp.Or(c.signature, field(part, "thoughtSignature").Raw())
	for _, piece := range field(part, "functionCall", "partialArgs").Elements() {
		at := &c.args
		for _, step := range pathStep.FindAllStringSubmatch(field(piece, "jsonPath").Str(), deepest) {
			at = at.child(step[1]+step[2]+step[3]+step[4], step[2] != "")
		}
		if text := field(piece, "stringValue"); text.Present() {
			at.text = append(at.text, text.Str()...)
		} else if value := cmp.Or(field(piece, "numberValue"), field(piece, "boolValue"), field(piece, "nullValue")); value.Kind() == rawjson.String {
			at.raw = "null" // Its value is the name of a constant.
		} else {
			at.raw = cmp.Or(value.Raw(), at.raw)
		}
	}
	return field(part, "functionCall", "willContinue").Bool()
}

// whole returns the part as a reply in one piece has it.
func (c *piecedCall) whole() string {
	call := field(c.first, "functionCall")
	args := cmp.Or(call.Get("args").Raw(), "{}")
	if len(c.args.keys) > 0 {
		args = c.args.String()
	}
	return rawjson.NewObject("functionCall", rawjson.NewObject("id", call.Get("id").Raw(), "name", call.Get("name").Raw(), "args", args), "thoughtSignature", c.signature)
}

// pathStep matches one step of a JSON path: .name, [0], ['name'] or ["name"].
var pathStep = regexp.MustCompile(`\.([^.\[]+)|\[(?:(\d+)|'([^']*)'|"([^"]*)")\]`)

// argument is a JSON value that is being put together. An array's elements come in order.
type argument struct {
	raw  string
	text []byte

	keys     []string
	children map[string]*argument
	isArray  bool
}

func (a *argument) child(key string, isIndex bool) *argument {
	if a.children == nil {
		a.children, a.isArray = map[string]*argument{}, isIndex
	}
	if a.children[key] == nil {
		a.keys, a.children[key] = append(a.keys, key), &argument{}
	}
	return a.children[key]
}

func (a *argument) String() string {
	if len(a.keys) == 0 {
		return cmp.Or(a.raw, rawjson.Quote(string(a.text)))
	}
	members := slices.Clone(a.keys)
	for i, key := range a.keys {
		if members[i] = a.children[key].String(); !a.isArray {
			members[i] = rawjson.Quote(key) + ":" + members[i]
		}
	}
	if a.isArray {
		return rawjson.NewArray(members)
	}
	return "{" + strings.Join(members, ",") + "}"
}

// takeCall records a part that is neither text nor thought, and takes it out of the
// chunk if it is our tool's call, or a piece of that.
func (g *translator) takeCall(patch *rawjson.Patch, part rawjson.Value) (hidden bool) {
	call := field(part, "functionCall")
	switch {
	case g.pieced != nil && call.Present() && call.Get("name").Str() == "":
		if g.pieced.hidden {
			patch.Remove(part)
		}
	case field(call, "willContinue").Bool() || field(call, "partialArgs").Present():
		g.endRun()
		g.pieced = &piecedCall{first: part, hidden: hide(&g.Own, patch, part)}
	default:
		g.record(part)
		return hide(&g.Own, patch, part)
	}
	if hidden = g.pieced.hidden; !g.pieced.add(part) {
		g.endRun()
	}
	return hidden
}
