package contextmgr

import (
	"github.com/winnow/winnow/internal/config"
	"github.com/winnow/winnow/internal/engine"
	"github.com/winnow/winnow/internal/history"
	"github.com/winnow/winnow/internal/plan"
)

// Pin keeps a message in the view, whole, from now on. If it is hidden or
// shortened, it is restored.
func (c *Conversation) Pin(id ID) error { return c.engine().SetPinned(id, true) }

// Unpin lets a message be hidden again.
func (c *Conversation) Unpin(id ID) error { return c.engine().SetPinned(id, false) }

// Restore puts hidden or shortened messages back in the view, whole, each with
// the rest of its step. The next view holds them, unless a new message takes their
// room, and later edits spare them while they take under half of it. If they cannot
// fit, Restore changes nothing and returns [ErrNoRoom]. A summary leaves the view once all that it
// stands for is back.
func (c *Conversation) Restore(messages ...ID) error { return c.engine().Restore(messages...) }

// Undo cancels an edit. A message that a later edit also hid stays hidden, and the
// next Fit hides again what does not fit.
func (c *Conversation) Undo(number int) error { return c.engine().Undo(number) }

// Erase removes messages for good, with all that was derived from them: the
// record, stubs, recalled quotes, and every summary, prune note and reason that a
// model wrote while they were in the log. What such a summary covered stays hidden,
// and goes into the next one. Other IDs, pins and edits stay.
//
// A message with tool calls takes their results with it. A result whose call
// stays, or a user's message that is the newest, leaves "[erased]" in its place.
// What other messages repeat of it is theirs, and stays.
//
// A digest of each message is kept, so that [Conversation.FitHistory] leaves it
// out of a history that still holds it. Erasing a message twice does no harm.
func (c *Conversation) Erase(messages ...ID) error { return c.engine().Erase(messages...) }

// Pending returns the suggestions that await a decision, oldest message first.
func (c *Conversation) Pending() []Suggestion {
	return engine.Look(c.engine(), func(p plan.Planner) (pending []Suggestion) {
		open := history.Suggestions(p.Proposals)
		for _, e := range p.Layout.Visible {
			if s := open[e.Msg.ID]; s.Pending && plan.WhyNotPrune(e) == "" {
				pending = append(pending, Suggestion{s.Message, s.Confidence, s.Reason, p.Scale.Size(p.Counter.Entry(e))})
			}
		}
		return pending
	})
}

// Approve accepts the pending suggestions for these messages. They take effect
// at the next Fit.
func (c *Conversation) Approve(messages ...ID) error { return c.engine().Decide(messages, true) }

// Reject discards the pending suggestions for these messages.
func (c *Conversation) Reject(messages ...ID) error { return c.engine().Decide(messages, false) }

// Settings returns the settings in force.
func (c *Conversation) Settings() Settings {
	s := c.engine().Settings()
	return Settings{s.Budget, s.PausePruning, s.ManualApproval, Thresholds(s.Thresholds)}
}

// SetSettings changes the settings from the next Fit on.
func (c *Conversation) SetSettings(s Settings) error {
	return c.engine().SetSettings(config.Settings{
		Budget: s.Budget, PausePruning: s.PausePruning, ManualApproval: s.ManualApproval, Thresholds: config.Thresholds(s.Thresholds),
	})
}

// ErrNoRoom is wrapped by the error of a restore that would not fit the budget.
var ErrNoRoom = plan.ErrNoRoom
