package exchange

import (
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/winnow/winnow/contextmgr/wire"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// Refusal is an error for the client, to be written as its provider would.
type Refusal struct {
	Status  int
	Message string

	// Overflow marks a request that is too long for the model.
	Overflow bool
}

func (r *Refusal) Error() string { return r.Message }

// Body returns the refusal as JSON. With no API, it takes OpenAI's form.
func (r *Refusal) Body(api wire.API) string {
	message := rawjson.Quote(r.Message)
	kind, status, code := "invalid_request_error", "INVALID_ARGUMENT", "null"
	switch {
	case r.Overflow:
		code = `"context_length_exceeded"`
	case r.Status == http.StatusTooManyRequests:
		kind, status = "rate_limit_error", "RESOURCE_EXHAUSTED"
	case r.Status == http.StatusRequestEntityTooLarge:
		kind = "request_too_large"
	case r.Status >= http.StatusInternalServerError:
		kind, status = "api_error", "UNAVAILABLE"
	}
	switch api {
	case wire.Anthropic:
		return fmt.Sprintf(`{"type":"error","error":{"type":%q,"message":%s}}`, kind, message)
	case wire.Gemini:
		return fmt.Sprintf(`{"error":{"code":%d,"message":%s,"status":%q}}`, r.Status, message, status)
	default:
		return fmt.Sprintf(`{"error":{"message":%s,"type":%q,"param":null,"code":%s}}`, message, kind, code)
	}
}

// Response returns the refusal as the answer to req, marked not to be retried.
func (r *Refusal) Response(api wire.API, req *http.Request) *http.Response {
	body := r.Body(api)
	return &http.Response{
		Status:     fmt.Sprintf("%d %s", r.Status, http.StatusText(r.Status)),
		StatusCode: r.Status,
		Proto:      "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header: http.Header{
			"Content-Type":   {"application/json"},
			"Content-Length": {strconv.Itoa(len(body))},
			"X-Should-Retry": {"false"},
		},
		Body:          io.NopCloser(strings.NewReader(body)),
		ContentLength: int64(len(body)),
		Request:       req,
	}
}

func (r *Refusal) event(api wire.API) event {
	switch api {
	case wire.Anthropic:
		return newEvent("error", r.Body(api))
	case wire.OpenAIResponses:
		// Some clients read the message at the top, and some under "error".
		return newEvent("error", `{"type":"error","message":`+rawjson.Quote(r.Message)+`,`+r.Body(api)[1:])
	default:
		return newEvent("", r.Body(api))
	}
}

// ErrorMessage returns what a provider's error says, cut to a readable length.
func ErrorMessage(body []byte) string {
	const longest = 1000
	message := string(body)
	if root, err := rawjson.Parse(message); err == nil {
		if root.Kind() == rawjson.Array {
			root = root.Index(0)
		}
		for _, v := range []rawjson.Value{root.Get("message"), root.Get("error"), root.Get("error", "message")} {
			if v.Str() != "" {
				message = v.Str()
			}
		}
	}
	return strings.ToValidUTF8(message[:min(len(message), longest)], "")
}
