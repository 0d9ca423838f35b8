// A desktop host reaches the gateway through mcp-remote, and its owner approves it: `bridge.js CALL`.
import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const { TOOLBOOTH_URL: origin, TOOLBOOTH_API_KEY: credential, PATH } = process.env;

function post(path, body, headers) {
  return fetch(origin + path, { method: "POST", body: JSON.stringify(body), headers: { origin, ...headers } });
}

async function approve(page) {
  const cookie = (await post("/session", { credential })).headers.get("set-cookie").split(";")[0];
  const consent = await post("/oauth/consent", { query: new URL(page).search, scopes: ["invoke"] }, { cookie });
  await fetch((await consent.json()).redirect_to);
}

// The bridge opens its page with BROWSER, which here does nothing.
const env = { PATH, BROWSER: "true", MCP_REMOTE_CONFIG_DIR: mkdtempSync(join(tmpdir(), "bridge-")) };
const args = [`${origin}/mcp/connect`, "--host", "127.0.0.1"];
const transport = new StdioClientTransport({ command: "mcp-remote", args, env, stderr: "pipe" });
let approval;
transport.stderr.on("data", (text) => {
  process.stderr.write(text);
  const page = String(text).match(/http\S+\/oauth\/authorize\?\S+/);
  if (page) approval ??= approve(page[0]);
});
const host = new Client({ name: "host", version: "1" });
await host.connect(transport);
await approval;
const result = await host.callTool({ name: "invoke_tool", arguments: JSON.parse(process.argv[2]) });
console.log(JSON.stringify(result.structuredContent));
await host.close();
