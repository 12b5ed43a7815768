package guard

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// An output schema can be a stranger's, so the work spent on it is bounded.
const (
	maxSchemaBytes = 64 << 10
	maxSchemaSteps = 1000
)

// acceptsSummary reports whether every client would take {"summary": summary}
// for the output schema, which is nil if the tool has none. In doubt it says no:
// an error without structuredContent is always valid.
func acceptsSummary(schema any, summary string) bool {
	text := JSON(schema)
	if schema == nil || text == "null" {
		return true
	}
	var (
		tree   any
		parsed jsonschema.Schema
	)
	if len(text) > maxSchemaBytes || json.Unmarshal([]byte(text), &tree) != nil || json.Unmarshal([]byte(text), &parsed) != nil {
		return false
	}
	if w := (schemaWalk{root: tree, steps: maxSchemaSteps}); !w.decidable(tree, true) {
		return false
	}
	resolved, err := parsed.Resolve(nil) // without a loader, so nothing is fetched
	return err == nil && resolved.Validate(map[string]any{"summary": summary}) == nil
}

// schemaWalk visits the subschemas that can apply to {"summary": "…"}.
type schemaWalk struct {
	root  any
	steps int
}

// decidable reports whether validation ends, which a cycle of $ref would keep it
// from, and gives the answer that clients give: some enforce "format".
func (w *schemaWalk) decidable(node any, top bool) bool {
	if w.steps--; w.steps < 0 {
		return false
	}
	schema, _ := node.(map[string]any)
	for keyword, value := range schema {
		var below []any
		switch keyword {
		case "format", "$dynamicRef":
			return false
		case "$id": // below the top it changes what a $ref means
			if !top {
				return false
			}
		case "$ref":
			target, ok := w.resolve(value)
			if !ok {
				return false
			}
			below = []any{target}
		case "allOf", "anyOf", "oneOf":
			below, _ = value.([]any)
		case "not", "if", "then", "else", "additionalProperties", "unevaluatedProperties", "propertyNames":
			below = []any{value}
		case "properties", "dependentSchemas", "dependencies":
			named, _ := value.(map[string]any)
			below = []any{named["summary"]}
		case "patternProperties":
			named, _ := value.(map[string]any)
			below = slices.Collect(maps.Values(named))
		}
		if slices.ContainsFunc(below, func(sub any) bool { return !w.decidable(sub, false) }) {
			return false
		}
	}
	return true
}

// resolve follows a reference to one of the schema's own definitions.
func (w *schemaWalk) resolve(ref any) (target any, ok bool) {
	path, _ := ref.(string)
	root, _ := w.root.(map[string]any)
	for _, section := range []string{"$defs", "definitions"} {
		if name, found := strings.CutPrefix(path, "#/"+section+"/"); found && !strings.ContainsAny(name, "/~%") {
			definitions, _ := root[section].(map[string]any)
			target, ok = definitions[name]
		}
	}
	return target, ok
}

// VerifyParameters returns an error if a parameter that the guard is to check
// on the tool can never be a string under the input schema: the tool would run
// unchecked. With namesOnly the schema's types are not trusted.
func (g *Guard) VerifyParameters(tool string, schema any, namesOnly bool) error {
	var input struct {
		Properties           map[string]json.RawMessage
		AdditionalProperties any
		PatternProperties    any
		AllOf, AnyOf, OneOf  any
		Ref                  any `json:"$ref"`
	}
	if json.Unmarshal([]byte(JSON(schema)), &input) != nil {
		return nil // a bad schema is the SDK's to report
	}
	closed := input.AdditionalProperties == false || input.AdditionalProperties == nil && len(input.Properties) > 0
	composed := input.PatternProperties != nil || input.AllOf != nil || input.AnyOf != nil || input.OneOf != nil || input.Ref != nil
	for _, name := range g.forTool(tool).cfg.Parameters {
		property, listed := input.Properties[name]
		switch {
		case !listed && closed && !composed:
			return fmt.Errorf("option.Parameter: the input has no parameter %q, only %q", name, slices.Sorted(maps.Keys(input.Properties)))
		case listed && !namesOnly && !allowsString(property):
			return fmt.Errorf("option.Parameter: %q is not a string; without option.Parameter every string in it is checked", name)
		}
	}
	return nil
}

func allowsString(property json.RawMessage) bool {
	var schema struct{ Type any }
	_ = json.Unmarshal(property, &schema) // a boolean schema has no type
	types, many := schema.Type.([]any)
	return schema.Type == nil || schema.Type == "string" || many && slices.Contains(types, any("string"))
}
