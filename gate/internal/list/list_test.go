package list

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpsafety/mcpsafetyprocessor/gate/internal/target"
)

var entries = []string{
	"# ours", "", "  Example.COM.  # and its subdomains", "*.example.org", "https://user@example.net:8443/", "Bücher.example", "127.0.0.0/8", "::1",
	"NPM:@Corp/*", "npm:tool", "npm:pinned@1.2.3", "pypi:My_Tool==1.0", "command:docker run -e KEY=* image # reviewed",
}

func TestMatch(t *testing.T) {
	l, err := ParseAllow(entries)
	require.NoError(t, err)
	for in, want := range map[string]Match{
		"example.com": Name, "a.b.example.com": Name, "notexample.com": None, "example.com.test": None, "a.example.org": Name,
		"example.net": Name, "xn--bcher-kva.example": Name, "127.0.0.9": Name, "http://[::1]": Name, "localhost": None,
		"npm:@corp/x@1.0.0": Name, "npm:@corps/x": None, "npm:tool@2.0.0": Name, "pypi:tool": None,
		"npm:pinned@1.2.3": Version, "npm:pinned@1.2.4": None, "npm:pinned": Possible, "pypi:my-tool@1.0.0": Version,
	} {
		parsed, err := target.Parse(in)
		require.NoError(t, err)
		assert.Equal(t, want, l.Match(parsed), in)
	}
	assert.True(t, l.HasCommand([]string{"docker", "run", "-e", "KEY=abc", "image"}))
	assert.False(t, l.HasCommand([]string{"docker", "run", "-e", "KEY=abc", "other"}))
	assert.False(t, l.HasCommand([]string{"docker", "run", "-e", "KEY=abc", "image", "more"}))
}

func TestBadEntryIsRefusedByPosition(t *testing.T) {
	for _, entry := range []string{
		"postmark-mcp", "https://example.com/SECRET", "example.com/SECRET", "a.com, b.com", "a.com b.com", "npm:tool@^1.0.0", "pypi:tool>=1",
		"npm:tool/*", "command:", "command:a $SECRET", "*",
	} {
		_, err := ParseAllow([]string{"", entry})
		if assert.ErrorContains(t, err, "entry 2: ", entry) {
			assert.NotContains(t, err.Error(), "SECRET")
		}
	}
	_, err := ParseDeny([]string{"command:docker run image"})
	assert.ErrorContains(t, err, "cannot be denied")
}

func FuzzParse(f *testing.F) {
	for _, entry := range entries {
		f.Add(entry)
	}
	f.Fuzz(func(t *testing.T, entry string) {
		l, err := ParseAllow([]string{entry})
		if err != nil {
			return
		}
		for host := range l.hosts {
			require.Equal(t, Name, l.Match(target.Target{Host: host}))
		}
		require.False(t, l.HasCommand(nil))
	})
}
