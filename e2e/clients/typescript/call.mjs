// Runs the plan in argv[2] with the TypeScript client of the major version in
// argv[3], and prints a report. clients_test.go defines both formats.
const plan = JSON.parse(process.argv[2]);
const info = { name: "e2e", version: "1.0.0" };

async function v1() {
  const { Client } = await import("@modelcontextprotocol/sdk/client/index.js");
  const { StdioClientTransport } = await import("@modelcontextprotocol/sdk/client/stdio.js");
  const { StreamableHTTPClientTransport } = await import("@modelcontextprotocol/sdk/client/streamableHttp.js");
  return { client: new Client(info), StdioClientTransport, StreamableHTTPClientTransport };
}

async function v2() {
  const { Client, StreamableHTTPClientTransport } = await import("@modelcontextprotocol/client");
  const { StdioClientTransport } = await import("@modelcontextprotocol/client/stdio");
  const mode = plan.modern ? { pin: plan.protocol } : "legacy";
  const client = new Client(info, { versionNegotiation: { mode } });
  return { client, StdioClientTransport, StreamableHTTPClientTransport };
}

const { client, StdioClientTransport, StreamableHTTPClientTransport } = await { 1: v1, 2: v2 }[process.argv[3]]();
const report = { errors: [], answers: [] };
client.onerror = (error) => report.errors.push(String(error));

await client.connect(
  plan.url
    ? new StreamableHTTPClientTransport(new URL(plan.url))
    : new StdioClientTransport({ command: plan.command[0], args: plan.command.slice(1), env: process.env }),
);
await client.listTools(); // the client validates results against the schemas that it has listed
for (const { tool, text } of plan.calls) {
  try {
    report.answers.push({ result: await client.callTool({ name: tool, arguments: { text } }) });
  } catch (error) {
    report.answers.push({ thrown: String(error) });
  }
}
console.log(JSON.stringify(report));
await client.close();
