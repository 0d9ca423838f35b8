// A tool's first example, ready to paste.
import { code } from "../widgets.js";

/**
 * @param {string} text
 * @returns {string} One word for a POSIX shell.
 */
function quoted(text) {
  return `'${text.replaceAll("'", String.raw`'\''`)}'`;
}

/**
 * @param {Schemas["Contract"]} tool
 * @param {Schemas["ToolConnection"] | null} [usable]
 * @returns {Child}
 */
export function snippets({ tool_id, pricing, examples }, usable) {
  const connection = usable?.name ? undefined : usable?.choices?.[0];
  const input = examples[0]?.input ?? {};
  const call = { tool_id, pricing_version: pricing.pricing_version ?? "pending", input, connection };
  const curl = [
    `curl ${location.origin}/v1/invoke`,
    '-H "Authorization: Bearer $TOOLBOOTH_API_KEY"',
    `-H 'Idempotency-Key: ${crypto.randomUUID()}'`,
    `-d ${quoted(JSON.stringify(call))}`,
  ];
  const cli = [`toolbooth invoke ${quoted(tool_id)}`, `--input ${quoted(JSON.stringify(input))}`];
  if (connection) cli.push(`--connection ${quoted(connection)}`);
  return [
    code("curl", curl.join(" \\\n  ")),
    code("CLI", cli.join(" \\\n  ")),
    code("MCP, at /mcp/connect", JSON.stringify({ name: "invoke_tool", arguments: call }, null, 2)),
  ];
}
