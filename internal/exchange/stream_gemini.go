package exchange

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/winnow/winnow/internal/provider/rawjson"
)

type geminiStream struct {
	*Stream
	text textFilter

	parts        []string
	run          strings.Builder // text that is not yet in parts
	finishReason string
	usage        string
}

func (g *geminiStream) translate(e event) {
	if e.data.Get("error").Present() {
		g.fail(e)
		return
	}
	if usage := e.data.Get("usageMetadata"); usage.Get("promptTokenCount").Present() {
		g.usage = usage.Raw()
	}
	candidate := e.data.Get("candidates").Index(0)
	switch {
	case !candidate.Present():
		g.pass(e)
	case candidate.Get("index").Int() != 0:
		g.answer(e)
	default:
		g.translateCandidate(e, candidate)
	}
}

func (g *geminiStream) translateCandidate(e event, candidate rawjson.Value) {
	reason := candidate.Get("finishReason").Str()
	g.finishReason = cmp.Or(reason, g.finishReason)
	parts := candidate.Get("content", "parts")
	count := parts.Len()
	if count == 0 && reason != "" {
		g.flush()
	}
	var patch rawjson.Patch
	var answers, thinks bool
	kept := count
	for i, part := range parts.Elements() {
		g.record(part)
		if !isAnswerText(part) {
			if part.Get("thought").Bool() || part.Len() == 1 && part.Get("thoughtSignature").Present() {
				thinks = true
				continue
			}
			if rest := g.text.flush(); rest != "" {
				patch.InsertBefore(part, geminiText(rest))
			}
			answers = true
			continue
		}
		chunk := part.Get("text").Str()
		shown := g.text.write(chunk)
		if reason != "" && i == count-1 {
			shown += g.text.flush()
		}
		answers = answers || shown != "" && g.text.visible
		// Gemini's own last chunk may hold one empty text, and SDKs discard
		// a turn whose last chunk holds no part at all.
		if shown == "" && chunk != "" && part.Len() == 1 && (reason == "" || kept > 1) {
			patch.Remove(part)
			kept--
			continue
		}
		setText(&patch, part.Get("text"), shown)
	}
	switch e = e.patched(&patch); {
	case reason != "":
		if answers {
			g.answered = true
			g.release() // some models give every chunk a finish reason
		}
		g.hold(e)
	case answers:
		g.answer(e)
	case kept == 0 && count > 0:
	case thinks || g.started:
		g.show(e)
	default:
		g.hold(e)
	}
}

func (g *geminiStream) record(part rawjson.Value) {
	if isAnswerText(part) {
		g.run.WriteString(part.Get("text").Str())
		return
	}
	g.endRun()
	g.parts = append(g.parts, part.Raw())
}

func (g *geminiStream) endRun() {
	if g.run.Len() > 0 {
		g.parts = append(g.parts, geminiText(g.run.String()))
		g.run.Reset()
	}
}

func (g *geminiStream) flush() {
	if rest := g.text.flush(); rest != "" {
		g.sendText(newEvent("", `{"candidates":[{"content":{"role":"model","parts":[`+geminiText(rest)+`]},"index":0}]}`), &g.text)
	}
}

func (g *geminiStream) whole() string {
	if g.finishReason == "" {
		return ""
	}
	g.endRun()
	return fmt.Sprintf(`{"candidates":[{"content":{"role":"model","parts":[%s]},"finishReason":%s}],"usageMetadata":%s}`,
		strings.Join(g.parts, ","), rawjson.Quote(g.finishReason), cmp.Or(g.usage, "null"))
}

func geminiText(text string) string { return `{"text":` + rawjson.Quote(text) + `}` }
