package inspect

import (
	"fmt"
	"math"
	"regexp"
	"strings"
	"time"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/view/clip"
	"github.com/winnow/winnow/internal/view/markup"
)

// message leaves out Native, which may hold megabytes of media.
type message struct {
	ID      contextmgr.ID `json:"id"`
	Role    string        `json:"role"`
	Speaker string        `json:"speaker,omitempty"`
	Time    time.Time     `json:"time,omitzero"`
	Pinned  bool          `json:"pinned"`
	Parts   []part        `json:"parts"`
}

type part struct {
	Kind string `json:"kind"`
	shortText
	Name   string `json:"name,omitempty"`
	CallID string `json:"call_id,omitempty"`
}

type shortText struct {
	Text    string `json:"text"`
	Omitted int    `json:"omitted,omitempty"`
}

func (r request) shorten(text string) shortText {
	head := clip.Head(text, r.maxText)
	return shortText{head, len(text) - len(head)}
}

func (r request) message(m contextmgr.Message) message {
	parts := make([]part, len(m.Parts))
	for i, p := range m.Parts {
		if p.Media != nil && p.Text == "" {
			p.Text = describeMedia(*p.Media)
		}
		if m.ID == 0 {
			p.Text = withoutFiller(p.Text)
		}
		parts[i] = part{Kind: string(p.Kind), shortText: r.shorten(p.Text), Name: p.Name, CallID: p.CallID}
	}
	at := m.Time.UTC()
	if year := at.Year(); year < 0 || year > 9999 {
		at = time.Time{} // JSON cannot hold it
	}
	return message{ID: m.ID, Role: string(m.Role), Speaker: m.Speaker, Time: at, Pinned: m.Pinned, Parts: parts}
}

var filler = regexp.MustCompile(`(?:` + regexp.QuoteMeta(markup.StandIn) + `\s?)+`)

// withoutFiller says once what an observing transport repeats to fill a summary's place.
func withoutFiller(text string) string {
	return filler.ReplaceAllLiteralString(text, markup.StandIn+"\n")
}

func describeMedia(m contextmgr.Media) string {
	var facts []string
	if m.Type != "" {
		facts = append(facts, m.Type)
	}
	if m.Width > 0 && m.Height > 0 {
		facts = append(facts, fmt.Sprintf("%d×%d", m.Width, m.Height))
	}
	if m.Pages > 0 {
		facts = append(facts, fmt.Sprintf("%d pp.", m.Pages))
	}
	if m.Duration > 0 {
		facts = append(facts, m.Duration.String())
	}
	return strings.Join(facts, ", ")
}

// finite keeps a figure from another party's Pruner, or from odd prices, from
// making a whole answer impossible to encode.
func finite(x float64) float64 {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return 0
	}
	return x
}

func isInstructions(m contextmgr.Message) bool {
	return m.Role == contextmgr.RoleSystem || m.Role == contextmgr.RoleDeveloper
}
