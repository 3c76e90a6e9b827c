package provider

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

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

// Response returns the refusal as the answer to req, marked not to be retried.
func (r *Refusal) Response(p Provider, req *http.Request) *http.Response {
	body := p.RefusalBody(r)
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

// ErrorMessage returns what a provider's error says, cut to a readable length.
func ErrorMessage(body string) string {
	const longest = 1000
	root := rawjson.Of(body)
	root = cmp.Or(root.Index(0), root)
	message := cmp.Or(root.Get("error", "message").Str(), root.Get("error").Str(), root.Get("message").Str(), body)
	return strings.ToValidUTF8(message[:min(len(message), longest)], "")
}

// Overflow is a report that a request was too long. Package wire documents its fields.
type Overflow struct {
	InputTokens, Limit int
	Shared             bool
}

// overflowCodes stand in an error's code or type.
var overflowCodes = []string{
	"context_length_exceeded", "exceed_context_size_error", "too_many_prompt_tokens", "model_max_prompt_tokens_exceeded",
}

var (
	overflowWords = regexp.MustCompile(`(prompt|input) (is )?too long|maximum (context|prompt) length|` +
		`exceeds? (the )?(model's )?(available |maximum )?context (window|limit|size|length)|context (window|length) exceeded|` +
		`input tokens? (count .*)?exceed|exceeded model token limit|reduce the length of the messages|` +
		`longer than the (maximum model|model's context) length`)

	sharedWords = regexp.MustCompile("maximum context length is|`max_tokens` exceed")

	// In each list, the first pattern that matches gives the number.
	limitPatterns = patterns(`maximum (?:context|prompt) length is #`, `tokens > # maximum`, `\d \+ [\d,]+ > #`,
		`limit of # tokens`, `tokens allowed \(#\)`, `context size \(# tokens`, `model with # maximum context`,
		`maximum model length of #`, `context length \(# tokens`, `token limit: #`, `exceeds the limit of #`)
	inputPatterns = patterns(`\(# (?:in the messages|of text input\))`, `resulted in # tokens`, `too long: # tokens`,
		`limit: # \+`, `token count \(#\)`, `(?:request|input) \(# tokens\)`, `contains # (?:input )?tokens`,
		`has # input tokens`, `prompt \(length #\)`, `token count of #`)

	// An output limit that leaves no room at all is not cured by a shorter prompt.
	outputPatterns = patterns(`requested # output tokens`, `# in the (?:completion|output)`, `\d \+ # >`, `too large: #\.`)
)

// ParseOverflow reports whether an error says that the request was too long for
// the model. A rate limit is not one. The wordings serve every API, since
// gateways pass on the errors of whichever provider stands behind them.
func ParseOverflow(status int, body string) (Overflow, bool) {
	const longestError = 1 << 20
	switch status {
	case http.StatusOK, http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
	default:
		return Overflow{}, false
	}
	detail, message := errorDetail(body[:min(len(body), longestError)])
	if status == http.StatusOK && detail.Kind() != rawjson.Object {
		return Overflow{}, false
	}
	coded := slices.Contains(overflowCodes, detail.Get("code").Str()) || slices.Contains(overflowCodes, detail.Get("type").Str())
	throttled := strings.Contains(message, "per min") || strings.Contains(message, "rate limit")
	if !coded && (throttled || !overflowWords.MatchString(message)) {
		return Overflow{}, false
	}
	overflow := Overflow{
		InputTokens: cmp.Or(max(0, detail.Get("n_prompt_tokens").Int()), firstNumber(inputPatterns, message)),
		Limit:       cmp.Or(max(0, detail.Get("n_ctx").Int()), firstNumber(limitPatterns, message)),
		Shared:      sharedWords.MatchString(message),
	}
	if overflow.Limit > 0 && firstNumber(outputPatterns, message) >= overflow.Limit {
		return Overflow{}, false
	}
	return overflow, true
}

// errorDetail finds the object that describes an error, and the start of its
// message in lower case. Only the start is read, as the rest may quote the prompt.
func errorDetail(body string) (detail rawjson.Value, message string) {
	const longestMessage = 600
	detail, err := rawjson.Parse(body)
	if err == nil {
		if detail.Kind() == rawjson.Array {
			detail = detail.Index(0)
		}
		for _, wrapper := range []string{"response", "error"} {
			if inner := detail.Get(wrapper); inner.Present() {
				detail = inner
			}
		}
		// A gateway may wrap the provider's own error in one that says nothing.
		body = cmp.Or(detail.Get("metadata", "raw").Str(), detail.Get("message").Str(), detail.Get("detail").Str(), detail.Str())
	}
	return detail, strings.ToLower(body[:min(len(body), longestMessage)])
}

// patterns compiles expressions in which # stands for the number wanted.
func patterns(expressions ...string) []*regexp.Regexp {
	compiled := make([]*regexp.Regexp, len(expressions))
	for i, expression := range expressions {
		compiled[i] = regexp.MustCompile(strings.Replace(expression, "#", `(\d+(?:,\d{3})*)`, 1))
	}
	return compiled
}

func firstNumber(patterns []*regexp.Regexp, message string) int {
	for _, pattern := range patterns {
		if match := pattern.FindStringSubmatch(message); match != nil {
			if number, err := strconv.ParseInt(strings.ReplaceAll(match[1], ",", ""), 10, 32); err == nil {
				return int(number)
			}
		}
	}
	return 0
}
