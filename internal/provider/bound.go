package provider

import (
	"cmp"
	"slices"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// A field that we do not know may tie a call or a result to something that we
// cannot see. Such a part is sealed, and so are the results of such a call: they
// are sent whole with their step, or go with it.

// binding is what ties a call and its results to something else.
type binding struct {
	sealed bool

	// program is the ID of the provider's own call that made this one. Its running
	// code reads the result, and the model does not.
	program string
}

// HasUnknown reports whether a block says something in a field other than those named.
// Metadata, by its name, ties it to nothing.
func HasUnknown(block rawjson.Value, known ...string) bool {
	for key, value := range block.Members() {
		if slices.Contains(known, key) || key == CacheControl || key == cacheBreakpoint || strings.Contains(key, "metadata") {
			continue
		}
		if raw := value.Raw(); value.Present() && raw != `""` && raw != "false" && raw != "{}" && raw != "[]" {
			return true
		}
	}
	return false
}

// Bind seals the call or result that was read from block into the parts from first
// on, if it is unfamiliar or has a caller other than the model. Their slots stay
// writable, for the edits that a stored conversation has already.
func (rd *Reader) Bind(first int, block rawjson.Value, unfamiliar bool) {
	p, caller := &rd.Parts[first], block.Get("caller")
	b := binding{
		sealed:  unfamiliar || cmp.Or(caller.Get("type").Str(), "direct") != "direct",
		program: caller.First("tool_id", "caller_id").Str(),
	}
	if p.Kind == contextmgr.PartToolResult {
		call := rd.bound[p.CallID]
		b = binding{b.sealed || call.sealed, cmp.Or(b.program, call.program)}
		if b.program != "" {
			p.Text, rd.programs = "", append(rd.programs, b.program)
		}
	} else if delete(rd.bound, p.CallID); b.sealed {
		rd.bound[p.CallID] = b
	}
	for i := first; i < len(rd.Parts) && b.sealed; i++ {
		rd.Parts[i].Sealed = true
	}
}

// joinPrograms makes the message in hand part of the step of each program that it
// answers, by an empty result that has no slot.
func (rd *Reader) joinPrograms() {
	for _, id := range slices.Compact(rd.programs) {
		rd.Parts = append(rd.Parts, contextmgr.Part{Kind: contextmgr.PartToolResult, CallID: id, Sealed: true})
	}
	rd.programs = nil
}

// unseen reports whether a part stands for a result that the model does not read.
func unseen(p *contextmgr.Part) bool {
	return p.Kind == contextmgr.PartToolResult && p.Sealed && p.Text == ""
}
