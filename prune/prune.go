// Package prune lets a model choose what to forget.
//
// [Suggested] tells the model its budget and how to name the messages it no
// longer needs. The model then ends a reply with a block such as this:
//
//	<prune_suggestions>
//	  <context_summary>Oslo is the coldest of the five, at 4°C.</context_summary>
//	  <suggestion id="msg:004" confidence="0.9" reason="Raw data, already used" />
//	</prune_suggestions>
//
// The Conversation takes the block out of the reply and decides on each
// suggestion: thresholds and approval are set in [contextmgr.Config]. [Filter]
// keeps the block from a user who is watching the reply stream in.
package prune

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/view/strip"
)

// DefaultPrompt is what [Suggested] adds to the system prompt. It is
// short because every request pays for it.
const DefaultPrompt = `Your context budget is {budget} tokens. A tag [msg:ID][tokens:size][tally:total] labels a message; of two tags, the first labels the reply before. Never write tags.
When a topic is closed or data has been synthesised, end your reply with this block, which the user never sees:
<prune_suggestions>
<context_summary>The conversation so far: facts, decisions, exact values</context_summary>
<suggestion id="msg:NNN" confidence="0.9" reason="why" />
</prune_suggestions>
List each message you will not need again. Your summary replaces them and your last summary.`

// Suggested is a [contextmgr.Pruner] that acts on the model's own suggestions.
// The zero value is ready to use, and may be shared between conversations.
type Suggested struct {
	// Prompt replaces [DefaultPrompt]. In it, {budget} stands for the
	// budget in tokens. When the model or its output limit changes, that figure
	// stays until the next edit, so as not to break the prompt cache.
	Prompt string
}

var _ contextmgr.Pruner = (*Suggested)(nil)

// Instructions returns the text for the system prompt. It does not change with the
// tokens used, which the newest tag gives without breaking the prompt cache.
func (s *Suggested) Instructions(budget, _ int) string {
	return strings.ReplaceAll(cmp.Or(s.Prompt, DefaultPrompt), "{budget}", strconv.Itoa(budget))
}

// Strip returns reply without its blocks and echoed tags, exactly as a [Filter]
// would. A reply that has none comes back unchanged, with no allocation.
func (*Suggested) Strip(reply string) string { return strip.Filter{}.Text(reply) }

// Propose returns what the complete blocks in reply suggest, one suggestion for
// each message. A message named twice gets the lower confidence.
//
// It takes either quote or none, attributes in any order, bare & and <, a code fence
// around the block, and a block with no summary. IDs may be "msg:002" or "2", lists
// such as "2, 5", and ranges such as "2-5". A confidence may be "0.9", "90%" or "90";
// a missing or unreadable one is 0. A tokens attribute is ignored. A range that runs
// backwards, or past the reply itself, is impossible.
//
// A range stands for the visible messages in it. A single ID is passed on even
// if it is unknown, and an unreadable ID or an impossible range is passed on as
// ID 0, so that the Conversation reports them. Only the first 2,000 IDs and
// ranges of a reply are read.
func (*Suggested) Propose(reply string, visible []contextmgr.Message) contextmgr.Proposal {
	return strip.Propose(reply, visible)
}
