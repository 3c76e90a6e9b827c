package main

import (
	"fmt"
	"log"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/transport"
)

// logEvent always logs what went wrong, or was not managed.
func (o options) logEvent(logger *log.Logger, e contextmgr.Event) {
	switch e.Kind {
	case contextmgr.EventMessageAdded, contextmgr.EventToolCall:
		return
	case contextmgr.EventSummaryFailed, contextmgr.EventFIFOFallback, transport.EventPassedThrough, transport.EventOverflow, transport.EventRefused,
		transport.EventRetried, transport.EventFellBack, transport.EventSetAside, transport.EventFailedOpen:
	default:
		if !o.verbose {
			return
		}
	}
	line := string(e.Kind)
	if e.Channel != "" {
		line += fmt.Sprintf(" conversation=%q", e.Channel)
	}
	if len(e.Messages) > 0 {
		line += fmt.Sprintf(" messages=%d", len(e.Messages))
	}
	if e.Tokens != 0 {
		line += fmt.Sprintf(" tokens=%d", e.Tokens)
	}
	if e.Detail != "" {
		line += fmt.Sprintf(" detail=%q", e.Detail)
	}
	if e.Err != nil {
		line += fmt.Sprintf(" error=%q", e.Err)
	}
	logger.Print(line)
}

// logReport logs each request when observing. Only -v shows what a miss said.
func (o options) logReport(logger *log.Logger, r transport.Report) {
	if !o.observe && !o.verbose {
		return
	}
	kind, sent := "REQUEST", r.After
	if r.Observed {
		kind, sent = "OBSERVED", r.Before
	}
	logger.Printf("%s conversation=%q api=%s model=%.200q status=%d before=%d(%s) after=%d(%s) extra=%d(%s) cached=%d edits=%d saved_tokens=%d saved_money=%.6f%s added=%v",
		kind, r.Channel, r.API, r.Model, r.Status, r.Before.Input, source(r.Before), r.After.Input, source(r.After),
		r.Extra.Input+r.Extra.Output, source(r.Extra), sent.CacheRead, len(r.Edits), r.TokensSaved, r.MoneySaved, r.Currency, r.Overhead)
	for _, miss := range r.Misses {
		line := fmt.Sprintf("WOULD_HAVE_HIDDEN conversation=%q kind=%s message=%v tool=%q", r.Channel, missKind(miss), miss.Message, miss.Tool)
		if o.verbose {
			line += fmt.Sprintf(" text=%.200q", miss.Text)
		}
		logger.Print(line)
	}
}

func logUncached(logger *log.Logger, r transport.Report) {
	logger.Printf("UNCACHED conversation=%q model=%.200q detail=%q", r.Channel, r.Model,
		"a long conversation is not being cached; set cache markers in the client, or use -cache")
}

func source(b transport.Bill) string {
	if b.Measured {
		return "measured"
	}
	return "estimated"
}

func missKind(miss transport.Miss) string {
	if miss.Passage {
		return "passage"
	}
	return "value"
}
