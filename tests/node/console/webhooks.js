// A webhook is added, tested, changed and removed.
import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { text } from "node:stream/consumers";
import { inspect, openPage } from "../browser.js";
import { listen } from "../listen.js";
import { newAccount, using } from "./kit.js";

const [receiver, origin] = await listen();
const received = [];
let status = 204;
receiver.on("request", async (request, response) => {
  received.push({ headers: request.headers, body: await text(request) });
  response.writeHead(status).end();
});

const { page, close } = await openPage();
const { agree, card, follow, go, heading, press, see, signInAs, type } = using(page);
const account = await newAccount("Alerts");
const delivery = (name) => card("Recent deliveries").getByRole("row", { name }).waitFor();
await signInAs(account.key);

await go("Webhooks");
await type("Address", "not an address");
await press("Add the webhook");
await see("“Address”", page.locator(".fault"));
await type("Address", `${origin}/a-secret-path`);
await type("Name", "On call");
await press("Add the webhook");
await see("The webhook On call is added.");
const secret = await page.locator(".secrets pre").innerText();
await inspect(page, "webhooks");
await press("I have copied it");
assert.doesNotMatch(await page.locator("body").innerText(), /a-secret-path|whsec_/);

await press("Test On call");
await see("The test reached On call: HTTP 204.");
const [{ headers, body }] = received;
const signer = createHmac("sha256", Buffer.from(secret.replace("whsec_", ""), "base64"));
const signature = signer.update(`${headers["webhook-id"]}.${headers["webhook-timestamp"]}.${body}`).digest("base64");
assert.equal(headers["webhook-signature"], `v1,${signature}`);

await follow("On call");
await delivery(/webhook\.test.*Delivered/);
await page.getByLabel("A run has ended").check();
await press("Save");
await see("The webhook On call is saved.");
const { run_id } = await account.invoke("sandbox.search", { query: "first" });
await delivery(/run\.ended.*Delivered/);
assert.ok(received.at(-1).body.includes(run_id));

status = 500;
await press("Test On call");
await see(/The test of On call failed\..*500/);
await delivery(/webhook\.test.*500/);
await inspect(page, "webhook");

await press("Remove On call");
await agree("Remove it");
await heading("Webhooks");
await see("There are none yet.");
await go("Changes");
for (const name of [/Add webhook/, /Change webhook/, /Remove webhook/]) await page.getByRole("row", { name }).waitFor();
assert.doesNotMatch(await page.locator("main").innerText(), /a-secret-path|whsec_/);
await close();
receiver.close();
