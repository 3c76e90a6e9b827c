package transport_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/store"
	"github.com/winnow/winnow/contextmgr/transport"
)

func Example() {
	// A scripted provider.
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"choices":[{"message":{"content":"Oslo."}}]}`)
	}))
	defer provider.Close()

	managed, err := transport.New(transport.Config{Budget: 32_000})
	if err != nil {
		log.Fatal(err)
	}
	client := managed.Client() // give this to the SDK

	resp, err := client.Post(provider.URL+"/v1/chat/completions", "application/json",
		strings.NewReader(`{"model":"gpt-4o","messages":[{"role":"user","content":"Which is coldest?"}]}`))
	if err != nil {
		log.Fatal(err)
	}
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(string(reply))
	// Output: {"choices":[{"message":{"content":"Oslo."}}]}
}

// askOnce sends one question through managed, to a scripted provider.
func askOnce(ctx context.Context, managed *transport.Transport) {
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"choices":[{"message":{"content":"Oslo."}}]}`)
	}))
	defer provider.Close()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, provider.URL+"/v1/chat/completions",
		strings.NewReader(`{"model":"gpt-4o","messages":[{"role":"user","content":"Which is coldest?"}]}`))
	if err != nil {
		log.Fatal(err)
	}
	resp, err := managed.Client().Do(req)
	if err != nil {
		log.Fatal(err)
	}
	resp.Body.Close()
}

func ExampleConfig() {
	managed, err := transport.New(transport.Config{
		Budget: 32_000,
		Configure: func(key string, cfg *contextmgr.Config) {
			cfg.Pruner = nil // do not ask the model what to forget
			cfg.UnmaskedTools = []string{"read_plan"}
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	askOnce(context.Background(), managed)
	// Output:
}

func ExampleConfig_events() {
	managed, err := transport.New(transport.Config{
		Budget: 32_000,
		OnEvent: func(e contextmgr.Event) {
			fmt.Println(e.Kind, e.Detail)
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	askOnce(context.Background(), managed)
	// Output:
	// MESSAGE_ADDED user
	// MESSAGE_ADDED assistant
}

func ExampleReport() {
	managed, err := transport.New(transport.Config{
		Budget: 32_000,
		OnRequest: func(ctx context.Context, r transport.Report) {
			fmt.Println(r.Model, r.Status, "saved tokens:", r.TokensSaved > 0)
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	// So short a request saves nothing, and pays for the pruning instructions.
	askOnce(context.Background(), managed)
	// Output: gpt-4o 200 saved tokens: false
}

func ExampleWithConversation() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "winnow")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	files, err := store.OpenFiles(dir)
	if err != nil {
		log.Fatal(err)
	}
	managed, err := transport.New(transport.Config{Budget: 32_000, Store: files})
	if err != nil {
		log.Fatal(err)
	}

	ctx = transport.WithConversation(ctx, "ticket-4711")
	askOnce(ctx, managed)

	keys, err := managed.Keys(ctx, "ticket-4711", nil)
	fmt.Println(len(keys), err)
	// Output: 1 <nil>
}
