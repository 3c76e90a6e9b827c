package transport

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/engine"
	"github.com/winnow/winnow/internal/provider"
)

// When the provider refuses a request that Winnow changed, it is sent again with
// less of Winnow in it. Only a success shows that the fault was ours, so only a
// success changes how later requests start.

// reserve is how much Winnow holds back. Its numbers are part of the stored format.
type reserve int

const (
	holdNothing reserve = iota

	// holdMarkup leaves out the instructions, the tags, recalled text, and the recall tool
	// with its calls and results.
	holdMarkup

	// holdAll sends the client's own bytes, or if they do not fit, leaves out the notes.
	holdAll
)

// errNothingElse says that no request is left to try, so the last answer stands.
var errNothingElse = errors.New("transport: nothing else to try")

// fallback is one call's way down.
type fallback struct {
	reserve reserve
	refused []byte // the latest body that was refused
	fault   string // the first refusal, as a key of Transport.clientFaults
	skipped bool   // holdMarkup was not tried
}

// markupRefusals counts the conversations in a row for which a model refused markup.
type markupRefusals struct {
	count  int
	latest time.Time
}

// general reports whether new conversations should not even try. One refusal may
// be chance, and a server may be mended.
func (m markupRefusals) general(now time.Time) bool {
	return m.count >= 2 && now.Sub(m.latest) < time.Hour
}

// fallBack reports whether to try again after the provider found the request invalid.
func (c *call) fallBack(status int, failure string) bool {
	f, faults := &c.fallback, &c.transport.clientFaults
	if !c.sent.managed {
		return false
	}
	message := redact(provider.ErrorMessage(failure), c.original)
	first := f.fault == ""
	if first {
		// The numbers in it, such as a message's place, change from turn to turn.
		f.fault = fmt.Sprintf("%s/%x", c.limitKey(), sha256.Sum256([]byte(strings.Join(strings.FieldsFunc(message, unicode.IsDigit), ""))))
	}
	if c.sent.reserve == holdAll || string(c.sent.body) == c.request.Body {
		c.blameClient()
		return false
	}
	f.reserve, f.refused = c.sent.reserve+1, c.sent.body
	if request, known := faults.get(f.fault); known && first && request != [sha256.Size]byte{} {
		if request == sha256.Sum256([]byte(c.request.Body)) {
			return false
		}
		// It was the client's fault last time, and one try will tell if it is again.
		f.reserve, f.skipped = holdAll, true
	}
	return c.retry("the provider refused the request as Winnow changed it: " + redact(provider.ErrorKind(status, failure), c.original))
}

// blameClient notes that holding back did not cure the first refusal.
func (c *call) blameClient() {
	c.transport.clientFaults.set(c.fallback.fault, sha256.Sum256([]byte(c.request.Body)))
}

// repeatsRefused reports whether holding back has changed nothing.
func (c *call) repeatsRefused() bool {
	return c.fallback.refused != nil && bytes.Equal(c.sent.body, c.fallback.refused)
}

// undercountLabel holds how much more than we the provider last counted in the
// client's own bytes. They are no view, so they cannot calibrate the conversation.
const undercountLabel = "transport/undercount"

func (c *call) reserveLabel() string { return "transport/reserve/" + c.request.Model }

// fitReserved fits with as much held back as is known to be needed.
func (c *call) fitReserved(conv *engine.Conversation, history engine.History) (sending, error) {
	var saved reserve
	var savedAtEdit contextmgr.ID
	if label := conv.Label(c.reserveLabel()); label != "" {
		_, _ = fmt.Sscan(label, &saved, &savedAtEdit) // If it is unreadable, it is learnt again.
	} else if refusals, _ := c.transport.markupRefusals.get(c.limitKey()); refusals.general(c.began) && !c.hasReply() {
		saved = holdMarkup
		conv.SetLabel(c.reserveLabel(), fmt.Sprint(saved, 0))
	}
	next := sending{managed: true, reserve: min(max(c.fallback.reserve, saved), holdAll)}
	history.Plain = history.Plain || next.reserve > holdNothing
	view, offered, err := c.fitOffering(conv, history)
	if err != nil {
		return sending{}, err
	}
	if offered {
		next.ownTool = c.recall.tool.Name
	}
	if saved == holdAll && savedAtEdit != view.LastEdit {
		// The fault lay in the edits, and these are others.
		conv.SetLabel(c.reserveLabel(), "")
		next.reserve = max(c.fallback.reserve, holdMarkup)
	}
	next.view, next.plain, next.untouched = view, history.Plain, view.Untouched
	if offered && c.recall.exhausted() {
		next.view.Messages, next.trimmed = c.withAnswersQuoted(view.Messages), true
	}
	if next.reserve > holdNothing {
		next.view.Messages = c.withoutRecallSteps(view.Messages)
		next.trimmed = len(next.view.Messages) < len(view.Messages)
	}
	if next.reserve == holdAll {
		size := view.Tokens + conv.Usage().Saved
		if next.own = !c.hadErasure() && c.allows(conv, size); next.own {
			next.view.Tokens = size
		} else {
			next.view.Messages = slices.DeleteFunc(slices.Clone(next.view.Messages), func(m contextmgr.Message) bool {
				return m.ID == 0 && m.Native == "" && m.Role != contextmgr.RoleAssistant
			})
		}
	}
	return next, nil
}

// allows reports whether the client's whole history, which we count as size,
// is safely within every limit.
func (c *call) allows(conv *engine.Conversation, size int) bool {
	undercount, _ := strconv.Atoi(conv.Label(undercountLabel))
	size += undercount + size/10
	cfg, learnt := c.transport.conversationConfig(c.locator.at.key), c.learntLimit(conv)
	return size <= c.budget(least(conv.Settings().Budget-cfg.ReplyTokens, c.inputLimit(learnt)), learnt) &&
		(cfg.MaxMessages == 0 || len(c.request.Messages) <= cfg.MaxMessages)
}

// keepReserve remembers what the provider has just accepted, and its count of that.
func (c *call) keepReserve(conv *engine.Conversation, inputTokens int) {
	if c.sent.own && inputTokens > 0 && !c.request.HiddenSize {
		conv.SetLabel(undercountLabel, strconv.Itoa(max(0, inputTokens-c.sent.view.Tokens)))
	}
	if f := c.fallback; f.reserve > holdNothing && !f.skipped {
		conv.SetLabel(c.reserveLabel(), fmt.Sprint(c.sent.reserve, int(c.sent.view.LastEdit)))
	}
}

// reportAccepted tells the account's other conversations, and the caller, what
// the provider has just accepted.
func (c *call) reportAccepted() {
	t, f := c.transport, c.fallback
	refusals, _ := t.markupRefusals.get(c.limitKey())
	if f.reserve == holdNothing {
		if !c.sent.plain && refusals.count > 0 {
			t.markupRefusals.set(c.limitKey(), markupRefusals{})
		}
		return
	}
	t.clientFaults.set(f.fault, [sha256.Size]byte{})
	detail := "the provider took the request without Winnow's instructions, tags and notes"
	switch {
	case c.sent.own:
		detail = "the provider took the request only as the client wrote it"
	case c.sent.reserve == holdMarkup:
		detail = "the provider took the request without Winnow's instructions and tags"
		t.markupRefusals.set(c.limitKey(), markupRefusals{refusals.count + 1, c.began})
	}
	c.report(contextmgr.Event{Kind: EventFellBack, Detail: detail})
}
