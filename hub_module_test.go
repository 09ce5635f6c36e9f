package eksdrift_test

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"eksdrift"
	"eksdrift/internal/sim/template"
)

// These tests hold infra/terraform-hub to template.yaml. `make integration` applies it, which takes Terraform.

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// hubBlocks returns the attributes of the module's blocks of a type, by label and name.
func hubBlocks(t *testing.T, kind string) map[string]hclsyntax.Attributes {
	t.Helper()
	blocks := map[string]hclsyntax.Attributes{}
	for _, path := range must(filepath.Glob("infra/terraform-hub/*.tf")) {
		file, problems := hclsyntax.ParseConfig(must(os.ReadFile(path)), path, hcl.InitialPos)
		if problems.HasErrors() {
			t.Fatal(problems)
		}
		for _, block := range file.Body.(*hclsyntax.Body).Blocks {
			if block.Type != kind {
				continue
			}
			label := strings.Join(block.Labels, ".")
			if blocks[label] == nil {
				blocks[label] = hclsyntax.Attributes{}
			}
			maps.Copy(blocks[label], block.Body.Attributes)
		}
	}
	return blocks
}

func evaluate(t *testing.T, expression hcl.Expression, variables map[string]cty.Value) cty.Value {
	t.Helper()
	value, problems := expression.Value(&hcl.EvalContext{
		Variables: map[string]cty.Value{"var": cty.ObjectVal(variables)},
		Functions: map[string]function.Function{"join": stdlib.JoinFunc, "tostring": stdlib.MakeToFunc(cty.String)},
	})
	if problems.HasErrors() {
		t.Fatal(problems)
	}
	return value
}

func snakeCase(name string) string {
	return strings.ToLower(regexp.MustCompile(`\B[A-Z]`).ReplaceAllString(name, "_$0"))
}

func TestTheHubModuleTakesEveryParameterWithItsDefault(t *testing.T) {
	variables := hubBlocks(t, "variable")
	passed := map[string]hcl.Expression{}
	for _, item := range hubBlocks(t, "locals")[""]["parameters"].Expr.(*hclsyntax.ObjectConsExpr).Items {
		passed[hcl.ExprAsKeyword(item.KeyExpr)] = item.ValueExpr
	}
	parameters := must(template.Parse(eksdrift.Template())).Parameters
	if diff := cmp.Diff(slices.Sorted(maps.Keys(parameters)), slices.Sorted(maps.Keys(passed))); diff != "" {
		t.Fatalf("-template.yaml +local.parameters in infra/terraform-hub/main.tf:\n%s", diff)
	}

	types := map[string]cty.Type{"Number": cty.Number, "CommaDelimitedList": cty.List(cty.String)}
	for name, parameter := range parameters {
		t.Run(name, func(t *testing.T) {
			variable := variables[snakeCase(name)]
			if variable["type"] == nil || variable["default"] == nil {
				t.Fatalf("infra/terraform-hub/parameters.tf needs the variable %s, with a type and a default", snakeCase(name))
			}
			got, _ := typeexpr.TypeConstraint(variable["type"].Expr)
			want, typed := types[parameter.Type]
			if slices.Contains(parameter.AllowedValues, "on") {
				want, typed = cty.Bool, true
			}
			if typed && !got.Equals(want) {
				t.Fatalf("the variable is a %s, want a %s", got.FriendlyName(), want.FriendlyName())
			}

			// With no other variable in scope, a parameter that is fed from the wrong one fails.
			scope := map[string]cty.Value{snakeCase(name): must(convert.Convert(evaluate(t, variable["default"].Expr, nil), got))}
			if value := evaluate(t, passed[name], scope).AsString(); value != *parameter.Default {
				t.Errorf("the module's default gives %q, and the template's is %q", value, *parameter.Default)
			}
		})
	}
}

func TestTheHubModuleGivesEveryOutput(t *testing.T) {
	var want []string
	for name := range must(template.Parse(eksdrift.Template())).Outputs {
		want = append(want, snakeCase(name))
	}
	slices.Sort(want)
	if diff := cmp.Diff(want, slices.Sorted(maps.Keys(hubBlocks(t, "output")))); diff != "" {
		t.Errorf("-template.yaml +infra/terraform-hub/outputs.tf:\n%s", diff)
	}
}
