package anthropic

import (
	"bytes"
	"net/http"
	"slices"
	"strings"

	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/modelname"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

const betaHeader, beta = "Anthropic-Beta", "thinking-binding-controls-2026-08-01"

func (API) BindsReasoning(n modelname.Name) bool {
	return max(n.VersionOf("fable"), n.VersionOf("mythos")) >= 501 || max(n.VersionOf("opus"), n.VersionOf("sonnet"), n.VersionOf("haiku")) >= 505
}

func (API) BlamesReasoning(failure string, askedToDrop bool) bool {
	says := func(words string) bool { return strings.Contains(failure, words) }
	return says("bound to a different conversation") || askedToDrop && (says("block_binding") || says(beta) || says("invalid beta flag"))
}

// AskToDrop keeps the other thinking settings. Not every type of them allows it.
func (API) AskToDrop(r *provider.Request, body []byte, header http.Header) ([]byte, bool) {
	const behavior, drop = "prefix_mismatch_behavior", `"drop_block"`
	const binding = `{"` + behavior + `":` + drop + `}`
	const adaptive = `{"type":"adaptive","block_binding":` + binding + `}`
	var patch rawjson.Patch
	settings := r.Field("thinking")
	switch kind := settings.Get("type").Str(); {
	case !settings.Present():
		patch.Replace(settings, adaptive)
	case kind != "adaptive" && kind != "enabled":
		return nil, false
	case settings.Get("block_binding").Kind() == rawjson.Object:
		patch.Set(settings.Get("block_binding"), behavior, drop)
	default:
		patch.Set(settings, "block_binding", binding)
	}
	if betas := header.Values(betaHeader); !strings.Contains(strings.Join(betas, ","), beta) {
		header.Set(betaHeader, strings.Join(append(slices.Clone(betas), beta), ","))
	}
	// A large body is parsed again only if the settings cannot be told by their bytes.
	old, changed := []byte(settings.Raw()), patch.Apply(settings)
	if len(old) == 0 {
		return append(body[:bytes.LastIndexByte(body, '}')], `,"thinking":`+adaptive+`}`...), true
	} else if before, after, found := bytes.Cut(body, old); found && !bytes.Contains(after, old) {
		return slices.Replace(body, len(before), len(before)+len(old), []byte(changed)...), true
	}
	root := rawjson.Of(string(body))
	patch = rawjson.Patch{}
	patch.Set(root, "thinking", changed)
	return patch.AppendTo(body[:0], root), true
}
