package transport

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"

	"github.com/winnow/winnow/internal/provider"
)

// roundTrip sends req once more if a kept connection turns out to be closed.
// Some servers close one after each stream without saying so, and net/http
// does not send a POST again.
func (c *call) roundTrip(req *http.Request) (*http.Response, error) {
	var stale atomic.Bool
	resp, err := c.next(req.Clone(httptrace.WithClientTrace(req.Context(), &httptrace.ClientTrace{
		GotConn:              func(conn httptrace.GotConnInfo) { stale.Store(conn.Reused) },
		GotFirstResponseByte: func() { stale.Store(false) },
	})))
	netErr, ok := errors.AsType[net.Error](err)
	if err == nil || !stale.Load() || ok && netErr.Timeout() || req.Context().Err() != nil {
		return resp, err
	}
	req.Body, _ = req.GetBody()
	return c.next(req)
}

// withBody returns a copy of req that sends body.
func withBody(ctx context.Context, req *http.Request, body []byte) *http.Request {
	req = req.Clone(ctx)
	if req.Header == nil {
		req.Header = http.Header{}
	}
	setBody(req, body)
	// Left to itself, net/http asks only for what it can decompress.
	req.Header.Del("Accept-Encoding")
	return req
}

func setBody(req *http.Request, body []byte) {
	req.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	req.Body, _ = req.GetBody()
	req.ContentLength, req.TransferEncoding = int64(len(body)), nil
	req.Header.Del("Content-Length")
}

// rejoin returns the whole of a body whose start has been read.
func rejoin(start string, rest io.ReadCloser) io.ReadCloser {
	return provider.ReadCloser{Reader: io.MultiReader(strings.NewReader(start), rest), Closer: rest}
}

// dropIdempotencyKey keeps a server from answering a new body with an old reply.
func dropIdempotencyKey(header http.Header) {
	for name := range header {
		if strings.Contains(strings.ToLower(name), "idempotency") {
			delete(header, name)
		}
	}
}
