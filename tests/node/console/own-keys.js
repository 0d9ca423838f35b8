// A member stores a key and a token of their own, which nobody else's calls are sent with: `own-keys.js INPUT`.
import assert from "node:assert/strict";
import { inspect } from "../browser.js";
import { newAccount } from "./kit.js";
import { join } from "./two-people.js";

const input = JSON.parse(process.argv[2]);
const account = await newAccount("Research");
const { agent, card, close, follow, open, page, press, see, type } = await join(account, "keys@example.com", "member");

await open("#/tools/keyless.flat");
await follow("Add a provider key of your own");
await type("Its API key", "short");
await press("Save the key");
await see("“Its API key” must have");
await type("Its API key", "a-members-own-key");
assert.equal(await page.getByLabel("Share it").count(), 0);
await inspect(page, "key");
await press("Save the key");
await see("Your key for keyless is saved.");
await see("An API key", card("Yours"));
const run = await agent.invoke("keyless.flat", input);
assert.deepEqual([run.status, run.billing.credential, run.billing.net_charge_usd], ["COMPLETED", "person", "0"]);
assert.ok((await account.attempt("keyless.flat", input)).error);
await open(`#/runs/${run.run_id}`);
await see("The caller's own");

// The operator has set up no OAuth client for this provider.
await open("#/connections?provider=unregistered");
await see("until the operator has set");
await inspect(page, "not-set-up");
await page.getByLabel("How").selectOption("secret");
await type("Your token", "a-token-made-by-hand");
await press("Save the token");
await see("Your token for unregistered is saved.");
assert.equal((await agent.invoke("unregistered.flat", input)).status, "COMPLETED");
assert.ok((await account.attempt("unregistered.flat", input)).error);

await open("#/provider-keys", "Connections");
await see("A token", card("Yours"));
await close();
