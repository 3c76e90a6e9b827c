package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/winnow/winnow/internal/accuracy"
	"github.com/winnow/winnow/internal/accuracy/chart"
)

type report struct {
	Generated     bool  `json:"generated"`
	Budget        int   `json:"budget,omitempty"`
	Conversations int   `json:"conversations"`
	Requests      int   `json:"requests"`
	OverBudget    int   `json:"requests_over_budget"`
	Needs         int   `json:"needs"`
	Passages      int   `json:"passages"`
	Plans         int   `json:"plans"`
	Answers       int   `json:"answers"`
	Strategies    []row `json:"strategies"`
}

type row struct {
	Name string `json:"name"`
	Kept int    `json:"needs_kept"`

	// Percent is nil when there are no needs.
	Percent      *float64 `json:"percent_kept"`
	PassagesKept int      `json:"passages_kept"`
	PlansKept    int      `json:"plans_kept"`
	AnswersKept  int      `json:"answers_kept"`
	Altered      int      `json:"doctored_requests"`
	Bill         float64  `json:"bill"`
	WithFetches  float64  `json:"bill_with_fetches"`
	Summaries    int      `json:"summaries"`
	Failed       int      `json:"failed_requests"`
	FirstFailure string   `json:"first_failure,omitempty"`
}

func newReport(opts options, conversations int, strategies []accuracy.Strategy, scores []accuracy.Score) report {
	r := report{
		Generated: opts.demo, Budget: opts.budget, Conversations: conversations,
		Requests: scores[0].Requests, OverBudget: scores[0].OverBudget, Needs: scores[0].Needs,
		Passages: scores[0].Passages, Plans: scores[0].Plans, Answers: scores[0].Answers,
	}
	for i, s := range scores {
		next := row{
			Name: strategies[i].Name, Kept: s.Kept, PassagesKept: s.PassagesKept, PlansKept: s.PlansKept, AnswersKept: s.AnswersKept,
			Altered: s.Altered, Bill: s.RelativeBill(), WithFetches: s.BillWithFetches(), Summaries: s.Summaries, Failed: s.Failed,
		}
		if s.Needs > 0 {
			next.Percent = new(accuracy.Percent(s.Kept, s.Needs))
		}
		if s.FirstFailure != nil {
			next.FirstFailure = s.FirstFailure.Error()
		}
		r.Strategies = append(r.Strategies, next)
	}
	return r
}

func (r report) write(opts options, stdout, stderr io.Writer) error {
	for _, s := range r.Strategies {
		if s.Failed > 0 {
			fmt.Fprintf(stderr, "replay: %s first failed in %s\n", s.Name, s.FirstFailure)
		}
	}
	encoded, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	encoded = append(encoded, '\n')
	if opts.json == "-" {
		_, err = stdout.Write(encoded)
	} else if _, err = io.WriteString(stdout, r.table()); err == nil && opts.json != "" {
		err = os.WriteFile(opts.json, encoded, 0o644)
	}
	if opts.svg != "" {
		err = errors.Join(err, r.writeChart(opts.svg))
	}
	return err
}

func (r report) table() string {
	var t strings.Builder
	fmt.Fprintf(&t, "conversations: %d, requests: %d, over budget: %d, needs in those: %d, passages: %d, plans: %d, answers: %d\n\n",
		r.Conversations, r.Requests, r.OverBudget, r.Needs, r.Passages, r.Plans, r.Answers)
	const columns = "%-18s %17s %11s %9s %7s %8s %9s %6v %10v %7v\n"
	fmt.Fprintf(&t, columns, "strategy", "bill with fetches", "needs kept", "passages", "plans", "answers", "altered", "bill", "summaries", "failed")
	for _, s := range r.Strategies {
		fmt.Fprintf(&t, columns, s.Name, fmt.Sprintf("%.2f", s.WithFetches),
			share(s.Kept, r.Needs), share(s.PassagesKept, r.Passages), share(s.PlansKept, r.Plans), share(s.AnswersKept, r.Answers),
			share(s.Altered, r.OverBudget), fmt.Sprintf("%.2f", s.Bill), s.Summaries, s.Failed)
	}
	t.WriteString("\nA need is a path, name or figure that the model was given and later used in a\n" +
		"tool call. A passage is kept if the model was shown all the old lines that its\n" +
		"edit quotes, a plan if it was shown every open item of its to-do list, and an\n" +
		"answer if it was shown the whole reply that the user last responded to. An\n" +
		"altered request shows it an earlier call with changed arguments. A bill of 1 is\n" +
		"that for sending everything, with a prompt cache. The bill with fetches adds one\n" +
		"more round for each request that lacks a passage or a need.\n")
	switch {
	case r.OverBudget == 0:
		t.WriteString("No request was over the budget: try a lower -budget.\n")
	case r.Needs+r.Passages+r.Plans+r.Answers == 0:
		t.WriteString("No request over the budget had a need, so only the bills can be compared.\n")
	}
	return t.String()
}

func share(part, whole int) string {
	if whole == 0 {
		return "-"
	}
	return fmt.Sprintf("%.1f%%", accuracy.Percent(part, whole))
}

func (r report) writeChart(name string) error {
	if r.Needs == 0 {
		return errors.New("there are no needs to chart")
	}
	panel := chart.Panel{Title: fmt.Sprintf("%d needs in %d requests over budget", r.Needs, r.OverBudget), Measure: "needs kept"}
	if r.Generated {
		panel.Title += ", from generated transcripts"
	}
	for _, s := range r.Strategies {
		panel.Points = append(panel.Points, chart.Point{Name: s.Name, Kept: *s.Percent, Bill: s.WithFetches, Ours: strings.HasPrefix(s.Name, "winnow")})
	}
	return os.WriteFile(name, chart.SVG(panel), 0o644)
}
