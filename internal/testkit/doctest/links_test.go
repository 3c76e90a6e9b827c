package doctest

import (
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	localLink   = regexp.MustCompile(`\]\(([^):]+)\)`)
	pageInCode  = regexp.MustCompile(`\bdocs/[\w-]+\.md(#[\w-]+)?`)
	codeBlock   = regexp.MustCompile("(?ms)^```.*?^```")
	heading     = regexp.MustCompile(`(?m)^#{1,6} +(.*?)\s*$`)
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
)

// anchors names a page's headings as GitHub does.
func anchors(page string) (names []string) {
	seen := map[string]int{}
	for _, match := range heading.FindAllStringSubmatch(codeBlock.ReplaceAllString(page, ""), -1) {
		name := strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-")
		if seen[name]++; seen[name] > 1 {
			name = fmt.Sprintf("%s-%d", name, seen[name]-1)
		}
		names = append(names, name)
	}
	return names
}

// follow says why a link in the file from leads nowhere.
func follow(files fs.FS, from, link string) error {
	target, anchor, hasAnchor := strings.Cut(link, "#")
	if target != "" {
		from = path.Join(path.Dir(from), target)
	}
	if !hasAnchor {
		_, err := fs.Stat(files, from)
		return err
	}
	page, err := fs.ReadFile(files, from)
	if err == nil && !slices.Contains(anchors(string(page)), anchor) {
		return fmt.Errorf("%s has no heading #%s", from, anchor)
	}
	return err
}

func TestFollowTellsGoodLinksFromBad(t *testing.T) {
	files := fstest.MapFS{
		"README.md": {},
		"docs/a.md": {Data: []byte("# Why `Fit`, and not `-no_clip`?\r\n```sh\n# a comment\n```\n## Flags\n### Flags\n")},
	}
	for _, link := range []string{"../README.md", "../docs", "#flags", "a.md#flags-1", "#why-fit-and-not--no_clip"} {
		assert.NoError(t, follow(files, "docs/a.md", link))
	}
	for _, link := range []string{"README.md", "b.md#flags", "../README.md#flags", "#flags-2", "#Flags", "#a-comment"} {
		assert.Error(t, follow(files, "docs/a.md", link), link)
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	for _, page := range pages(t) {
		for _, link := range localLink.FindAllStringSubmatch(codeBlock.ReplaceAllString(read(t, page), ""), -1) {
			assert.NoError(t, follow(repository, page, link[1]), "a link in %s", page)
		}
	}
}

func TestCodeNamesPagesThatExist(t *testing.T) {
	require.NoError(t, fs.WalkDir(repository, ".", func(name string, _ fs.DirEntry, err error) error {
		// Tests and their kit make up paths for scripted agents.
		if err == nil && strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go") && !strings.HasPrefix(name, "internal/testkit/") {
			for _, link := range pageInCode.FindAllString(read(t, name), -1) {
				assert.NoError(t, follow(repository, "README.md", link), "a page that %s names", name)
			}
		}
		return err
	}))
}

func TestTheReadmeListsEveryPage(t *testing.T) {
	readme := read(t, "README.md")
	for _, page := range pages(t) {
		assert.True(t, page == "README.md" || strings.Contains(readme, "]("+page+") |"), "the README's table lacks %s", page)
	}
}
