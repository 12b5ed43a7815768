// An MCP server guarded by the unchanged @sedata-ai/mcp, and a client that calls it.
// Usage: node summarize.mjs OTLP_URL KEY TEXT_FILE...
// The package logs to stdout, so each outcome is a line that starts with "outcome ".
import { readFileSync } from "node:fs";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { instrumentServer, safetyCheck } from "@sedata-ai/mcp";
import { z } from "zod";

const [exporterEndpoint, apiKey, ...files] = process.argv.slice(2);

const server = new McpServer({ name: "npm-summarizer", version: "1.0.0" });
const telemetry = instrumentServer(server, {
  serverName: "npm-summarizer",
  serverVersion: "1.0.0",
  exporterEndpoint,
  exporterAuth: { type: "apiKey", apiKey },
});

let ran = false;
async function summarize() {
  ran = true;
  return { content: [{ type: "text", text: "done" }], structuredContent: { summary: "done" } };
}
server.registerTool(
  "text-summarizer",
  { inputSchema: { text: z.string() }, outputSchema: { summary: z.string() } },
  safetyCheck(summarize, { parameterName: "text" }),
);

const [clientSide, serverSide] = InMemoryTransport.createLinkedPair();
const client = new Client({ name: "test", version: "1.0.0" });
await server.connect(serverSide);
await client.connect(clientSide);
for (const file of files) {
  ran = false;
  const result = await client.callTool({ name: "text-summarizer", arguments: { text: readFileSync(file, "utf8") } });
  console.log(`outcome ${JSON.stringify({ ran, summary: result.structuredContent.summary })}`);
}
await client.close();
await telemetry.shutdown();
