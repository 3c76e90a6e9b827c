// Package claude holds the rules of Claude's that apply through more than one API.
package claude

import (
	"slices"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// Dropping returns thinking settings that also have stale thinking dropped. Not
// every type of them allows it.
func Dropping(settings rawjson.Value) (string, bool) {
	const behavior, drop = "prefix_mismatch_behavior", `"drop_block"`
	const binding = `{"` + behavior + `":` + drop + `}`
	var patch rawjson.Patch
	switch kind := settings.Get("type").Str(); {
	case !settings.Present():
		return `{"type":"adaptive","block_binding":` + binding + `}`, true
	case kind != "adaptive" && kind != "enabled":
		return "", false
	case settings.Get("block_binding").Kind() == rawjson.Object:
		patch.Set(settings.Get("block_binding"), behavior, drop)
	default:
		patch.Set(settings, "block_binding", binding)
	}
	return patch.Apply(settings), true
}

// DropStaleCitations calls drop for each block that comes after the first document or
// search result that is gone. Citations name their source by its number in the
// request, so they would now name another, or none. count counts an item's sources.
// A reply that the client lacks, as in a recall round, numbered those of some earlier view.
func DropStaleCitations(e *provider.Encoder, count func(item rawjson.Value) int, drop func(patch *rawjson.Patch, block rawjson.Value)) {
	ofAView := func(t provider.Item) bool {
		return t.Origin == provider.Nowhere && t.Role() == contextmgr.RoleAssistant && strings.Contains(t.Message.Native, `"citations"`)
	}
	if !e.Cited && !slices.ContainsFunc(e.Items, ofAView) {
		return
	}
	sources, counted, missing := e.Sources, 0, 0
	for i := range e.Items {
		t := &e.Items[i]
		for ; counted <= t.Origin; counted++ {
			missing += count(sources[counted].Items[0])
		}
		message := t.Parse()
		if missing -= count(message); missing <= 0 && (!e.Cited || !ofAView(*t)) {
			continue
		}
		var patch rawjson.Patch
		for _, block := range message.Get("content").Elements() {
			drop(&patch, block)
		}
		t.Draft = provider.Draft{Value: message, Patch: patch}
	}
}

// AsHistory returns a history that holds just a reply's message, or "" if that has no content.
func AsHistory(message rawjson.Value) string {
	if content := message.Get("content"); content.Kind() == rawjson.Array {
		return `[{"role":"assistant","content":` + content.Raw() + `}]`
	}
	return ""
}
