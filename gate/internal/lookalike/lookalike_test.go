package lookalike

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpsafety/mcpsafetyprocessor/gate/internal/target"
)

func imitated(t *testing.T, name string) string {
	parsed, err := target.Parse(name)
	require.NoError(t, err, name)
	known, _ := Package(parsed)
	if parsed.Host != "" {
		known, _ = Host(parsed.Host)
	}
	return known
}

func TestRealNamesAreNoImitations(t *testing.T) {
	for _, file := range []string{"testdata/hosts.txt", "testdata/packages.txt"} {
		data, err := os.ReadFile(file)
		require.NoError(t, err)
		names := entries(string(data))
		require.Greater(t, len(names), 300)
		for _, name := range names {
			assert.Empty(t, imitated(t, name), name)
		}
		t.Logf("%s: %d names", file, len(names))
	}
}

func TestWellKnownNamesDoNotImitateThemselves(t *testing.T) {
	for _, k := range knownHosts() {
		assert.True(t, KnownHost(k.name), k.name)
		assert.Empty(t, imitated(t, "https://MCP."+k.name+".:443/"))
	}
	for _, name := range entries(packagesFile) {
		assert.Empty(t, imitated(t, strings.ToUpper(name)))
	}
	for _, name := range strings.Fields("pypi:MCP_Server.Fetch pypi:chrome-mcp pypi:mcp-server-sqlite3 pypi:mcp-server-gist") {
		assert.Empty(t, imitated(t, name), name)
	}
}

func TestOthersNamesUnderAKnownDomainAreNotKnown(t *testing.T) {
	for _, host := range strings.Fields("me.github.io storage.googleapis.com me.vercel.app notgithub.com github.com.example.net") {
		assert.False(t, KnownHost(host), host)
	}
}

func TestImitations(t *testing.T) {
	for known, names := range map[string]string{
		"github.com": `githbu.com gihub.com guthub.com githubb.com g1thub.com api.gíthub.com gіthub.com xn--gthub-n2e.com git-hub.com
			github.co github.com.example.net api.github.com-login.example github-com.net`,
		"githubcopilot.com":       "api.githubcopi1ot.com github-copilot.dev githubcopilots.net",
		"modelcontextprotocol.io": "modelcontextprotoco1.io modelcontextprotocl.com model-context-protocol.io modlcontextprotocl.io",
		"anthropic.com":           "anthropicc.com antropic.com anthroplc.ai",
		"stripe.com":              "mcp.stirpe.com strlpe.com stripee.com strpe.com strope.com ѕtrіре.com",
		"notion.so":               "n0tion.so notuon.so",
		"smithery.ai":             "smithery.al srnithery.ai smithey.ai",
		"paypal.com":              "paypa1.com раураl.com",
		"box.com":                 "bох.com",

		"@modelcontextprotocol/server-filesystem": `npm:@modelcontextprotocoll/server-filesystem npm:@model-context-protocol/server-filesystem
			npm:modelcontextprotocol-server-filesystem`,
		"@playwright/mcp":  "npm:@playwrigth/mcp npm:@p1aywright/mcp npm:@playwrigt/mcp",
		"mcp-remote":       "npm:mcp-remot npm:mcp-remotes npm:mcp-remotee npm:mpc-remote npm:mcp_remote npm:mcp-rem0te",
		"firecrawl-mcp":    "npm:firecraw-mcp npm:firecrawl-mpc",
		"mcp-server-fetch": "pypi:mcp-server-fecth pypi:mcp-sever-fetch pypi:mcpserver-fetch pypi:mcp-server-fetc",
	} {
		for name := range strings.FieldsSeq(names) {
			assert.Equal(t, known, imitated(t, name), name)
		}
	}
}
