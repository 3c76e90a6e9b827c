package provider

import (
	"cmp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/winnow/winnow/internal/provider/rawjson"
)

// CallHider tells the calls of our tool from the client's, in one reply.
type CallHider struct {
	Tool          string
	deferred      Deferred
	Hidden, Shown int    // the calls so far
	signature     string // of the first hidden call that had one
}

func (c Cleaner) hider() CallHider { return CallHider{Tool: c.OwnTool, deferred: c.Deferred} }

// Owns reports whether Winnow answers calls of the named tool.
func (h *CallHider) Owns(name string) bool {
	return h.Tool != "" && (name == h.Tool || h.deferred.Has(name))
}

// Hides counts a call of the named tool, and reports whether that is ours.
func (h *CallHider) Hides(name string) bool {
	if h.Owns(name) {
		h.Hidden++
		return true
	}
	h.Shown++
	return false
}

// Remove is Hides, and takes such a call out. Gemini wants a signature on a reply's
// first call, so the first that stays inherits one, under key.
func (h *CallHider) Remove(patch *rawjson.Patch, call rawjson.Value, name, key string, signature rawjson.Value) bool {
	hides := h.Hides(name)
	if hides {
		patch.Remove(call)
		h.signature = cmp.Or(h.signature, signature.Raw())
	} else if h.Shown == 1 && h.signature != "" && !signature.Present() {
		patch.Set(call, key, h.signature)
	}
	return hides
}

// EndTurn keeps a client from waiting for calls that it was not given. calls is the
// API's reason for stopping at them, and ended the one for an ordinary end.
func (h *CallHider) EndTurn(patch *rawjson.Patch, reason rawjson.Value, calls, ended string) {
	if h.Hidden > 0 && h.Shown == 0 && reason.Str() == calls {
		SetText(patch, reason, ended)
	}
}

// WithoutOwnCalls returns a whole reply with no trace of c.OwnTool.
func (c Cleaner) WithoutOwnCalls(body string) string {
	if c.OwnTool == "" {
		return body
	}
	return patched(body, func(patch *rawjson.Patch, root rawjson.Value) {
		c.Request.Provider.HideCalls(new(c.hider()), patch, root)
	})
}

// Join makes one reply of two that are whole and clean. All but the content is the
// later one's, so its usage is that of the context as it now stands.
func Join(p Provider, earlier, later string) string {
	if earlier == "" {
		return later
	}
	return patched(later, func(patch *rawjson.Patch, root rawjson.Value) {
		p.Prepend(patch, root, rawjson.Of(earlier))
	})
}

// Seam keeps two replies' texts, which must share a string, from running together.
func Seam(before, after string) string {
	if before == "" || after == "" || strings.TrimRightFunc(before, unicode.IsSpace) != before || strings.TrimLeftFunc(after, unicode.IsSpace) != after {
		return ""
	}
	return ParagraphBreak
}

// Joiner puts a [Seam] between the texts of the replies in one stream.
type Joiner struct {
	// before is the end of an earlier reply's text, until this one has some, and
	// latest that of any reply's.
	before, latest string

	// Start counts the code points that the client has ahead of this reply's text,
	// sent all that it has, and blank those that wait for some text to follow.
	Start, sent, blank int
}

func (j Joiner) next() Joiner { return Joiner{j.latest, j.latest, j.sent, j.sent, 0} }

// Continue returns a chunk of text as it should follow what the client has had. If the text ends there, nothing is kept back.
func (s *Stream) Continue(chunk string, ends bool) string {
	j, piece := &s.Joiner, s.Text.Write(chunk)
	if ends {
		piece += s.Text.Flush()
	}
	if piece != "" {
		seam := Seam(j.before, piece)
		piece, j.before, j.Start = seam+piece, "", j.Start+len(seam)
		if j.blank += utf8.RuneCountInString(piece); s.Text.Visible {
			j.latest, j.sent, j.blank = piece, j.sent+j.blank, 0
		}
	}
	return piece
}

// PrependElements puts the elements of earlier, if it has any, in front of those of an
// object's array. Those of the latter that onlyFirst matches then go. It may be nil.
func PrependElements(patch *rawjson.Patch, object rawjson.Value, key string, earlier rawjson.Value, onlyFirst func(rawjson.Value) bool) {
	if earlier.Len() == 0 {
		return
	}
	all := earlier.Raws()
	for _, element := range object.Get(key).Elements() {
		if onlyFirst == nil || !onlyFirst(element) {
			all = append(all, element.Raw())
		}
	}
	patch.Set(object, key, rawjson.NewArray(all))
}
