// Probe checks that the fit and proxy in a folder each shrink a long request.
package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/winnow/winnow/internal/testkit/strict"
)

const (
	budget   = "3000"
	question = "What comes next?"
)

func main() {
	exchange := `{"role":"user","content":"Go on."},{"role":"assistant","content":"` + strings.Repeat("And so on. ", 100) + `"},`
	request := `{"model":"gpt-4o","messages":[` + strings.Repeat(exchange, 50) + `{"role":"user","content":"` + question + `"}]}`
	for name, run := range map[string]func(program, request string) ([]byte, error){"fit": runFit, "proxy": runProxy} {
		fitted, err := run(filepath.Join(os.Args[1], name), request)
		if err != nil {
			log.Fatalf("%s: %v", name, err)
		}
		if !json.Valid(fitted) || len(fitted) > len(request)/2 || !bytes.Contains(fitted, []byte(question)) {
			log.Fatalf("%s did not fit the request: %.500s", name, fitted)
		}
	}
}

func runFit(program, request string) ([]byte, error) {
	fit := exec.Command(program, "-budget", budget)
	fit.Stdin, fit.Stderr = strings.NewReader(request), os.Stderr
	return fit.Output()
}

// runProxy returns the request as it reached the upstream.
func runProxy(program, request string) ([]byte, error) {
	var provider strict.Provider
	upstream := httptest.NewServer(&provider)
	defer upstream.Close()

	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	address := free.Addr().String()
	free.Close()
	proxy := exec.Command(program, "-listen", address, "-upstream", upstream.URL, "-budget", budget)
	proxy.Stderr = os.Stderr
	if err := proxy.Start(); err != nil {
		return nil, err
	}
	defer proxy.Process.Kill()

	for range 100 {
		time.Sleep(100 * time.Millisecond)
		response, err := http.Post("http://"+address+"/v1/chat/completions", "application/json", strings.NewReader(request))
		if err != nil {
			continue // not listening yet
		}
		response.Body.Close()
		received := slices.DeleteFunc(provider.Requests(), func(r strict.Request) bool { return r.Summary })
		if response.StatusCode != http.StatusOK || len(received) == 0 {
			return nil, fmt.Errorf("got %s, and %d requests upstream", response.Status, len(received))
		}
		return received[0].Body, nil
	}
	return nil, errors.New("it never answered")
}
