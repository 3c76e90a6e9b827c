// Chat is a streaming chat with the inspector beside it, so that you can watch a
// conversation forget.
//
//	chat [-listen ADDR] [-store DIR] [-budget N]
//
// It talks to the OpenAI-compatible server that OPENAI_BASE_URL, OPENAI_API_KEY
// and OPENAI_MODEL name. With neither of the first two set, a scripted model
// plays the suggested prompts.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/store"
	"github.com/winnow/winnow/examples/internal/hostguard"
	"github.com/winnow/winnow/examples/internal/openai"
	"github.com/winnow/winnow/examples/internal/weather"
)

func main() {
	listen := flag.String("listen", "localhost:8080", "the `address` to serve on")
	dir := flag.String("store", "", "a `folder` to keep the chat in, so that it survives a restart")
	budget := flag.Int("budget", 3000, "the most `tokens` that a request and its reply may take")
	flag.Parse()
	if flag.NArg() > 0 {
		fmt.Fprintf(os.Stderr, "chat: unexpected argument %q\n", flag.Arg(0))
		flag.Usage()
		os.Exit(2)
	}
	if err := run(*listen, *dir, *budget); err != nil {
		fmt.Fprintln(os.Stderr, "chat:", err)
		os.Exit(1)
	}
}

func run(listen, dir string, budget int) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	var kept contextmgr.Store
	if dir != "" {
		files, err := store.OpenFiles(dir)
		if err != nil {
			return err
		}
		kept = files
	}
	var model weather.Model = scripted{weather.Scripted{Pause: 30 * time.Millisecond}}
	modelName := scriptedName
	if client, ok := openai.FromEnv(os.Getenv); ok {
		model, modelName = client, client.Model
	}
	chat, err := newAgent(ctx, model, modelName, budget, kept)
	if err != nil {
		return err
	}

	listener, err := net.Listen("tcp", listen)
	if err != nil {
		return fmt.Errorf("%w; choose another address with -listen", err)
	}
	fmt.Printf("Chat with %s at %s\n", modelName, address(listen, listener))
	server := &http.Server{
		Handler:           hostguard.Only(listen, newHandler(chat)),
		ReadHeaderTimeout: 10 * time.Second,
		// An interrupt ends a reply that is still streaming.
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	if err := server.Shutdown(grace); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	// Browsers hold spare connections open, and every step is stored already.
	return server.Close()
}

// address is a URL that the host guard accepts, with the port that was given out.
func address(listen string, listener net.Listener) string {
	host, _, _ := net.SplitHostPort(listen)
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "localhost"
	}
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	return "http://" + net.JoinHostPort(host, port)
}
