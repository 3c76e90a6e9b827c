package tokenizer_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/winnow/winnow/internal/testkit/bench"
	"github.com/winnow/winnow/tokenizer"
)

func BenchmarkCount(b *testing.B) {
	texts := append(bench.Texts(b), bench.Runs()...)
	for _, e := range exactEncodings() {
		for _, text := range texts {
			b.Run(e.name+"/"+text.Name, func(b *testing.B) {
				bench.Speed(b, text.Body,
					bench.Counter{Name: "winnow", Count: e.ours.Count},
					bench.Counter{Name: "pkoukk", Count: e.pkoukk.Count})
			})
		}
	}
}

func BenchmarkFirstCount(b *testing.B) {
	for _, encoding := range []string{"O200K", "CL100K"} {
		b.Run(strings.ToLower(encoding), func(b *testing.B) {
			bench.FirstCount(b, bench.Winnow(encoding), bench.Program{
				Name:    "pkoukk",
				Imports: []string{"github.com/winnow/winnow/tokenizer/codec"},
				Count:   "return codec." + encoding + "().Count(text)",
			})
		})
	}
}

// BenchmarkLongRun shows that the speed holds, and that nothing is allocated,
// as an unbroken run grows a hundredfold.
func BenchmarkLongRun(b *testing.B) {
	for _, run := range bench.Runs() {
		for _, times := range []int{1, 10, 100} {
			text := strings.Repeat(run.Body, times)
			b.Run(fmt.Sprintf("%s/%dKB", run.Name, len(text)/1000), func(b *testing.B) {
				bench.Speed(b, text, bench.Counter{Name: "winnow", Count: tokenizer.O200K().Count})
			})
		}
	}
}
