package strict

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Credentials are the made-up keys with which a test signs for Bedrock.
type Credentials struct{ AccessKeyID, SecretAccessKey, Region string }

const signatureRule = "sigv4"

var authorizationPattern = regexp.MustCompile(`^AWS4-HMAC-SHA256 Credential=([^/]+)/([^,]+), ?SignedHeaders=([^,]+), ?Signature=(\w+)$`)

// verify works out the AWS Signature Version 4 of r as it arrived. It reads no clock.
func (c *Credentials) verify(r *http.Request, body []byte) error {
	if c == nil {
		return nil
	}
	match := authorizationPattern.FindStringSubmatch(r.Header.Get("Authorization"))
	if match == nil {
		return violation(signatureRule, "The request is not signed.")
	}
	keyID, scope, signedHeaders, signature := match[1], match[2], match[3], match[4]
	stamp := r.Header.Get("X-Amz-Date")
	day, _, _ := strings.Cut(stamp, "T")
	names := strings.Split(signedHeaders, ";")
	if keyID != c.AccessKeyID || scope != day+"/"+c.Region+"/bedrock/aws4_request" || !slices.Contains(names, "host") {
		return violation(signatureRule, "The key or the scope is wrong, or the host is not signed.")
	}

	// The path is escaped a second time.
	path := strings.ReplaceAll(url.QueryEscape(r.URL.EscapedPath()), "%2F", "/")
	canonical := fmt.Sprintf("%s\n%s\n%s\n", r.Method, path, strings.ReplaceAll(r.URL.Query().Encode(), "+", "%20"))
	for _, name := range names {
		value := strings.Join(r.Header.Values(name), ",")
		switch name {
		case "host":
			value = cmp.Or(r.Host, r.URL.Host)
		case "content-length":
			value = strconv.Itoa(len(body))
		}
		canonical += name + ":" + strings.Join(strings.Fields(value), " ") + "\n"
	}
	canonical += fmt.Sprintf("\n%s\n%x", signedHeaders, sha256.Sum256(body))

	toSign := fmt.Sprintf("AWS4-HMAC-SHA256\n%s\n%s\n%x", stamp, scope, sha256.Sum256([]byte(canonical)))
	sum := []byte("AWS4" + c.SecretAccessKey)
	for _, text := range append(strings.Split(scope, "/"), toSign) {
		mac := hmac.New(sha256.New, sum)
		mac.Write([]byte(text))
		sum = mac.Sum(nil)
	}
	if fmt.Sprintf("%x", sum) != signature {
		return violation(signatureRule, "The request signature we calculated does not match the signature you provided.")
	}
	return nil
}
