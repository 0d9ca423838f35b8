// Calls every tool of some imported documents with made-up inputs, and asks Prism whether each request is valid:
// `prism.js PORT '[["provider", "document", PRISM_PORT]]'`. The tools must point at PORT, where this relays to Prism.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { buffer } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { sample } from "./sample.js";

const [port, mocks] = [Number(process.argv[2]), JSON.parse(process.argv[3])];
const { TOOLBOOTH_URL, TOOLBOOTH_API_KEY } = process.env;
const TRIES = 12;
const totals = { tools: 0, operations: 0, sent: 0, accepted: 0 };
let prismPort;
let verdict;

async function gateway(path, body) {
  const headers = { authorization: `Bearer ${TOOLBOOTH_API_KEY}`, connection: "close" };
  const response = await fetch(TOOLBOOTH_URL + path, {
    method: body ? "POST" : "GET",
    headers,
    body: JSON.stringify(body),
  });
  return response.json();
}

// Prism answers a valid request with the document's success, unless it cannot make that up.
function fault({ statusCode, headers }, body) {
  const violations = headers["sl-violations"] ?? "";
  if (violations.includes('"location":["request"')) return violations;
  const isAboutItsReply = statusCode === 500 && /generat|SCHEMA_TOO_COMPLEX|NO_RESPONSE_DEFINED/i.test(body);
  return statusCode < 400 || isAboutItsReply ? null : `${statusCode} ${body}`;
}

const relay = createServer(async (incoming, outgoing) => {
  const { method, url: path, headers } = incoming;
  const onward = request({
    host: "127.0.0.1",
    port: prismPort,
    method,
    path,
    headers,
    agent: false,
    maxHeaderSize: 1 << 20,
  });
  try {
    const [reply] = await once(incoming.pipe(onward), "response");
    verdict = fault(reply, String(await buffer(reply)));
  } catch (error) {
    verdict = `Prism did not answer: ${error.message}`;
  }
  outgoing
    .writeHead(200, { "content-type": "application/json", connection: "close" })
    .end(method === "HEAD" ? "" : "{}");
}).listen(port, "127.0.0.1");

async function startPrism(document) {
  const entry = fileURLToPath(import.meta.resolve("@stoplight/prism-cli/dist/index.js"));
  const prism = spawn(process.execPath, [
    entry,
    "mock",
    document,
    "-h",
    "127.0.0.1",
    "-p",
    prismPort,
    "--no-multiprocess",
  ]);
  process.on("exit", () => prism.kill());
  prism.stderr.resume();
  const isReady = await new Promise((resolve) => {
    prism.stdout.on("data", (text) => String(text).includes("Prism is listening") && resolve(true));
    prism.on("exit", () => resolve(false));
  });
  return isReady ? prism : null;
}

/** Returns whether a request was sent. */
async function judge(tool_id, schema, withOptional) {
  for (let seed = 1; seed <= TRIES; seed++) {
    const input = sample(schema, seed, withOptional);
    const { pricing_version } = await gateway("/v1/quote", { tool_id, input });
    if (!pricing_version) continue;
    verdict = "Nothing arrived.";
    await gateway("/v1/invoke", { tool_id, input, pricing_version });
    totals.sent++;
    if (verdict === null) totals.accepted++;
    else console.log(`refused ${tool_id}: ${verdict.slice(0, 300)}`);
    return true;
  }
  console.log(`no valid input was made for ${tool_id}${withOptional ? " with its optional inputs" : ""}`);
  return false;
}

for (const [provider, document, mockPort] of mocks) {
  prismPort = mockPort;
  const prism = await startPrism(document);
  if (!prism) console.log(`Prism cannot serve ${provider}`);
  for (const { tool_id } of prism ? (await gateway(`/v1/catalog?provider=${provider}`)).tools : []) {
    const { input_schema } = await gateway(`/v1/tools/${tool_id}`);
    const sent = [await judge(tool_id, input_schema, false), await judge(tool_id, input_schema, true)];
    totals.tools++;
    totals.operations += sent.includes(true);
  }
  prism?.kill();
}
relay.close();
console.log(JSON.stringify(totals));
