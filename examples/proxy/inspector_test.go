package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/internal/testkit/strict"
)

func TestOffLoopbackTheInspectorNeedsItsToken(t *testing.T) {
	const password = "Basic YW55OnNlc2FtZQ==" // any:sesame
	for _, c := range []struct {
		address, token, given string
		want                  int
	}{
		{":8788", "", "", 200},
		{"0.0.0.0:8788", "", "", 403},
		{"[::]:8788", " \n", "Bearer ", 403},
		{"0.0.0.0:8788", "sesame", "", 401},
		{"0.0.0.0:8788", "sesame", "Bearer sesam", 401},
		{"0.0.0.0:8788", "sesame\n", "Bearer sesame", 200},
		{"0.0.0.0:8788", "sesame", password, 200},
		{":8788", "sesame", "", 401},
	} {
		t.Setenv(tokenVariable, c.token)
		opts, err := parseOptions([]string{"-upstream", "http://provider.invalid", "-inspect", c.address}, io.Discard)
		require.NoError(t, err)
		ok := http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})
		for route, want := range map[[2]string]int{
			{"GET", "/"}: c.want, {"GET", "/assets/main.js"}: c.want, {"GET", "/api/overview"}: c.want, {"POST", "/api/erase"}: c.want,
			{"GET", "/metrics/api/overview"}: c.want, {"GET", "/metrics"}: 200, {"GET", "/healthz"}: 200,
		} {
			req, answer := httptest.NewRequest(route[0], "http://localhost"+route[1], nil), httptest.NewRecorder()
			req.Header.Set("Authorization", c.given)
			opts.inspectRoutes(ok, ok, ok).ServeHTTP(answer, req)
			assert.Equal(t, want, answer.Code, "%+v %v", c, route)
		}
	}
}

func TestTheProgramAsksForTheTokenAndServesMetricsWithoutIt(t *testing.T) {
	t.Setenv(tokenVariable, "sesame")
	r := startProgram(t, &strict.Provider{})
	for path, want := range map[string]int{"/api/overview": 401, "/metrics": 200, "/healthz": 200} {
		status, _ := r.get(t, path)
		assert.Equal(t, want, status, path)
	}
	assert.NotContains(t, r.await(t, "inspector on"), "sesame")
}
