package contextmgr_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	cm "github.com/winnow/winnow/contextmgr"
)

const (
	allergy       = "The patient is allergic to penicillin."
	aboutAllergy  = "Which medication is unsafe given those immune reactions?"
	recallAllergy = `{"query":"unsafe medication"}`
)

// withAllergy has the allergy as msg:004, in a history that is over the budget.
func withAllergy(t *testing.T, retriever cm.RetrieverFunc) *scene {
	cfg := cm.Config{Budget: 2000, AutoRecall: true}
	if retriever != nil {
		cfg.Retriever = retriever
	}
	s := newScene(t, cfg, cm.User("Hello."), cm.Assistant("Hello."), cm.User("Read the file."), cm.Assistant(allergy),
		cm.User("And?"))
	s.talk(2) // A match lends to its neighbours.
	s.add(cm.Assistant("The medication is in the cupboard."), cm.User("Go on."))
	s.talk(20)
	s.add(cm.Assistant("Done."))
	return s
}

// findAllergy is a scripted retriever. It also names messages that it was not offered.
func findAllergy(_ context.Context, _ string, hidden []cm.Message) ([]cm.ID, error) {
	order := []cm.ID{9999, -1}
	for _, m := range hidden {
		if m.Text() == allergy {
			order = append(order, m.ID, m.ID)
		}
	}
	return order, nil
}

func TestARetrieversOrderIsMergedWithTheWords(t *testing.T) {
	for _, retriever := range []cm.RetrieverFunc{nil, findAllergy} {
		s, times := withAllergy(t, retriever), 0
		if retriever != nil {
			times = 1
		}
		s.add(cm.User(aboutAllergy))
		view := s.fit()
		for _, found := range []string{view.Messages[len(view.Messages)-1].Text(), s.Recall(recallAllergy)} {
			assert.Equal(t, times, strings.Count(found, allergy), found)
			assert.Contains(t, found, "cupboard")
		}
	}
}

func TestARetrieverThatFailsLeavesTheWords(t *testing.T) {
	outage := errors.New("simulated outage")
	s := withAllergy(t, func(context.Context, string, []cm.Message) ([]cm.ID, error) { return []cm.ID{4}, outage })
	s.add(cm.User(aboutAllergy))
	found := shownText(s.fit()) + s.Recall(recallAllergy)
	assert.Contains(t, found, "cupboard")
	assert.NotContains(t, found, allergy)
	events := s.reported(cm.EventRetrievalFailed)
	require.Len(t, events, 2)
	assert.ErrorIs(t, events[0].Err, outage)
}

func TestARetrieverMayEraseWhatItFindsAndIsNeverGivenItAgain(t *testing.T) {
	var s *scene
	var given []string
	s = withAllergy(t, func(ctx context.Context, query string, hidden []cm.Message) ([]cm.ID, error) {
		given = append(given, shownText(cm.View{Messages: hidden}))
		if len(given) == 1 {
			require.NoError(t, s.Erase(4)) // This would never return if a lock were held.
		}
		return findAllergy(ctx, query, hidden)
	})
	s.add(cm.User(aboutAllergy))
	assert.NotContains(t, shownText(s.fit())+s.Recall(recallAllergy), "penicillin")
	require.Len(t, given, 2)
	assert.Contains(t, given[0], "penicillin")
	assert.NotContains(t, given[1], "penicillin")
}

func TestARetrieverIsNotAskedUntilItIsNeeded(t *testing.T) {
	s := newScene(t, cm.Config{Budget: 2000, AutoRecall: true, Retriever: cm.RetrieverFunc(func(context.Context, string, []cm.Message) ([]cm.ID, error) {
		t.Error("nothing is hidden")
		return nil, nil
	})}, cm.User("Hello."), cm.Assistant(allergy), cm.User(aboutAllergy))
	s.fit()
	s.Recall(recallAllergy)
}
