package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/winnow/winnow/contextmgr"
)

const (
	batchSize   = 64
	longestText = 6000 // bytes, which stays within the usual limit of 8,192 tokens
	mostMatches = 5
)

// embeddings ranks one conversation's messages with an OpenAI-compatible /embeddings endpoint.
type embeddings struct {
	baseURL, apiKey, model string

	// least is the cosine below which a message is not related. It depends on the model.
	least float64

	mu sync.Mutex

	// vectors go by text, so that a message which its client rewrites is embedded anew.
	vectors map[string][]float64
}

// Retrieve embeds the query, and each message the first time that it is offered.
func (e *embeddings) Retrieve(ctx context.Context, query string, hidden []contextmgr.Message) ([]contextmgr.ID, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	// What is no longer offered may have been erased, so it is not kept.
	known, texts := e.vectors, map[contextmgr.ID]string{}
	e.vectors = map[string][]float64{}
	var missing []string
	for _, m := range hidden {
		text := shorten(m.Text())
		if _, seen := e.vectors[text]; text != "" && !seen {
			if e.vectors[text] = known[text]; known[text] == nil {
				missing = append(missing, text)
			}
		}
		texts[m.ID] = text
	}
	for batch := range slices.Chunk(missing, batchSize) {
		vectors, err := e.embed(ctx, batch)
		if err != nil {
			return nil, err
		}
		for i, text := range batch {
			e.vectors[text] = vectors[i]
		}
	}
	asked, err := e.embed(ctx, []string{shorten(query)})
	if err != nil {
		return nil, err
	}

	var order []contextmgr.ID
	likeness := map[contextmgr.ID]float64{}
	for _, m := range hidden {
		if likeness[m.ID] = cosine(asked[0], e.vectors[texts[m.ID]]); likeness[m.ID] >= e.least {
			order = append(order, m.ID)
		}
	}
	slices.SortStableFunc(order, func(a, b contextmgr.ID) int { return cmp.Compare(likeness[b], likeness[a]) })
	return order[:min(len(order), mostMatches)], nil
}

func shorten(text string) string {
	return strings.TrimSpace(strings.ToValidUTF8(text[:min(len(text), longestText)], ""))
}

func cosine(a, b []float64) float64 {
	var dot, aa, bb float64
	for i := range min(len(a), len(b)) {
		dot, aa, bb = dot+a[i]*b[i], aa+a[i]*a[i], bb+b[i]*b[i]
	}
	if dot == 0 {
		return 0
	}
	return dot / math.Sqrt(aa*bb)
}

type embedding struct {
	Index  int       `json:"index"`
	Vector []float64 `json:"embedding"`
}

// embed returns a vector for each text.
func (e *embeddings) embed(ctx context.Context, texts []string) ([][]float64, error) {
	body, err := json.Marshal(map[string]any{"model": e.model, "input": texts})
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, strings.TrimSuffix(e.baseURL, "/")+"/embeddings", bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	if e.apiKey != "" {
		req.Header.Set("Authorization", "Bearer "+e.apiKey)
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		cause, _ := io.ReadAll(io.LimitReader(resp.Body, 500))
		return nil, fmt.Errorf("embeddings: %s: %s", resp.Status, bytes.TrimSpace(cause))
	}
	var reply struct{ Data []embedding }
	if err := json.NewDecoder(resp.Body).Decode(&reply); err != nil {
		return nil, fmt.Errorf("embeddings: reading the reply: %w", err)
	}
	if len(reply.Data) != len(texts) {
		return nil, fmt.Errorf("embeddings: got %d vectors for %d texts", len(reply.Data), len(texts))
	}
	slices.SortStableFunc(reply.Data, func(a, b embedding) int { return a.Index - b.Index })
	vectors := make([][]float64, len(texts))
	for i, d := range reply.Data {
		vectors[i] = d.Vector
	}
	return vectors, nil
}
