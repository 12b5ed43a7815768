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
func acceptsSummary(schema any, summary string) (accepted bool) {
	text := JSON(schema)
	if schema == nil || text == "null" {
		return true
	}
	var root jsonschema.Schema
	if len(text) > maxSchemaBytes || json.Unmarshal([]byte(text), &root) != nil {
		return false
	}
	if w := (schemaWalk{root: &root, steps: maxSchemaSteps}); !w.decidable(&root) {
		return false
	}
	defer func() {
		if recover() != nil { // the validator trusts its schemas
			accepted = false
		}
	}()
	resolved, err := root.Resolve(nil) // without a loader, so nothing is fetched
	return err == nil && resolved.Validate(map[string]any{"summary": summary}) == nil
}

// schemaWalk visits the subschemas that can apply to {"summary": "…"}.
type schemaWalk struct {
	root  *jsonschema.Schema
	steps int
}

// decidable reports whether validation ends, which a cycle of $ref would keep it
// from, and gives the answer that clients give: some enforce "format".
func (w *schemaWalk) decidable(s *jsonschema.Schema) bool {
	if s == nil {
		return true
	}
	// An $id below the top changes what a $ref means.
	if w.steps--; w.steps < 0 || s.Format != "" || s.DynamicRef != "" || s.ID != "" && s != w.root {
		return false
	}
	below := slices.Concat(s.AllOf, s.AnyOf, s.OneOf, slices.Collect(maps.Values(s.PatternProperties)), []*jsonschema.Schema{
		s.Not, s.If, s.Then, s.Else, s.AdditionalProperties, s.UnevaluatedProperties, s.PropertyNames,
		s.Properties["summary"], s.DependentSchemas["summary"], s.DependencySchemas["summary"],
	})
	if s.Ref != "" {
		target := w.resolve(s.Ref)
		if target == nil {
			return false
		}
		below = append(below, target)
	}
	return !slices.ContainsFunc(below, func(sub *jsonschema.Schema) bool { return !w.decidable(sub) })
}

// resolve follows a reference to one of the schema's own definitions.
func (w *schemaWalk) resolve(ref string) *jsonschema.Schema {
	section, name, _ := strings.Cut(strings.TrimPrefix(ref, "#/"), "/")
	switch {
	case !strings.HasPrefix(ref, "#/") || strings.ContainsAny(name, "/~%"):
		return nil
	case section == "$defs":
		return w.root.Defs[name]
	case section == "definitions":
		return w.root.Definitions[name]
	}
	return nil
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
