package gemini

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/internal/sse"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

type translator struct {
	*provider.Stream

	// written is this reply's text, markup and all. start counts the bytes of text that
	// the client has had of earlier replies, and sent those of all.
	written     strings.Builder
	start, sent int

	parts        []string
	run          strings.Builder // text that is not yet in parts
	pieced       *piecedCall     // nor is this
	finishReason string
	usage        string
}

func (API) NewTranslator(s *provider.Stream) provider.Translator {
	return &translator{Stream: s}
}

func (g *translator) Sequel() provider.Translator {
	return &translator{Stream: g.Stream, start: g.sent, sent: g.sent}
}

func (g *translator) Sending(e provider.Event) provider.Event {
	g.sent += len(answerText(firstCandidate(e.Data).Get("content", "parts")))
	return e
}

func (g *translator) Translate(e provider.Event) {
	if e.Data.Get("error").Present() {
		g.Fail(e)
		return
	}
	if usage := e.Data.Get("usageMetadata"); usage.Get("promptTokenCount").Present() {
		g.usage = usage.Raw()
	}
	if candidate := firstCandidate(e.Data); !g.SendAside(e, candidate, g.finishReason == "" && saysNothing(candidate)) {
		g.translateCandidate(e, candidate)
	}
}

func saysNothing(candidate rawjson.Value) bool {
	for _, part := range candidate.Get("content", "parts").Elements() {
		if part.Len() > 1 || part.Get("text").Raw() != `""` {
			return false
		}
	}
	return candidate.Get("finishReason").Str() == "" && !cites(candidate)
}

func (g *translator) translateCandidate(e provider.Event, candidate rawjson.Value) {
	reason := candidate.Get("finishReason").Str()
	g.finishReason = cmp.Or(reason, g.finishReason)
	parts := candidate.Get("content", "parts")
	count := parts.Len()
	if count == 0 && reason != "" {
		g.Flush()
	}
	var patch rawjson.Patch
	var answers, thinks bool
	kept := count
	for i, part := range parts.Elements() {
		if !isAnswerText(part) {
			if part.Get("thought").Bool() || part.Len() == 1 && part.Get("thoughtSignature").Present() {
				g.record(part)
				thinks = true
				continue
			}
			rest := g.Text.Flush()
			if rest != "" {
				patch.InsertBefore(part, textPart(rest))
			}
			if !g.takeCall(&patch, part) || rest != "" {
				answers = true
			} else if kept--; kept == 0 && reason != "" {
				patch.InsertBefore(part, textPart(""))
			}
			continue
		}
		g.record(part)
		chunk := part.Get("text").Str()
		shown := g.Text.Write(chunk)
		if reason != "" && i == count-1 {
			shown += g.Text.Flush()
		}
		answers = answers || shown != "" && g.Text.Visible
		// Gemini's own last chunk may hold one empty text, and SDKs discard
		// a turn whose last chunk holds no part at all.
		if shown == "" && chunk != "" && part.Len() == 1 && (reason == "" || kept > 1) {
			patch.Remove(part)
			kept--
			continue
		}
		provider.SetText(&patch, part.Get("text"), shown)
	}
	moveSpans(g.Cleaner, &patch, append(segments(candidate), citations(candidate)...), g.written.String(), g.start)
	if kept > 0 || count == 0 || answers || reason != "" || cites(candidate) {
		g.SendChunk(e.Patched(&patch), answers, thinks, reason != "")
	}
}

func (g *translator) record(part rawjson.Value) {
	if isAnswerText(part) {
		g.run.WriteString(part.Get("text").Str())
		g.written.WriteString(part.Get("text").Str())
		if part.Has("thoughtSignature") && g.run.Len() > 0 && g.Own.Tool != "" { // This form may be the one that goes back.
			g.parts = append(g.parts, rawjson.NewObject("text", rawjson.Quote(g.run.String()), "thoughtSignature", part.Get("thoughtSignature").Raw()))
			g.run.Reset()
		}
		return
	}
	g.endRun()
	g.parts = append(g.parts, part.Raw())
}

func (g *translator) endRun() {
	if g.pieced != nil {
		g.parts, g.pieced = append(g.parts, g.pieced.whole()), nil
	}
	if g.run.Len() > 0 {
		g.parts = append(g.parts, textPart(g.run.String()))
		g.run.Reset()
	}
}

func (g *translator) Flush() {
	if rest := g.Text.Flush(); rest != "" {
		g.SendText(sse.New("", `{"candidates":[{"content":{"role":"model","parts":[`+textPart(rest)+`]},"index":0}]}`))
	}
}

func (g *translator) Whole() string {
	if g.finishReason == "" {
		return ""
	}
	g.endRun()
	return fmt.Sprintf(`{"candidates":[{"content":{"role":"model","parts":[%s]},"finishReason":%s}],"usageMetadata":%s}`,
		strings.Join(g.parts, ","), rawjson.Quote(g.finishReason), cmp.Or(g.usage, "null"))
}

func textPart(text string) string { return `{"text":` + rawjson.Quote(text) + `}` }

// Unfinish keeps the parts and sources that came in one chunk with the finish reason.
func (*translator) Unfinish(e provider.Event) (provider.Event, bool) {
	var patch rawjson.Patch
	candidate := firstCandidate(e.Data)
	patch.Delete(candidate, "finishReason")
	patch.Delete(candidate, "finishMessage")
	e = e.Patched(&patch)
	return e, !saysNothing(firstCandidate(e.Data))
}
