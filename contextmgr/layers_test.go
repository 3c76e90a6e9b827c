package contextmgr_test

import (
	"go/ast"
	"go/build"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A file's name starts with its layer. The other files hold the shared types.
var layers = []string{"log", "render", "align", "plan", "conversation", "channels"}

// source is the package, type-checked.
type source struct {
	positions *token.FileSet
	files     []*ast.File
	pkg       *types.Package
	uses      map[*ast.Ident]types.Object
}

func readSource(t *testing.T) source {
	dir, err := build.ImportDir(".", 0)
	require.NoError(t, err)
	s := source{positions: token.NewFileSet(), uses: map[*ast.Ident]types.Object{}}
	for _, name := range dir.GoFiles {
		file, err := parser.ParseFile(s.positions, name, nil, 0)
		require.NoError(t, err)
		s.files = append(s.files, file)
	}
	checker := types.Config{Importer: importer.ForCompiler(s.positions, "source", nil)}
	s.pkg, err = checker.Check("contextmgr", s.positions, s.files, &types.Info{Uses: s.uses})
	require.NoError(t, err)
	return s
}

func (s source) layer(at token.Pos) string {
	name, _, _ := strings.Cut(strings.TrimSuffix(s.positions.Position(at).Filename, ".go"), "_")
	return name
}

// member reports whether object is a field or a method that the type declares.
func (s source) member(object types.Object, of string) bool {
	named := s.pkg.Scope().Lookup(of).Type().(*types.Named)
	for field := range named.Underlying().(*types.Struct).Fields() {
		if field == object {
			return true
		}
	}
	method, ok := object.(*types.Func)
	return ok && slices.Contains(slices.Collect(named.Methods()), method)
}

func TestLayers(t *testing.T) {
	if testing.Short() {
		t.Skip("skipped: checking types takes some seconds")
	}
	s := readSource(t)
	forbid := func(name string, broken func(layer string, object types.Object) bool) {
		t.Run(name, func(t *testing.T) {
			for id, object := range s.uses {
				assert.False(t, broken(s.layer(id.Pos()), object), "%v uses %s", s.positions.Position(id.Pos()), id.Name)
			}
		})
	}
	forbid("a layer knows only those before it", func(layer string, object types.Object) bool {
		return object.Pkg() == s.pkg && slices.Index(layers, s.layer(object.Pos())) > slices.Index(layers, layer)
	})
	forbid("only the Conversation has the log change", func(layer string, object types.Object) bool {
		return layer != "log" && layer != "conversation" && s.member(object, "log")
	})
	forbid("the planner reaches no lock, clock, model or callback", func(layer string, object types.Object) bool {
		imported, ok := object.(*types.PkgName)
		return layer == "plan" && (ok && slices.Contains([]string{"sync", "atomic", "time", "context", "rand"}, imported.Name()) ||
			s.member(object, "Config") && slices.Contains([]string{"Compressor", "Pruner", "Approve", "Pin", "OnEvent"}, object.Name()))
	})
	forbid("Channels keeps out of a Conversation's fields", func(layer string, object types.Object) bool {
		_, field := object.(*types.Var)
		return layer == "channels" && field && s.member(object, "Conversation")
	})

	t.Run("only the log writes its state", func(t *testing.T) {
		for _, file := range s.files {
			for _, id := range assignedFields(file) {
				written := s.member(s.uses[id], "log") || s.member(s.uses[id], "snapshot")
				assert.False(t, written && s.layer(id.Pos()) != "log", "%v writes %s", s.positions.Position(id.Pos()), id.Name)
			}
		}
	})
	t.Run("the Conversation stays small", func(t *testing.T) {
		methods := types.NewMethodSet(types.NewPointer(s.pkg.Scope().Lookup("Conversation").Type())).Len()
		t.Log(methods, "methods")
		assert.LessOrEqual(t, methods, 60)
	})
	t.Run("markup imports nothing of ours", func(t *testing.T) {
		markup, err := build.ImportDir("../internal/view/markup", 0)
		require.NoError(t, err)
		assert.NotContains(t, strings.Join(markup.Imports, " "), "winnow")
	})
}

// assignedFields returns the fields on the way to each thing that is assigned to.
func assignedFields(file *ast.File) (fields []*ast.Ident) {
	for node := range ast.Preorder(file) {
		var targets []ast.Expr
		switch statement := node.(type) {
		case *ast.AssignStmt:
			targets = slices.Clone(statement.Lhs)
		case *ast.IncDecStmt:
			targets = []ast.Expr{statement.X}
		}
		for len(targets) > 0 {
			switch target := targets[0].(type) {
			case *ast.SelectorExpr:
				fields, targets[0] = append(fields, target.Sel), target.X
			case *ast.IndexExpr:
				targets[0] = target.X
			default:
				targets = targets[1:]
			}
		}
	}
	return fields
}
