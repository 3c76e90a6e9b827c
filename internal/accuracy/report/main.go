// Command report turns the output of the accuracy benchmarks into the tables and
// the chart of docs/benchmarks.md.
//
//	go run ./internal/accuracy/report -svg docs/accuracy.svg < accuracy.txt
package main

import (
	"bufio"
	"flag"
	"fmt"
	"io"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/winnow/winnow/internal/accuracy"
	"github.com/winnow/winnow/internal/accuracy/chart"
)

func main() {
	svg := flag.String("svg", "", "write the chart to this `file`")
	half := flag.String("half", accuracy.HeldOut, "the `half` of the recordings to report: tuning or held-out")
	flag.Parse()
	if err := run(os.Stdin, os.Stdout, *half, *svg); err != nil {
		fmt.Fprintln(os.Stderr, "report:", err)
		os.Exit(1)
	}
}

func run(in io.Reader, out io.Writer, half, svg string) error {
	r, err := read(in, half)
	if err != nil {
		return err
	}
	if len(r.strategies["corpus"]) == 0 {
		return fmt.Errorf("the input has no results from the %s half of the corpus", half)
	}
	for _, source := range []string{"corpus", "generated"} {
		for _, work := range accuracy.Works() {
			r.strategyTable(out, source, work.Name)
		}
	}
	r.suggestionTable(out, "model-labelled/coding", "model-labelled/support", "scripted/mixed")
	if svg == "" {
		return nil
	}
	return os.WriteFile(svg, chart.SVG(r.panels()...), 0o644)
}

// metrics are a benchmark's figures by unit.
type metrics map[string]float64

func (m metrics) kept() float64 { return m["%needs-kept"] }

type results struct {
	// byName leaves out the name of the benchmark function, and the half.
	byName map[string]metrics

	// strategies are in the order of the input, by source.
	strategies map[string][]string
}

var resultLine = regexp.MustCompile(`^BenchmarkAccuracy\w*/(\S+?)(?:-\d+)?\s+\d+\s+(.+)$`)

// read leaves out the results from the corpus's other half.
func read(in io.Reader, half string) (results, error) {
	r := results{map[string]metrics{}, map[string][]string{}}
	lines := bufio.NewScanner(in)
	for lines.Scan() {
		match := resultLine.FindStringSubmatch(lines.Text())
		if match == nil {
			continue
		}
		name, fields, m := match[1], strings.Fields(match[2]), metrics{}
		for i := 0; i+1 < len(fields); i += 2 {
			value, err := strconv.ParseFloat(fields[i], 64)
			if err != nil {
				return r, fmt.Errorf("%s: %w", name, err)
			}
			m[fields[i+1]] = value
		}
		source, strategy := strings.Split(name, "/")[0], path.Base(name)
		if source == "corpus" {
			if path.Base(path.Dir(name)) != half {
				continue
			}
			name = strings.Replace(name, "/"+half+"/", "/", 1)
		}
		if !slices.Contains(r.strategies[source], strategy) {
			r.strategies[source] = append(r.strategies[source], strategy)
		}
		r.byName[name] = m
	}
	return r, lines.Err()
}

func label(strategy string) string {
	return strings.NewReplacer("winnow-no-", "Winnow, no ", "winnow", "Winnow", "fifo", "FIFO", "-", " ").Replace(strategy)
}

// column is a figure that the benchmarks report.
type column struct{ heading, unit, format string }

func columns() []column {
	const share, ratio = " %.1f%%", " %.3f"
	return []column{
		{"bill with fetches", "bill-with-fetches", ratio},
		{"passages", "%passages-kept", share}, {"answers", "%answers-kept", share}, {"plans", "%plans-kept", share},
		{"needs", "%needs-kept", share}, {"evidence", "%evidence-kept", share}, {"altered calls", "%altered", share},
		{"bill", "bill", ratio}, {"failed", "failed", " %.0f"},
	}
}

// strategyTable leaves out the columns and the strategies that have no figure.
func (r results) strategyTable(out io.Writer, source, work string) {
	cell := func(strategy string, c column) string {
		if figure, ok := r.byName[source+"/"+work+"/"+strategy][c.unit]; ok {
			return fmt.Sprintf(c.format, figure)
		}
		return ""
	}
	filled := slices.DeleteFunc(columns(), func(c column) bool {
		return !slices.ContainsFunc(r.strategies[source], func(strategy string) bool { return cell(strategy, c) != "" })
	})
	if len(filled) == 0 {
		return
	}
	fmt.Fprintf(out, "| %s, %s |", source, work)
	for _, c := range filled {
		fmt.Fprintf(out, " %s |", c.heading)
	}
	fmt.Fprintf(out, "\n|---|%s\n", strings.Repeat("--:|", len(filled)))
	for _, strategy := range r.strategies[source] {
		row := ""
		for _, c := range filled {
			row += cell(strategy, c) + " |"
		}
		if strings.Trim(row, " |") != "" {
			fmt.Fprintf(out, "| %s |%s\n", label(strategy), row)
		}
	}
	fmt.Fprintln(out)
}

func (r results) suggestionTable(out io.Writer, sets ...string) {
	fmt.Fprintln(out, "| suggestions | threshold | precision | recall | no record: freed | kept | FIFO kept | record: freed | kept | FIFO kept | FIFO with record: freed | kept |")
	fmt.Fprintln(out, "|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|")
	for _, set := range sets {
		for _, threshold := range []string{"0.5", "0.6", "0.7", "0.8", "0.9"} {
			name := set + "/" + threshold
			bare, record, fifo := r.byName[name+"/no-record"], r.byName[name+"/record"], r.byName[name+"/fifo-with-record"]
			if bare == nil || record == nil || fifo == nil {
				continue
			}
			fmt.Fprintf(out, "| %s | %s |", strings.Replace(set, "/", ", ", 1), threshold)
			for _, figure := range []float64{
				bare["%precision"], bare["%recall"], bare["%freed"], bare.kept(), bare["%fifo-kept"],
				record["%freed"], record.kept(), record["%fifo-kept"], fifo["%freed"], fifo.kept(),
			} {
				fmt.Fprintf(out, " %.0f%% |", figure)
			}
			fmt.Fprintln(out)
		}
	}
}

// panels has a plot for each of the corpus's measures that the input holds.
func (r results) panels() (panels []chart.Panel) {
	for _, plot := range []struct{ work, title, measure string }{
		{"coding", "Coding agents, budget 16,000: the text to be edited", "passages"},
		{"coding", "Coding agents, budget 16,000: open to-do items", "plans"},
		{"coding", "Coding agents, budget 16,000: paths and names", "needs"},
		{"coding-32k", "Coding agents, budget 32,000: the text to be edited", "passages"},
		{"coding-32k", "Coding agents, budget 32,000: the reply that the user responds to", "answers"},
		{"coding-64k", "Coding agents, budget 64,000: the text to be edited", "passages"},
		{"codex", "Codex, budget 32,000: the text to be edited", "passages"},
		{"support", "Support dialogues, budget about a third of the history", "needs"},
		{"chat", "Long chats, budget 4,000", "evidence"},
	} {
		panel := chart.Panel{Title: plot.title, Measure: plot.measure + " kept"}
		for _, strategy := range r.strategies["corpus"] {
			m := r.byName["corpus/"+plot.work+"/"+strategy]
			if kept, ok := m["%"+plot.measure+"-kept"]; ok {
				panel.Points = append(panel.Points,
					chart.Point{Name: label(strategy), Kept: kept, Bill: m["bill-with-fetches"], Ours: strings.HasPrefix(strategy, "winnow")})
			}
		}
		if panel.Points != nil {
			panels = append(panels, panel)
		}
	}
	return panels
}
