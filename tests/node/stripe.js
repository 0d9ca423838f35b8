// A stand-in for Stripe, with Stripe's own SDK beside it: `stripe.js PORT KEY WEBHOOK_SECRET`.
//
// Under /v1 it keeps sessions, refunds and disputes. `/set` changes one of them, `/sign` has the SDK sign a body, and
// `/compare` has the SDK make the calls that it is given and answers with both its requests and the gateway's.
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import Stripe from "stripe";

const [port, key, secret] = process.argv.slice(2);
const sdk = new Stripe(key, { host: "127.0.0.1", port, protocol: "http", telemetry: false });
const objects = new Map();
const seen = { gateway: [], sdk: [] };

function note({ method, url, headers }, body) {
  const names = ["authorization", "accept", "stripe-version", ...(body ? ["content-type", "idempotency-key"] : [])];
  const sender = headers["user-agent"].startsWith("Stripe/") ? "sdk" : "gateway";
  seen[sender].push({ method, url, body, headers: names.map((name) => headers[name]) });
}

function createSession(form) {
  const id = `cs_test_${objects.size}`;
  objects.set(id, {
    id,
    object: "checkout.session",
    url: `http://127.0.0.1:${port}/pay/${id}`,
    client_reference_id: form.get("client_reference_id"),
    amount_total: Number(form.get("line_items[0][price_data][unit_amount]")),
    currency: "usd",
    livemode: false,
    status: "open",
    payment_status: "unpaid",
    payment_intent: null,
  });
  return objects.get(id);
}

function serveApi(request, body) {
  note(request, body);
  const url = new URL(request.url, "http://127.0.0.1");
  if (request.method === "POST") return createSession(new URLSearchParams(body));
  const name = url.pathname.split("/").at(-1);
  if (objects.has(name)) return objects.get(name);
  const payment = url.searchParams.get("payment_intent");
  const data = [...objects.values()].filter((one) => `${one.object}s` === name && one.payment_intent === payment);
  return { object: "list", data, has_more: false };
}

async function compare({ create, idempotencyKey, session, payment_intent }) {
  await sdk.checkout.sessions.create(create, { idempotencyKey });
  await sdk.checkout.sessions.retrieve(session);
  await sdk.refunds.list({ payment_intent, limit: 100 });
  await sdk.disputes.list({ payment_intent, limit: 100 });
  return seen;
}

async function answer(request) {
  const body = await text(request);
  if (request.url.startsWith("/v1/")) return serveApi(request, body);
  if (request.url.startsWith("/pay/")) return objects.get(request.url.slice("/pay/".length));
  const given = JSON.parse(body || "{}");
  if (request.url === "/sign") return sdk.webhooks.generateTestHeaderString({ secret, ...given });
  if (request.url === "/compare") return compare(given);
  return objects.set(given.id, { ...objects.get(given.id), ...given }).get(given.id);
}

createServer(async (request, response) => {
  response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(await answer(request)));
}).listen(Number(port), "127.0.0.1", () => console.log("listening on", port));
