package apis_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/internal/provider/apis"
)

const module, providers = "github.com/winnow/winnow/", "internal/provider/"

// sources parses the module's code, less its tests and the test kit, which is
// meant to know each API by itself.
func sources(t *testing.T) map[string]*ast.File {
	files, root := map[string]*ast.File{}, os.DirFS("../../..")
	require.NoError(t, fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if name == "internal/testkit" || name == "examples/integrations" {
			return fs.SkipDir
		}
		if err == nil && strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go") {
			files[name], err = parser.ParseFile(token.NewFileSet(), "../../../"+name, nil, parser.SkipObjectResolution)
		}
		return err
	}))
	return files
}

func imported(file *ast.File) (dirs []string) {
	for _, spec := range file.Imports {
		if dir, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module); ours {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// folders maps the folder of each provider to the name of its API.
func folders() map[string]string {
	found := map[string]string{}
	for _, p := range apis.All() {
		found[providers+strings.ReplaceAll(p.Traits().Name, "-", "")] = p.Traits().Name
	}
	return found
}

func TestOnlyTheListImportsAProvider(t *testing.T) {
	listed := 0
	for name, file := range sources(t) {
		for _, dir := range imported(file) {
			if folders()[dir] != "" {
				assert.Equal(t, providers+"apis/apis.go", name, "it imports %s", dir)
				listed++
			}
		}
	}
	assert.Len(t, apis.All(), listed)
}

func TestNothingElseBranchesOnTheAPI(t *testing.T) {
	files, names := sources(t), map[string]bool{}
	for _, name := range folders() {
		names[strconv.Quote(name)] = true
	}
	ast.Inspect(files["contextmgr/wire/api.go"], func(n ast.Node) bool {
		if constant, ok := n.(*ast.ValueSpec); ok {
			names[constant.Names[0].Name], names["wire."+constant.Names[0].Name] = true, true
		}
		return true
	})
	for name, file := range files {
		if folders()[path.Dir(name)] != "" {
			continue
		}
		ast.Inspect(file, func(n ast.Node) bool {
			var tested []ast.Expr
			switch n := n.(type) {
			case *ast.BinaryExpr:
				tested = []ast.Expr{n.X, n.Y}
			case *ast.CaseClause:
				tested = n.List
			case *ast.KeyValueExpr:
				tested = []ast.Expr{n.Key}
			case *ast.CompositeLit:
				tested = n.Elts
			}
			for _, e := range tested {
				// Gemini is also a family of models.
				if text := types.ExprString(e); text != "Gemini" || file.Name.Name == "wire" {
					assert.False(t, names[text], "%s branches on %s", name, text)
				}
			}
			return true
		})
	}
}

// A user must be able to copy fit's folder.
func TestFitImportsNothingInternal(t *testing.T) {
	for name, file := range sources(t) {
		for _, dir := range imported(file) {
			if strings.HasPrefix(name, "examples/fit/") {
				assert.NotContains(t, dir, "internal", name)
				assert.Equal(t, strings.HasPrefix(dir, "examples/"), strings.HasPrefix(dir, "examples/fit/"), "%s imports %s", name, dir)
			}
		}
	}
}
