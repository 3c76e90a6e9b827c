package transport

import (
	"crypto/sha256"
	"encoding/base32"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/content"
	"github.com/winnow/winnow/internal/view/markup"
	"github.com/winnow/winnow/internal/view/strip"
)

// scope returns the start of every key of one account at one upstream.
func (t *Transport) scope(req *http.Request, api string) string {
	var account []string
	if t.cfg.Account != nil {
		account = []string{t.cfg.Account(req)}
	} else {
		for _, c := range credentials(req) {
			account = append(account, c.name, c.value)
		}
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", req.URL.Host, api, account))
	return shortHash(sum[:])
}

// shortHash writes the first 100 bits of a hash.
func shortHash(sum []byte) string {
	return strings.ToLower(base32.StdEncoding.EncodeToString(sum)[:20])
}

type credential struct{ name, value string }

// credentials returns, in a fixed order, whatever in a request says who sent it.
func credentials(req *http.Request) []credential {
	var found []credential
	for _, fields := range []map[string][]string{req.Header, req.URL.Query()} {
		for name, values := range fields {
			if name = strings.ToLower(name); isCredential(name) {
				for _, value := range values {
					found = append(found, credential{name, value})
				}
			}
		}
	}
	if req.URL.User != nil {
		found = append(found, credential{"user", req.URL.User.String()})
	}
	// Cookies change as a session goes on, so they count only when they are all there is.
	if cookie := req.Header.Get("Cookie"); cookie != "" && len(found) == 0 {
		found = append(found, credential{"cookie", cookie})
	}
	slices.SortStableFunc(found, func(a, b credential) int { return strings.Compare(a.name, b.name) })
	return found
}

// isCredential goes by the ending, since every gateway has names of its own.
func isCredential(name string) bool {
	endings := []string{"authorization", "auth", "key", "token", "secret", "organization", "project", "account-id"}
	return !strings.Contains(name, "idempotency") &&
		slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(name, ending) })
}

// redact keeps a provider's echo of a credential out of the log and the store.
func redact(text string, req *http.Request) string {
	const shortestSecret = 8
	for _, c := range credentials(req) {
		for word := range strings.FieldsSeq(c.value) {
			if len(word) >= shortestSecret {
				text = strings.ReplaceAll(text, word, "[credential]")
			}
		}
	}
	return text
}

// keyName returns "/" and the ID, as a key holds it.
func keyName(id string) string {
	const longest = 256
	if len(id) > longest {
		id = fmt.Sprintf("%s…%x", strings.ToValidUTF8(id[:longest], ""), sha256.Sum256([]byte(id)))
	}
	return "/" + id
}

func scopeOf(namedKey string) string {
	scope, _, _ := strings.Cut(namedKey, "/")
	return scope
}

// hashMessage leaves out whatever differs between copies of one message: cache
// markers, tags, suggestions and reasoning.
func hashMessage(digest io.Writer, m contextmgr.Message) {
	fmt.Fprintf(digest, "\n%s", m.Role)
	for _, p := range m.Parts {
		text := markup.TrimTags(p.Text)
		if p.Kind == contextmgr.PartText && m.Role == contextmgr.RoleAssistant {
			text = strings.TrimSpace(strip.ForKey(text))
		}
		if p.Kind == contextmgr.PartReasoning || p.Kind == contextmgr.PartText && text == "" {
			continue
		}
		if p.Media != nil {
			text = p.Media.Ref
		}
		if p.Kind == contextmgr.PartOpaque && p.Name == content.Reference {
			p.CallID = "" // Stored keys were made without it.
		}
		fmt.Fprintf(digest, " %s %q %q %d:%s", p.Kind, p.CallID, p.Name, len(text), text)
	}
}
