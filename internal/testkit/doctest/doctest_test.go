package doctest

import (
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	repository = os.DirFS("../../..")
	goSnippet  = regexp.MustCompile("(?s)```go\r?\n(.*?)```")
)

func read(t *testing.T, name string) string {
	data, err := fs.ReadFile(repository, name)
	require.NoError(t, err)
	return string(data)
}

func pages(t *testing.T) []string {
	names, err := fs.Glob(repository, "docs/*.md")
	require.NoError(t, err)
	require.NotEmpty(t, names)
	return append(names, "README.md")
}

func foldSpace(code string) string { return strings.Join(strings.Fields(code), " ") }

func TestSnippetsComeFromCodeThatCompiles(t *testing.T) {
	var code strings.Builder
	require.NoError(t, fs.WalkDir(repository, ".", func(name string, _ fs.DirEntry, err error) error {
		if err == nil && strings.HasSuffix(name, ".go") {
			code.WriteString(foldSpace(read(t, name)))
		}
		return err
	}))
	for _, page := range pages(t) {
		for _, snippet := range goSnippet.FindAllStringSubmatch(read(t, page), -1) {
			assert.True(t, strings.Contains(code.String(), foldSpace(snippet[1])), "%s has code that no Go file has:\n%s", page, snippet[1])
		}
	}
}
