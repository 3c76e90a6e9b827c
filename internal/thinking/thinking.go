// Package thinking keeps Claude's signed thinking acceptable after an edit.
// Recent models bind each block to everything before it, and reject a request
// in which that has changed.
package thinking

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// Beta must be in the anthropic-beta header of a request from [DropMismatched].
const Beta = "thinking-binding-controls-2026-08-01"

// The minor version has at most two digits, which tells it from a date.
var modelName = regexp.MustCompile(`(fable|mythos|opus|sonnet|haiku)-(\d{1,2})(?:[-.](\d{1,2}))?(?:\D|$)`)

// Binds reports whether the model binds thinking to what precedes it. The name
// may carry a gateway's prefix, a date or a version suffix.
func Binds(model string) bool {
	found := modelName.FindStringSubmatch(strings.ToLower(model))
	if found == nil {
		return false
	}
	major, _ := strconv.Atoi(found[2])
	minor, _ := strconv.Atoi(found[3]) // Absent means 0.
	firstMinor := 5
	if found[1] == "fable" || found[1] == "mythos" {
		firstMinor = 1
	}
	return major > 5 || major == 5 && minor >= firstMinor
}

// Strip returns the messages without the reasoning of those whose ID is at most
// upTo, and without any that this leaves empty. It does not change msgs.
func Strip(msgs []contextmgr.Message, upTo contextmgr.ID) []contextmgr.Message {
	isReasoning := func(p contextmgr.Part) bool { return p.Kind == contextmgr.PartReasoning }
	kept := make([]contextmgr.Message, 0, len(msgs))
	for _, m := range msgs {
		if m.ID <= upTo && slices.ContainsFunc(m.Parts, isReasoning) {
			if m.Empty() {
				continue
			}
			m.Parts, m.Edited = slices.DeleteFunc(slices.Clone(m.Parts), isReasoning), true
		}
		kept = append(kept, m)
	}
	return kept
}

// DropMismatched returns a request body that asks the API to drop the blocks
// that an edit has invalidated. Other thinking settings are kept. It reports
// false, with the body unchanged, if that is not a JSON object or its thinking
// is of a type that does not take the setting.
func DropMismatched(body []byte) ([]byte, bool) {
	const behavior, drop = "prefix_mismatch_behavior", `"drop_block"`
	const binding = `{"` + behavior + `":` + drop + `}`
	root, err := rawjson.Parse(string(body))
	if err != nil || root.Kind() != rawjson.Object {
		return body, false
	}
	var patch rawjson.Patch
	switch settings := root.Get("thinking"); {
	case !settings.Present():
		patch.Set(root, "thinking", `{"type":"adaptive","block_binding":`+binding+`}`)
	case settings.Get("type").Str() != "adaptive" && settings.Get("type").Str() != "enabled":
		return body, false
	case settings.Get("block_binding").Kind() == rawjson.Object:
		patch.Set(settings.Get("block_binding"), behavior, drop)
	default:
		patch.Set(settings, "block_binding", binding)
	}
	return patch.AppendTo(make([]byte, 0, len(body)+128), root), true
}
