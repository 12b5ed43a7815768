package dialect

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
)

// FuzzValue gives any text to each reader of an attribute's value.
func FuzzValue(f *testing.F) {
	for _, seed := range []string{
		`{"tool_name":"s","arguments":{"q":"a\"b"}}`, `{"tool_name":"s","arguments":{"q":"cut`, `{"tool_name":"s","arguments": tru`,
		`{"method":"m","params":{"name":"s","args":["s",{}]}}`, `[{"parts":[{"arguments":[],"response":"r"}]}]`,
		`{"a":"]"} `, "[Scrubbed due to 'api key']", strings.Repeat("😀", 100) + "...", "\xff\x00",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, d := range dialects {
			for _, k := range d.keys {
				if k.unwrap != nil && k.role != toolName {
					require.Contains(t, text, k.unwrap(text), k.name)
				}
				require.True(t, looksCut(text, k.cutAt) || !isCutJSON(text))
			}
		}
		require.False(t, isPlaceholder(text+" and some more words"))
		require.False(t, json.Valid([]byte(text)) && isCutJSON(text), "whole JSON is taken for cut")

		v := pcommon.NewValueMap()
		v.Map().PutEmptySlice(text).AppendEmpty().SetStr(text)
		var got map[string][]string
		require.NoError(t, json.Unmarshal([]byte(textOf(v)), &got))
		valid := string([]rune(text))
		require.Equal(t, map[string][]string{valid: {valid}}, got)
	})
}
