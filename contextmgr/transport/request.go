package transport

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"slices"
	"strings"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/winnow/winnow/internal/provider"
)

// roundTrip sends a request of Winnow's making.
func (c *call) roundTrip(req *http.Request, retried func(why string)) (*http.Response, error) {
	if c.cutsSilently() && req.Header.Get(PurposeHeader) == "" {
		return c.sendUncut(req, retried)
	}
	return c.deliver(req, retried)
}

// deliver sends req once more, and says so, if a kept connection turns out to be
// closed. Some servers close one after each stream without warning, and net/http
// does not send a POST again. A connection that lasts a while after the request
// was not closed already: the server has the request, and may be acting on it.
func (c *call) deliver(req *http.Request, retried func(why string)) (*http.Response, error) {
	const noticedWithin = time.Second
	var reused atomic.Bool
	var written atomic.Pointer[time.Time]
	resp, err := c.next(req.Clone(httptrace.WithClientTrace(req.Context(), &httptrace.ClientTrace{
		GotConn:              func(conn httptrace.GotConnInfo) { reused.Store(conn.Reused) },
		WroteRequest:         func(httptrace.WroteRequestInfo) { written.Store(new(time.Now())) },
		GotFirstResponseByte: func() { reused.Store(false) },
	})))
	netErr, ok := errors.AsType[net.Error](err)
	if err == nil || !reused.Load() || ok && netErr.Timeout() || req.Context().Err() != nil {
		return resp, err
	}
	if at := written.Load(); at != nil && time.Since(*at) > noticedWithin {
		return resp, err
	}
	retried("a kept connection closed with no answer; the provider may have read the request twice")
	req.Body, _ = req.GetBody()
	return c.next(req)
}

// withBody returns a copy of req that sends a body, which may be in pieces.
func withBody(ctx context.Context, req *http.Request, body ...[]byte) *http.Request {
	req = req.Clone(ctx)
	if req.Header == nil {
		req.Header = http.Header{}
	}
	setBody(req, body...)
	// Left to itself, net/http asks only for what it can decompress.
	req.Header.Del("Accept-Encoding")
	return req
}

func setBody(req *http.Request, pieces ...[]byte) {
	req.GetBody = func() (io.ReadCloser, error) {
		if len(pieces) == 1 {
			return io.NopCloser(bytes.NewReader(pieces[0])), nil // net/http knows that this is in memory.
		}
		return io.NopCloser(new(net.Buffers(slices.Clone(pieces)))), nil
	}
	req.Body, _ = req.GetBody()
	req.ContentLength, req.TransferEncoding = 0, nil
	for _, piece := range pieces {
		req.ContentLength += int64(len(piece))
	}
	req.Header.Del("Content-Length")
}

// readOnly spares a copy of the client's body, which is a fifth of the work on a request
// that fits. Nothing may write to the result.
func readOnly(body string) []byte { return unsafe.Slice(unsafe.StringData(body), len(body)) }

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
