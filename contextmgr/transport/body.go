package transport

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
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

// streams reports whether the answer to the client's request holds events.
func (r *clientRequest) streams(resp *http.Response) bool {
	return r.holdsEvents(resp, r.wantsStream())
}

func (r *clientRequest) holdsEvents(resp *http.Response, asked bool) bool {
	if resp.StatusCode != http.StatusOK || resp.Header.Get("Content-Encoding") != "" {
		return false
	}
	label, _, _ := mime.ParseMediaType(resp.Header.Get("Content-Type"))
	return r.route.Provider.Traits().Stream.Matches(label, asked)
}

// read returns a response's body, unless that is to be passed on as it comes. Either
// way, the response can still be read from its start.
func (r *clientRequest) read(resp *http.Response) (body string, read bool, err error) {
	if !provider.Decompress(resp) || r.streams(resp) || resp.StatusCode == http.StatusOK && r.route.Unreadable {
		return "", false, nil
	}
	body, err = provider.ReadBody(resp.Body, resp.ContentLength)
	if err == nil && len(body) > provider.MaxBody {
		resp.Body = rejoin(body, resp.Body)
		return "", false, nil
	}
	resp.Body.Close()
	if err != nil {
		return "", false, fmt.Errorf("transport: reading the reply: %w", err)
	}
	resp.Body = io.NopCloser(strings.NewReader(body))
	return body, true, nil
}

// readWhole returns an answer in one piece, even if it came as a stream, and closes it.
func (r *clientRequest) readWhole(resp *http.Response, stream bool) (body string, err error) {
	defer resp.Body.Close()
	provider.Decompress(resp)
	if !r.holdsEvents(resp, stream) {
		return provider.ReadBody(resp.Body, resp.ContentLength)
	}
	events := provider.NewStream(resp.Body, provider.Cleaner{Request: r.request}, func(ending provider.Ending) (*provider.Sequel, error) {
		body = cmp.Or(ending.Failure, ending.Reply)
		return nil, io.EOF
	})
	if _, err = io.Copy(io.Discard, io.LimitReader(events, provider.MaxBody)); body == "" {
		return "", cmp.Or(err, errors.New("the stream broke off"))
	}
	return body, nil
}

func (r *clientRequest) errorMessage(body string) string {
	return redact(provider.ErrorMessage(body), r.original)
}
