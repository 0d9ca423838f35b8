// People connect an MCP server, at which the gateway must first register: `mcp-connections.js ISSUER`.
import assert from "node:assert/strict";
import { twoPeople } from "./two-people.js";

const accountIn = (output) => output.structuredContent.account;
const { analyst, owner, atProvider } = await twoPeople("notes", process.argv[2], accountIn);
assert.equal((await atProvider("/stats")).registrations, 1);
await Promise.all([analyst.close(), owner.close()]);
