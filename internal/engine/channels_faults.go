package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/winnow/winnow/internal/history"
)

// LoadError says which conversation could not be loaded.
type LoadError struct {
	Key string
	error
}

func (e *LoadError) Unwrap() error { return e.error }

func (s *Channels) SetAside(ctx context.Context, key string) error {
	return s.withState(ctx, key, func(ch *channel) error {
		store, ok := s.cfg.Store.(AsideStore)
		if !ok {
			err := s.catchUp(ctx, ch)
			if errors.Is(err, ErrDamaged) {
				return fmt.Errorf("%w; setting it aside is an %w, as %T is no AsideStore", err, errors.ErrUnsupported, s.cfg.Store)
			}
			return err
		}
		var replayErr error
		err := store.SetAside(ctx, key, func(batches []Batch) bool {
			var trial *Conversation
			if trial, replayErr = s.newConversation(key); replayErr == nil {
				replayErr = new(storedLog).replay(trial, batches)
			}
			return errors.Is(replayErr, ErrDamaged)
		})
		if err != nil {
			return fmt.Errorf("contextmgr: setting %.80q aside: %w", key, storeFault(ctx, err))
		}
		if errors.Is(replayErr, ErrDamaged) {
			return nil
		}
		return replayErr
	})
}

// storeFault marks as an outage any error of the Store that has no other cause.
func storeFault(ctx context.Context, err error) error {
	if err == nil || ctx.Err() != nil || unreadable(err) || errors.Is(err, ErrConflict) || errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return fmt.Errorf("%w: %w", ErrUnavailable, err)
}

// listingFault is storeFault for a list, which one conversation cannot spoil.
func listingFault(ctx context.Context, err error) error {
	if err == nil || unreadable(err) {
		return nil
	}
	return fmt.Errorf("contextmgr: listing conversations: %w", storeFault(ctx, err))
}

func unreadable(err error) bool {
	return errors.Is(err, ErrDamaged) || errors.Is(err, ErrNewerFormat)
}

// replayFault says why the first of the batches could not be applied.
func replayFault(err error, batches []Batch) error {
	return fmt.Errorf("%w: batch %d: %w", faultOf(batches...), batches[0].Seq, err)
}

// faultOf does not call a log damaged if a newer release has written to it.
func faultOf(batches ...Batch) error {
	for _, batch := range batches {
		var doc history.Document
		_ = json.Unmarshal(batch.Data, &doc) // A newer format may decode only in part.
		if doc.Version > history.FormatVersion {
			return ErrNewerFormat
		}
	}
	return ErrDamaged
}
