package transport

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/winnow/winnow/internal/provider"
)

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

func setReply(resp *http.Response, body string) {
	resp.Body, resp.ContentLength, resp.TransferEncoding = io.NopCloser(strings.NewReader(body)), int64(len(body)), nil
	if resp.Header != nil {
		resp.Header.Set("Content-Length", strconv.Itoa(len(body)))
	}
}

func setStream(resp *http.Response, events io.ReadCloser) {
	resp.Body, resp.ContentLength = events, -1
	resp.Header.Del("Content-Length")
}
