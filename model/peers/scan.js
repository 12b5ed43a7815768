// Runs a peer as `mcpsafety scan --jsonl` runs: rows in, one verdict a row out.
// Usage: node scan.js agent-threat-rules|vard SECONDS_A_ROW
import { createInterface } from "node:readline";
import vm from "node:vm";

const peers = {
  async "agent-threat-rules"() {
    const { ATREngine } = await import("agent-threat-rules");
    const rulesDir = new URL("node_modules/agent-threat-rules/rules", import.meta.url).pathname;
    const engine = new ATREngine({ rulesDir });
    await engine.loadRules();
    return ({ text, surface }) =>
      engine.evaluate({
        type: surface === "argument" ? "llm_input" : "tool_response",
        timestamp: new Date(0).toISOString(),
        content: text,
        fields: surface === "description" ? { tool_description: text } : {},
      }).length > 0;
  },
  async vard() {
    const { default: vard } = await import("@andersmyrmel/vard");
    const guard = vard.moderate();
    return ({ text }) => !guard.safeParse(text).safe;
  },
};

const [name, seconds] = process.argv.slice(2);
if (!Object.hasOwn(peers, name) || !(seconds > 0)) {
  console.error(`usage: node scan.js ${Object.keys(peers).join("|")} SECONDS_A_ROW`);
  process.exit(2);
}

// Only a script's timeout can interrupt a regular expression.
const context = vm.createContext({ check: await peers[name]() });
const script = new vm.Script("check(row)");
for await (const line of createInterface({ input: process.stdin })) {
  context.row = JSON.parse(line);
  let verdict = { flagged: false, success: false };
  try {
    verdict = { flagged: script.runInContext(context, { timeout: Math.ceil(seconds * 1000) }), success: true };
  } catch (error) {
    if (error.code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
  }
  console.log(JSON.stringify(verdict));
}
