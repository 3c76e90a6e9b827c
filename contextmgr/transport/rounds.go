package transport

import (
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// earlierRoundsField lists, in a reply's usage, the replies that were paid for before it.
// Adding them to the usage itself would mislead a client that reads its context's size there.
const earlierRoundsField = "winnow_earlier_rounds"

// earlierRounds returns that field's value, or "" if the reply took one round.
func (c *call) earlierRounds() string {
	var rounds []string
	for _, bill := range c.meter.rounds[:max(0, len(c.meter.rounds)-1)] {
		rounds = append(rounds, fmt.Sprintf(`{"input_tokens":%d,"cache_read_tokens":%d,"cache_write_tokens":%d,"output_tokens":%d}`,
			bill.Input, bill.CacheRead, bill.CacheWrite, bill.Output))
	}
	if rounds == nil {
		return ""
	}
	return rawjson.NewArray(rounds)
}

func (c *call) withEarlierRounds(reply string) string {
	if rounds := c.earlierRounds(); rounds != "" {
		return provider.WithUsageNote(reply, earlierRoundsField, rounds)
	}
	return reply
}

// clientStream returns a streamed reply as the client should see it, through all its rounds.
func (c *call) clientStream(body io.ReadCloser) io.ReadCloser {
	if c.sent.untouched {
		return provider.NewVerbatimStream(body, c.request, c.streamEnded)
	}
	var stream *provider.Stream
	var ids []string
	stream = provider.NewStream(body, c.cleaner(), func(ending provider.Ending) (*provider.Sequel, error) {
		recalls := c.recall.rounds
		next, err := c.streamEnded(ending)
		if next == nil && err == nil && c.recall.rounds > recalls {
			err = &provider.Refusal{Status: http.StatusBadRequest, Message: "After a recall, the request was too large to send again.", Overflow: true}
			c.meter.failure = err
		}
		if id := rawjson.Of(ending.Reply).Get("id").Str(); id != "" {
			ids = append(ids, strings.Clone(id))
			c.noteChainEnd(ids)
		}
		if rounds := c.earlierRounds(); next == nil && rounds != "" {
			stream.AddUsageNote(earlierRoundsField, rounds)
		}
		return next, err
	})
	return stream
}
