package render

import (
	"strings"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/content"
	"github.com/winnow/winnow/internal/history"
	"github.com/winnow/winnow/internal/record"
	"github.com/winnow/winnow/internal/view/markup"
)

// ShownText returns all that a layout shows, untagged.
func (p *Renderer) ShownText(y *history.Layout) string {
	var shown strings.Builder
	for _, m := range p.Render(y, false).items {
		for _, part := range m.Parts {
			shown.WriteString(part.Text)
			shown.WriteByte('\n')
		}
	}
	return shown.String()
}

func QuoteLine(e *history.Entry, words string) string {
	return markup.QuoteMessage(int(e.Msg.ID), QuotedSpeaker(e), words)
}

func QuotedSpeaker(e *history.Entry) string {
	m := e.Message()
	if content.AnswersCall(m) {
		m.Role = message.RoleTool // with the user's text beside it too, which is the safer mistake
	}
	return content.SpeakerOf(m)
}

func (p *Renderer) Facts() *record.Index { return p.FactIndex(p.RecordOptions()) }

func (p *Renderer) RecordOptions() record.Options {
	return record.Options{
		// That is more than the view and the record can hold together.
		Capacity: min(max(p.Budget.Stated/16, 400), 10_000),
		Writes:   p.Cfg.ToolRoles.Writes, Plans: p.Cfg.ToolRoles.Plans, Redact: p.Cfg.Redact,
	}
}

// Withhold takes the secrets out of text that is about to be copied into the view.
func (p *Renderer) Withhold(text string) string {
	if p.Cfg.NoRecord {
		return record.NewIndex(record.Options{Redact: p.Cfg.Redact}).Withhold(text)
	}
	return p.Facts().Withhold(text)
}
