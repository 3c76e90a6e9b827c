package provider

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/winnow/winnow/internal/provider/rawjson"
)

// Overflow is a report that a request was too long. Its numbers are in the
// provider's tokens, and zero where it did not say.
type Overflow struct {
	InputTokens, Limit int
	Shared             bool // the request's output limit counts against Limit too
}

// overflowCodes stand in an error's code or type.
var overflowCodes = []string{
	"context_length_exceeded", "exceed_context_size_error", "too_many_prompt_tokens", "model_max_prompt_tokens_exceeded",
}

var (
	// overflowWords pair what is measured with a word for too much of it, in either order.
	overflowWords = regexp.MustCompile(`\b(prompt|input|context|conversation|messages|history|request)( tokens?| length| size| window| limit| text)* ` +
		`(is |are |was |has been )?(too (long|large|big)|exceeded|overflow)|` +
		`\b(prompt|input|context|conversation|messages|total|request)( message)?( tokens?| length)+( count| limit)?( \S+){0,5} (exceed|(is )?(longer|greater|larger) than)|` +
		`\b(prompt|context window) exceeds|maximum (context|prompt|input) length|range of (input|prompt) length|too many (input |prompt |total text )?tokens|` +
		`(exceed(s|ed|ing)?|(longer|greater|larger) than|fit (in|into|within)) (\S+ ){0,4}(context[ _](window|limit|size|length)|model length|(model|input|prompt) token limit)|` +
		`reduce the length of the (messages|prompt|input)|tokens to keep from the initial prompt|tokens \+ .max_new_tokens. must be`)

	// bulkWords tell of too many bytes or attachments in all, not of one that is too big.
	bulkWords = regexp.MustCompile(`(request|payload|body|entity)( \w+){0,2} (too (large|big)|exceeds? .*(size|bytes|\d ?[km]i?b))|request_too_large|` +
		`too (many|much) (\w+ ){0,2}(images|media|documents|files|bytes)|(at most|maximum of|more than|up to) \d+ (image|pdf page|document)|` +
		`(number of images|image count).* exceed|exceed.* (number of images|images per request)|max(imum)? (number of )?images`)

	throttleWords = regexp.MustCompile(`per (min|hour|day)|rate.?limit|quota|please wait|\btp[md]\b`)

	// fullWindowWords are in a reason for stopping.
	fullWindowWords = regexp.MustCompile(`context|model_length`)
)

// ParseOverflow reports whether an error says that the request was too long for
// the model. A rate limit is not one. The wordings serve every API, since
// gateways pass on the errors of whichever provider stands behind them.
func ParseOverflow(status int, body string) (Overflow, bool) {
	detail, message, ok := sizeError(status, body)
	if !ok {
		return Overflow{}, false
	}
	coded := slices.Contains(overflowCodes, detail.Get("code").Str()) || slices.Contains(overflowCodes, detail.Get("type").Str())
	bulk := bulkWords.MatchString(message) && !strings.Contains(message, "token")
	if !coded && (bulk || throttleWords.MatchString(message) || !overflowWords.MatchString(message)) {
		return Overflow{}, false
	}
	overflow, output := statedSizes(message)
	overflow.InputTokens = cmp.Or(max(0, detail.Get("n_prompt_tokens").Int()), overflow.InputTokens)
	overflow.Limit = cmp.Or(max(0, detail.Get("n_ctx").Int()), overflow.Limit)
	// An output limit that leaves no room at all is not cured by a shorter prompt.
	if overflow.Limit > 0 && output >= overflow.Limit {
		return Overflow{}, false
	}
	return overflow, true
}

// TooBulky reports whether an error says that the request has too many bytes or
// attachments, whatever its tokens.
func TooBulky(status int, body string) bool {
	_, message, ok := sizeError(status, body)
	return ok && !throttleWords.MatchString(message) && (status == http.StatusRequestEntityTooLarge || bulkWords.MatchString(message))
}

// StoppedByWindow reports whether a successful reply says nothing, because the
// request left it no room.
func StoppedByWindow(p Provider, body string) bool {
	if stated, _ := p.ReadReply(rawjson.Of(body)); !fullWindowWords.MatchString(strings.ToLower(stated.Stop)) {
		return false
	}
	reply, err := ParseReply(p, body)
	return err != nil || reply.Message.Empty()
}

// sizeError reads an error, unless its status rules out that size is the cause. Local servers
// and gateways report that as a fault of their own. The message is in lower case, and
// only its start, as the rest may quote the prompt.
func sizeError(status int, body string) (detail rawjson.Value, message string, ok bool) {
	const longest = 600
	switch status {
	case http.StatusOK, http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity,
		http.StatusInternalServerError, http.StatusBadGateway, http.StatusServiceUnavailable:
		detail, message = errorDetail(body)
		message = cmp.Or(detail.Get("metadata", "raw").Str(), message) // A gateway may wrap the provider's error in one that says nothing.
		return detail, strings.ToLower(message[:min(len(message), longest)]), status != http.StatusOK || detail.Kind() == rawjson.Object
	}
	return detail, "", false
}
