package inspect

import (
	"context"
	"encoding/json"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
)

func TestEveryChangeIsGuarded(t *testing.T) {
	for name, route := range routes {
		if route.post == nil {
			continue
		}
		body := `{"ids":[4]}`
		if name == "settings" {
			body = `{"budget":5000}`
		}
		for why, tc := range map[string]struct {
			allow   bool
			headers []string
		}{
			"read-only":      {false, nil},
			"another site":   {true, []string{"Sec-Fetch-Site", "cross-site"}},
			"another port":   {true, []string{"Sec-Fetch-Site", "same-site"}},
			"an old browser": {true, []string{"Origin", "http://other.test"}},
		} {
			conv, api := weather(t, &Inspector{AllowChanges: tc.allow})
			before := inner(conv).Revision()
			assert.Equal(t, http.StatusForbidden, api.call(http.MethodPost, "/api/"+name, body, tc.headers...).Code, "%s, %s", name, why)
			assert.Equal(t, before, inner(conv).Revision())
		}
	}
}

func TestMiddlewareWrapsEverything(t *testing.T) {
	_, api := weather(t, &Inspector{Middleware: func(http.Handler) http.Handler { return http.NotFoundHandler() }})
	for _, target := range []string{"/", "/assets/main.js", "/api/view"} {
		assert.Equal(t, "404 page not found\n", api.call(http.MethodGet, target, "").Body.String())
	}
}

func TestBadRequestsNameTheirCause(t *testing.T) {
	conv, api := weather(t, &Inspector{AllowChanges: true})
	before := inner(conv).Revision()
	for _, tc := range []struct {
		request, body string
		status        int
		cause         string
	}{
		{"GET usage?key=other", "", 404, "no conversation"},
		{"GET nothing", "", 404, "no route api/nothing"},
		{"GET pin", "", 405, "takes POST"},
		{"DELETE settings", "", 405, "takes GET or POST"},
		{"GET view?limit=1001", "", 400, "limit must be"},
		{"GET view?offset=-1", "", 400, "offset must be"},
		{"GET view?max_text=x", "", 400, "max_text must be"},
		{"GET view?key=%zz", "", 400, "malformed"},
		{"GET archive?q=" + strings.Repeat("a", 1001), "", 400, "at most 1000 bytes"},
		{"POST approve", "", 400, "not the JSON object"},
		{"POST approve", `{}`, 400, "at least one"},
		{"POST approve", `{"id":4}`, 400, "unknown field"},
		{"POST approve", `{"ids":[4]} {}`, 400, "goes on"},
		{"POST approve", `{"ids":[` + strings.Repeat("4,", maxBody), 413, "at most"},
		{"POST approve", `{"ids":[2]}`, 409, "msg:002"},
		{"POST undo", `{"edit":"last"}`, 400, "edit cannot take"},
		{"POST restore", `{"ids":[99]}`, 404, "no message 99"},
		{"POST settings", `{"budget":0}`, 400, "budget must be at least"},
		{"POST settings", `{"thresholds":{"user":0}}`, 400, "above 0"},
	} {
		method, route, _ := strings.Cut(tc.request, " ")
		response := api.call(method, "/api/"+route, tc.body)
		assert.Equal(t, tc.status, response.Code, tc.cause)
		assert.Regexp(t, `^\{"error":".*`+tc.cause, response.Body.String())
	}
	assert.Equal(t, before, inner(conv).Revision())
}

// unreachable is a source that fails the test if it is read.
type unreachable struct {
	source
	t *testing.T
}

func (s unreachable) Read(context.Context, string, func(*contextmgr.Conversation) error) error {
	s.t.Error("the conversation was loaded")
	return nil
}

func TestAMalformedChangeLoadsNothing(t *testing.T) {
	api := client{t, (&Inspector{AllowChanges: true}).handler(&server{source: unreachable{t: t}})}
	for name, route := range routes {
		if route.post != nil {
			assert.Equal(t, http.StatusBadRequest, api.call(http.MethodPost, "/api/"+name, "{").Code, name)
		}
	}
}

func TestThePageFindsItsAssetsUnderAnyPrefix(t *testing.T) {
	_, api := weather(t, &Inspector{})
	for _, prefix := range []string{"/x", "/api", "/api/inspector", "/assets", "/assets/x", "/a:b", `/a%22b/c%20d`} {
		unescaped, err := url.PathUnescape(prefix)
		require.NoError(t, err)
		for _, handler := range []http.Handler{api.handler, http.StripPrefix(unescaped, api.handler)} {
			for _, target := range []string{prefix, prefix + "/", prefix + "?next=/a/b"} {
				mounted := client{t, handler}
				page := mounted.call(http.MethodGet, target, "", "Accept", "text/html")
				assert.Contains(t, page.Header().Get("Content-Security-Policy"), "default-src 'none'")
				links := regexp.MustCompile(`(?:href|src)="([^"]+)"`).FindAllStringSubmatch(page.Body.String(), -1)
				require.NotEmpty(t, links, target)
				for _, link := range links {
					asset, err := httptest.NewRequest(http.MethodGet, target, nil).URL.Parse(link[1])
					require.NoError(t, err)
					assert.True(t, strings.HasPrefix(asset.RequestURI(), prefix+"/assets/"), asset)
					assert.Regexp(t, "css|javascript|svg", mounted.call(http.MethodGet, asset.RequestURI(), "").Header().Get("Content-Type"))
				}
			}
		}
	}
}

func TestScriptsNeverWriteMarkup(t *testing.T) {
	scripts, err := fs.Glob(assets, "assets/*.js")
	require.NoError(t, err)
	require.NotEmpty(t, scripts)
	for _, name := range scripts {
		source, err := assets.ReadFile(name)
		require.NoError(t, err)
		assert.NotRegexp(t, `HTML|document\.write|DOMParser|eval\(|https://`, string(source), name)
	}
}

func FuzzAPI(f *testing.F) {
	f.Add("view", "offset=1&limit=2&max_text=7", "")
	f.Add("archive", "q=%ff", "")
	f.Add("search", "q=(%ff+oslo", "")
	f.Add("undo", "", `{"edit":1}`)
	f.Add("erase", "", `{"ids":[4]}`)
	f.Add("restore", "key=", `{"ids":[4,4,-1]}`)
	f.Add("settings", "", `{"budget":1,"thresholds":{"tool":1e9}}`)
	f.Fuzz(func(t *testing.T, route, rawQuery, body string) {
		_, api := weather(t, &Inspector{AllowChanges: true})
		for _, method := range []string{http.MethodPost, http.MethodGet} {
			request := httptest.NewRequest(method, "/", strings.NewReader(body))
			request.URL.Path, request.URL.RawQuery = "/api/"+route, rawQuery
			response := httptest.NewRecorder()
			api.handler.ServeHTTP(response, request)
			require.Less(t, response.Code, 500, response.Body)
			if response.Header().Get("Content-Type") == "application/json" {
				require.True(t, json.Valid(response.Body.Bytes()))
			}
		}
		api.raw("usage")
	})
}
