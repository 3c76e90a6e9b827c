// Proxy keeps agents in any language inside their context window. Point an
// SDK's base URL at it, and it fits each request on the way to the provider.
//
//	proxy -upstream https://api.openai.com [-listen ADDR] [-budget N] [-store DIR] [-inspect ADDR]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"runtime/debug"
	"sync"
	"syscall"
	"time"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/inspect"
	"github.com/winnow/winnow/contextmgr/transport"
)

const (
	headerTimeout = 30 * time.Second
	idleTimeout   = 2 * time.Minute
	closeTimeout  = 10 * time.Second
)

func main() {
	// Large bodies are most of the heap, and the default would let it double.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(10)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal ends the program at once.
	status := run(ctx, os.Args[1:], os.Stderr)
	stop()
	os.Exit(status)
}

func run(ctx context.Context, args []string, stderr io.Writer) int {
	logger := log.New(stderr, "proxy: ", 0)
	opts, err := parseOptions(args, stderr)
	if errors.Is(err, flag.ErrHelp) {
		return 0
	}
	if err != nil {
		logger.Print(err)
		return 2
	}
	if err := serve(ctx, opts, logger); err != nil {
		logger.Print(err)
		return 1
	}
	return 0
}

// serve runs until ctx ends, and then lets the requests in progress finish.
func serve(ctx context.Context, opts options, logger *log.Logger) error {
	inspector := &inspect.Inspector{AllowChanges: true}
	counts := newMetrics()
	var warned sync.Once
	manager, err := opts.newTransport(ctx, func(e contextmgr.Event) {
		counts.onEvent(e)
		if opts.logEvent(logger, e); opts.inspect != "" {
			inspector.OnEvent(e)
		}
	}, func(_ context.Context, r transport.Report) {
		counts.onRequest(r)
		opts.logReport(logger, r)
		if r.Uncached {
			warned.Do(func() { logUncached(logger, r) })
		}
	})
	if err != nil {
		return err
	}
	failed := make(chan error, 2)
	handler := newHandler(opts.upstream, accountGuard{opts.accountHeader, manager}, logger)
	if opts.observe {
		handler = newForwarder(opts.upstream, manager, logger) // No limit of ours may fail a request.
	}
	proxy, err := start(opts.listen, opts.guard(handler), logger, failed)
	if err != nil {
		return fmt.Errorf("-listen: %w", err)
	}
	defer proxy.Close()
	banner := fmt.Sprintf("listening on http://%s, forwarding to %s://%s", proxy.Addr, opts.upstream.Scheme, opts.upstream.Host)
	if opts.inspect != "" {
		routes := opts.inspectRoutes(inspector.Handler(manager.Channels()), counts, health(ctx, manager.Channels(), opts.failOpen))
		page, err := start(opts.inspect, routes, logger, failed)
		if err != nil {
			return fmt.Errorf("-inspect: %w", err)
		}
		defer page.Close()
		if banner += ", inspector on http://" + page.Addr; !opts.servesInspector() {
			banner += " (only /metrics and /healthz, since " + tokenVariable + " is not set)"
		}
	}
	if opts.observe {
		banner += " (observing only, and storing nothing)"
	}
	logger.Print(banner)

	var sweeps <-chan time.Time
	if opts.expire > 0 {
		sweeps = time.Tick(min(max(opts.expire/4, 10*time.Millisecond), time.Hour))
		sweep(ctx, manager.Channels(), opts.expire, logger)
	}
	for {
		select {
		case err := <-failed:
			return err
		case <-sweeps:
			sweep(ctx, manager.Channels(), opts.expire, logger)
		case <-ctx.Done():
			return shutDown(proxy, manager.Channels(), opts.drain, logger)
		}
	}
}

func sweep(ctx context.Context, channels *contextmgr.Channels, idle time.Duration, logger *log.Logger) {
	if keys, err := channels.Sweep(ctx, idle); err != nil && ctx.Err() == nil {
		logger.Printf("-expire: %v", err)
	} else if len(keys) > 0 {
		logger.Printf("EXPIRED conversations=%d", len(keys))
	}
}

// shutDown cuts the replies that outlast drain. That was asked for, so it is no failure.
func shutDown(proxy *http.Server, channels *contextmgr.Channels, drain time.Duration, logger *log.Logger) error {
	draining, cancel := context.WithTimeout(context.Background(), drain)
	defer cancel()
	if proxy.Shutdown(draining) != nil {
		logger.Printf("cutting the replies that did not finish within -drain %v", drain)
		proxy.Close()
	}
	closing, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	return channels.Close(closing)
}

// start returns a running server whose Addr has the port that was chosen.
func start(address string, handler http.Handler, logger *log.Logger, failed chan<- error) (*http.Server, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	host, _, _ := net.SplitHostPort(address)
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	server := &http.Server{
		Addr: net.JoinHostPort(host, port), Handler: handler, ErrorLog: logger,
		ReadHeaderTimeout: headerTimeout, IdleTimeout: idleTimeout,
	}
	go func() { failed <- server.Serve(listener) }()
	return server, nil
}
