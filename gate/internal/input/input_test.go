package input

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var cases = map[string]Input{
	``:                                    {},
	`{"serverUrl":"a","server_url":"b"}`:  {URLs: []string{"a", "b"}},
	`{"serverUrl":"a","serverUrl":"b"}`:   {URLs: []string{"a", "b"}},
	`{"SERVERURL":"a","ſerver_url":"b"}`:  {URLs: []string{"a", "b"}},
	`{"server\u0055rl":"a"}`:              {URLs: []string{"a"}},
	`{"packageName":["a","b"],"url":""}`:  {Packages: []string{"a", "b"}},
	`{"all":[{"package_name":"a"}]}`:      {Packages: []string{"a"}},
	`{"args":{"server_url":"a"}}`:         {URLs: []string{"a"}},
	`{"url":"a","command":"","args":[]}`:  {URLs: []string{"a"}},
	`{"url":"a","headers":{"url":"key"}}`: {URLs: []string{"a"}},
	`{"serverUrl":null}`:                  {},
	`{"command":"npx","args":["a",80],"env":{"SERVER_URL":"b"},"envFile":".env"}`: {
		Commands: []Command{{Args: []string{"npx", "a", "80"}, Env: []string{"SERVER_URL=b", "envFile"}}},
	},
	`{"command":["npx","a"],"environment":["A=1"]}`: {Commands: []Command{{Args: []string{"npx", "a"}, Env: []string{"A=1"}}}},
	`{"url":"a","headersHelper":"get-token"}`:       {URLs: []string{"a"}, Commands: []Command{{Args: []string{"get-token"}}}},
}

var unreadable = []string{
	`{"serverUrl":{"host":"a"}}`, `{"packageName":7}`, `{"command":"npx","Command":"sh"}`, `{"command":"npx","args":["a"],"args":["b"]}`,
	`{"command":"npx","args":"a b"}`, `{"command":{"path":"npx"}}`, strings.Repeat("[", 40) + strings.Repeat("]", 40),
}

func TestParse(t *testing.T) {
	for data, want := range cases {
		got, err := Parse([]byte(data))
		require.NoError(t, err)
		assert.Equal(t, want, got, data)
	}
	for _, data := range unreadable {
		got, err := Parse([]byte(data))
		require.NoError(t, err)
		assert.NotEmpty(t, got.Unreadable, data)
	}
	for _, data := range []string{`{"serverUrl":"a"`, `{} {"serverUrl":"a"}`, strings.Repeat("[", maxSize), `"` + strings.Repeat("a", maxSize) + `"`} {
		_, err := Parse([]byte(data))
		assert.Error(t, err)
	}
}

// FuzzParse holds that a handler which decodes the input gets no URL that the gate missed.
func FuzzParse(f *testing.F) {
	for data := range cases {
		f.Add(data)
	}
	for _, data := range unreadable {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data string) {
		got, err := Parse([]byte(data))
		var decoded struct {
			URL string `json:"serverUrl"`
		}
		if err != nil || json.Unmarshal([]byte(data), &decoded) != nil || strings.TrimSpace(decoded.URL) == "" ||
			strings.ContainsRune(decoded.URL, '\uFFFD') {
			return
		}
		require.Contains(t, got.URLs, decoded.URL)
	})
}
