package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/winnow/winnow/contextmgr"
)

// probeKey is like no key of the transport's.
const probeKey = "proxy probe"

// checkStore writes a conversation and deletes it, so that a store which cannot
// work stops the proxy before any request does.
func checkStore(ctx context.Context, s contextmgr.Store) error {
	channels, err := contextmgr.NewChannels(contextmgr.ChannelsConfig{
		Store: s, Config: func(string) contextmgr.Config { return contextmgr.Config{Budget: 1000} },
	})
	if err != nil {
		return err
	}
	key := probeKey + rand.Text()
	err = channels.Update(ctx, key, func(conv *contextmgr.Conversation) error {
		_, err := conv.Add(contextmgr.User("probe"))
		return err
	})
	if err != nil {
		return err
	}
	return channels.Delete(ctx, key)
}

// health answers 200 while the proxy can serve requests, until running ends.
func health(running context.Context, channels *contextmgr.Channels, failOpen bool) http.Handler {
	const patience = 2 * time.Second
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), patience)
		defer cancel()
		err := channels.Read(ctx, probeKey, func(*contextmgr.Conversation) error { return nil })
		switch {
		case running.Err() != nil:
			http.Error(w, "shutting down", http.StatusServiceUnavailable)
		case err == nil || errors.Is(err, contextmgr.ErrNotFound):
			fmt.Fprintln(w, "ok")
		case failOpen:
			fmt.Fprintln(w, "the store is unavailable; fitting from memory")
		default:
			http.Error(w, "the store is unavailable", http.StatusServiceUnavailable)
		}
	})
}
