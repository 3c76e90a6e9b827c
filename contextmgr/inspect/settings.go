package inspect

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"strings"

	"github.com/winnow/winnow/contextmgr"
)

const (
	maxBudget = 1_000_000_000
	// leastRoom is the fewest tokens in which a conversation can go on at all.
	leastRoom = 100

	// A threshold over 1 means never. One far over is a percentage by mistake.
	maxThreshold = 2
)

// settings has pointers so that a change can leave fields as they are.
type settings struct {
	Budget         *json.Number `json:"budget"`
	Pruning        *bool        `json:"pruning"`
	ManualApproval *bool        `json:"manual_approval"`
	Thresholds     thresholds   `json:"thresholds"`
}

type thresholds struct {
	User      *float64 `json:"user"`
	Assistant *float64 `json:"assistant"`
	Tool      *float64 `json:"tool"`
}

func readSettings(_ request, conv *contextmgr.Conversation) (any, error) {
	s := conv.Settings()
	return settings{
		Budget:         new(json.Number(strconv.Itoa(s.Budget))),
		Pruning:        new(!s.PausePruning),
		ManualApproval: &s.ManualApproval,
		Thresholds:     thresholds{User: &s.Thresholds.User, Assistant: &s.Thresholds.Assistant, Tool: &s.Thresholds.Tool},
	}, nil
}

// changeSettings checks only what changes, so that what was read can be sent back.
func changeSettings(_ request, conv *contextmgr.Conversation, change settings) error {
	s := conv.Settings()
	err := cmp.Or(
		changeThreshold("user", &s.Thresholds.User, change.Thresholds.User),
		changeThreshold("assistant", &s.Thresholds.Assistant, change.Thresholds.Assistant),
		changeThreshold("tool", &s.Thresholds.Tool, change.Thresholds.Tool))
	if err != nil {
		return err
	}
	if change.Budget != nil && change.Budget.String() != strconv.Itoa(s.Budget) {
		if s.Budget, err = workableBudget(conv, *change.Budget); err != nil {
			return err
		}
	}
	if change.ManualApproval != nil {
		s.ManualApproval = *change.ManualApproval
	}
	if change.Pruning != nil {
		s.PausePruning = !*change.Pruning
	}
	return refusedBy(http.StatusBadRequest, conv.SetSettings(s))
}

func changeThreshold(name string, field, value *float64) error {
	if value == nil || *value == *field {
		return nil
	}
	// The Conversation would take zero for its default, not for "always".
	if *value <= 0 || *value > maxThreshold {
		return refuse(http.StatusBadRequest,
			"the %s threshold must be above 0 and at most 1, as 0.8 is for 80%%, or up to %d for never; it cannot be %v", name, maxThreshold, *value)
	}
	*field = *value
	return nil
}

func workableBudget(conv *contextmgr.Conversation, number json.Number) (int, error) {
	budget, err := number.Float64()
	if err != nil || budget > maxBudget || budget != math.Trunc(budget) {
		return 0, refuse(http.StatusBadRequest, "the budget must be a whole number of tokens, at most %d", maxBudget)
	}
	reply := inner(conv).ReplyTokens()
	preamble, pinned := heldIn(conv)
	least := reply + withMargin(preamble+pinned) + leastRoom
	if budget >= float64(least) {
		return int(budget), nil
	}
	var parts []string
	note := func(tokens int, what string) {
		if tokens > 0 {
			parts = append(parts, fmt.Sprintf("%d for %s", tokens, what))
		}
	}
	note(reply, "the reply")
	note(preamble, "the system prompt and tools")
	note(pinned, "pinned messages")
	note(least-reply-preamble-pinned, "the conversation")
	return 0, refuse(http.StatusBadRequest, "the budget must be at least %d tokens: %s", least, strings.Join(parts, ", "))
}
