package provider

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"

	"github.com/winnow/winnow/internal/provider/rawjson"
)

// OverBudget is for [Traits]. It has the phrases by which clients know an overflow.
const OverBudget = "Input is too long. The prompt is too long: %d %[3]s > %[2]d maximum. Please reduce the length of the messages."

// Refusal is an error for the client, to be written as its provider would.
type Refusal struct {
	Status  int
	Message string

	// Overflow marks a request that is too long for the model.
	Overflow bool
}

func (r *Refusal) Error() string { return r.Message }

// Type classifies the refusal in the words that most APIs share.
func (r *Refusal) Type() string {
	switch {
	case r.Overflow:
	case r.Status == http.StatusTooManyRequests:
		return "rate_limit_error"
	case r.Status == http.StatusRequestEntityTooLarge:
		return "request_too_large"
	case r.Status >= http.StatusInternalServerError:
		return "api_error"
	}
	return "invalid_request_error"
}

// Header returns the headers that go with the refusal's body.
func (r *Refusal) Header(p Provider) http.Header {
	header := http.Header{"Content-Type": {"application/json"}}
	p.LabelRefusal(r, header)
	return header
}

// Response returns the refusal as the answer to req, marked not to be retried.
func (r *Refusal) Response(p Provider, req *http.Request) *http.Response {
	body, header := p.RefusalBody(r), r.Header(p)
	header.Set("Content-Length", strconv.Itoa(len(body)))
	header.Set("X-Should-Retry", "false")
	return &http.Response{
		Status:     fmt.Sprintf("%d %s", r.Status, http.StatusText(r.Status)),
		StatusCode: r.Status,
		Proto:      "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header:        header,
		Body:          io.NopCloser(strings.NewReader(body)),
		ContentLength: int64(len(body)),
		Request:       req,
	}
}

// errorDetail finds the object that describes an error, and its message.
func errorDetail(body string) (detail rawjson.Value, message string) {
	const longest = 1 << 20
	detail, err := rawjson.Parse(body[:min(len(body), longest)])
	if err != nil {
		return detail, body
	}
	detail = cmp.Or(detail.Index(0), detail)
	for _, wrapper := range []string{"response", "error"} {
		detail = cmp.Or(detail.First(wrapper), detail)
	}
	return detail, cmp.Or(detail.Get("message").Str(), detail.Get("detail").Str(), detail.Str())
}

// ErrorMessage returns what a provider's error says, cut to a readable length.
func ErrorMessage(body string) string {
	const longest = 1000
	_, message := errorDetail(body)
	message = cmp.Or(message, body)
	return strings.ToValidUTF8(message[:min(len(message), longest)], "")
}

// ErrorKind returns an error's status, and its code or type. Unlike its message,
// these cannot quote the request.
func ErrorKind(status int, body string) string {
	kind := fmt.Sprint("status ", status)
	detail, _ := errorDetail(body)
	for _, key := range []string{"code", "type", "status"} {
		if name := detail.Get(key).Str(); errorName.MatchString(name) {
			return kind + ", " + name
		}
	}
	return kind
}

var errorName = regexp.MustCompile(`^[A-Za-z][\w.-]{0,63}$`)

// Invalid reports whether an error blames the form of the request. Within a
// stream the status is 200, and the error must say so itself.
func Invalid(status int, body string) bool {
	if status != http.StatusOK {
		return status == http.StatusBadRequest || status == http.StatusUnprocessableEntity
	}
	detail, _ := errorDetail(body)
	code := detail.Get("code")
	return code.Int() == http.StatusBadRequest || strings.EqualFold(code.Str(), "validationException") || detail.Get("type").Str() == "invalid_request_error"
}

// Unauthorised reports whether an answer refuses the credentials. Google's
// servers say so with a 400.
func Unauthorised(status int, body string) bool {
	if status != http.StatusBadRequest {
		return status == http.StatusUnauthorized || status == http.StatusForbidden
	}
	detail, message := errorDetail(body)
	for _, cause := range detail.Get("details").Elements() {
		if strings.HasPrefix(cause.Get("reason").Str(), "API_KEY_") {
			return true
		}
	}
	return strings.HasPrefix(message, "API key ")
}
