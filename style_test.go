package eksdrift_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// The header of an if or a switch may declare variables, and may assign err. Any other
// assignment there is easy to read past, and no linter looks for one.
func TestNoAssignmentHidesInACondition(t *testing.T) {
	files := token.NewFileSet()
	err := filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != "." && strings.HasPrefix(entry.Name(), ".") {
			return filepath.SkipDir
		}
		if err != nil || filepath.Ext(path) != ".go" {
			return err
		}
		file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(file) {
			if hidesAssignment(node) {
				t.Errorf("%s: move the assignment to a line of its own", files.Position(node.Pos()))
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func hidesAssignment(node ast.Node) bool {
	var header ast.Stmt
	switch node := node.(type) {
	case *ast.IfStmt:
		header = node.Init
	case *ast.SwitchStmt:
		header = node.Init
	}
	assignment, ok := header.(*ast.AssignStmt)
	if !ok {
		return header != nil
	}
	return assignment.Tok != token.DEFINE && slices.ContainsFunc(assignment.Lhs, func(target ast.Expr) bool {
		name, ok := target.(*ast.Ident)
		return !ok || (name.Name != "err" && name.Name != "_")
	})
}
