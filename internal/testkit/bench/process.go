package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Program is a program that prints the token count of its argument.
type Program struct {
	Name    string
	Imports []string
	// Count is the body of a func(text string) int.
	Count string
}

// Baseline counts bytes, to show what a program costs with no tokenizer.
func Baseline() Program { return Program{Name: "baseline", Count: "return len(text)"} }

// Winnow counts with the function of package tokenizer that has this name.
func Winnow(encoding string) Program {
	return Program{
		Name:    "winnow",
		Imports: []string{"github.com/winnow/winnow/tokenizer"},
		Count:   "return tokenizer." + encoding + "().Count(text)",
	}
}

// Build compiles p against the current module and returns the executable's path.
func (p Program) Build(tb testing.TB) string {
	tb.Helper()
	source := "package main\nimport \"os\"\n"
	for _, path := range p.Imports {
		source += fmt.Sprintf("import %q\n", path)
	}
	source += "func main() { println(count(os.Args[1])) }\nfunc count(text string) int {\n" + p.Count + "\n}\n"
	dir := tb.TempDir()
	main, executable := filepath.Join(dir, "main.go"), filepath.Join(dir, "count.exe")
	require.NoError(tb, os.WriteFile(main, []byte(source), 0o600))
	output, err := exec.Command("go", "build", "-o", executable, main).CombinedOutput()
	require.NoError(tb, err, "%s", output)
	return executable
}

// FirstCount reports, for each program, the processor time of a whole run that
// counts one sentence, how many times less the first takes, and how much larger
// the executable is than [Baseline].
func FirstCount(b *testing.B, programs ...Program) {
	baseline := fileSize(b, Baseline().Build(b))
	executables := make([]string, len(programs))
	for i, program := range programs {
		executables[i] = program.Build(b)
	}
	times := make([][]time.Duration, len(programs))
	counts := make([]string, len(programs))
	for b.Loop() {
		for i, executable := range executables {
			command := exec.Command(executable, "Winnow the chaff from the grain.")
			command.Env = append(os.Environ(), "GOMAXPROCS=1")
			output, err := command.CombinedOutput()
			require.NoError(b, err, "%s", output)
			counts[i] = string(output)
			times[i] = append(times[i], command.ProcessState.UserTime()+command.ProcessState.SystemTime())
		}
	}
	b.ReportMetric(0, "ns/op")
	for i, program := range programs {
		b.ReportMetric(median(times[i]).Seconds()*1e3, program.Name+"-ms")
		b.ReportMetric(float64(fileSize(b, executables[i])-baseline)/1e6, program.Name+"-binary-MB")
		if i > 0 {
			require.Equal(b, counts[0], counts[i], "%s counts differently", program.Name)
			b.ReportMetric(float64(median(times[i]))/float64(median(times[0])), "x-"+program.Name)
		}
	}
}

func fileSize(tb testing.TB, path string) int64 {
	tb.Helper()
	info, err := os.Stat(path)
	require.NoError(tb, err)
	return info.Size()
}
