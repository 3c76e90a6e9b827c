package transport

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// clientStream returns a streamed reply as the client should see it, through all its rounds.
func (c *call) clientStream(body io.ReadCloser) io.ReadCloser {
	if c.fitter.sent.untouched {
		return provider.NewVerbatimStream(body, c.request, c.streamEnded)
	}
	var stream *provider.Stream
	var ids []string
	stream = provider.NewStream(body, c.cleaner(c.fitter.sent), func(ending provider.Ending) (*provider.Sequel, error) {
		next, err := c.streamEnded(ending)
		if id := rawjson.Of(ending.Reply).Get("id").Str(); id != "" {
			ids = append(ids, strings.Clone(id))
			c.noteChainEnd(ids)
		}
		if rounds := c.meter.earlierRounds(); next == nil && rounds != "" {
			stream.AddUsageNote(earlierRoundsField, rounds)
		}
		return next, err
	})
	return stream
}

// streamEnded is the [provider.EndFunc] of a streamed reply. It starts the next round, if any.
func (c *call) streamEnded(ending provider.Ending) (_ *provider.Sequel, err error) {
	defer func() { c.meter.failure = cmp.Or(err, c.meter.failure) }()
	next := askAgain
	if ending.Answered || !c.retries.cures(c.fitter.sent, http.StatusOK, cmp.Or(ending.Failure, ending.Reply)) {
		if ending.Failure != "" {
			c.meter.failure = errors.New(c.errorMessage(ending.Failure))
			return nil, nil
		}
		if next, err = c.replies.record(ending.Reply, ending.Answered); next == done {
			return nil, err
		}
	}
	resp, body, err := c.send()
	if errors.Is(err, errNothingElse) && next == askAgain {
		return nil, nil // The stream's own ending stands.
	}
	if err != nil {
		return nil, err
	}
	if c.streams(resp) {
		return &provider.Sequel{Body: resp.Body, Cleaner: c.cleaner(c.fitter.sent)}, nil
	}
	resp.Body.Close()
	if resp.StatusCode == http.StatusOK {
		return nil, badGateway("Winnow asked the provider again, and the reply was not a stream.")
	}
	_, overflow := provider.ParseOverflow(resp.StatusCode, body)
	return nil, &provider.Refusal{Status: resp.StatusCode, Message: c.errorMessage(body), Overflow: overflow}
}
