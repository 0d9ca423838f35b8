// Uses the main pages as a person would, and checks how each looks: `tour.js MARKUP`.
import assert from "node:assert/strict";
import { inspect, openPage, signIn } from "../browser.js";
import { ADMIN, holder, newAccount, using } from "./kit.js";

const [markup] = process.argv.slice(2);
const { page, close } = await openPage();
const { agree, card, follow, go, press, run, see, type } = using(page);
const account = await newAccount("Tour");
const whoami = async (key) =>
  (await fetch(`${process.env.TOOLBOOTH_URL}/v1/whoami`, { headers: { authorization: `Bearer ${key}` } })).status;

await page.goto("/");
await see("Show more");
await inspect(page, "tools");
await page.getByRole("searchbox").fill("bake sourdough bread");
await press("Ask the operator for this tool");
await see("The operator has your request.");

await page.goto("/#/runs");
await type("API key or admin token", "wrong");
await page.keyboard.press("Enter");
await see("The key is not valid.");
await inspect(page, "sign-in");
await signIn(page, account.key);
await see("No runs yet.");
assert.equal(await page.evaluate(() => document.cookie + localStorage.length), "0");

// Search, try, receipt, by keyboard where the order is plain.
await go("Tools");
await page.getByRole("searchbox").pressSequentially("verify an email");
await see("best first");
await page.getByRole("link", { name: "Verify an email address (sandbox)" }).press("Enter");
await type("email", "reader@example.com");
await run("This call costs at most $0.005.");
await see("charged for what was used");
assert.match(await page.locator(".receipt").innerText(), /Completed\s+\$0\.005[\s\S]*reader@example\.com[\s\S]*by web/);
await inspect(page, "tool");
await page.locator(".receipt").getByRole("link", { name: /^run_/ }).click();
await see("As it was sent");
await inspect(page, "run");

// Markup in a title, a description, a link and an output.
await page.goto("/#/tools?q=sandbox.marked");
await page.getByRole("link", { name: markup }).click();
await card("Try it").getByLabel("message").fill(markup);
await run("This call is free.");
await page.locator(".receipt pre", { hasText: "onerror" }).waitFor();
assert.equal(await page.locator("h1").innerText(), markup);
assert.equal(await page.locator("main img, main script, main a[href^=javascript]").count(), 0);

await go("Keys");
await page.getByText("Make a key").click();
await type("Name", "Research agent");
await type("A day ($)", "$2");
await page.getByLabel("Before a call that may cost more than").fill("0");
await press("Make the key");
const agent = holder(await page.locator(".secrets pre").innerText());
assert.equal(await whoami(agent.key), 200);
await inspect(page, "keys");
await press("I have copied it");
await go("Budgets");
await see("$2.00 left of $2.00 a day");
await inspect(page, "budgets");

// The new key asks, and the owner follows its link.
const search = (query) => agent.invoke("sandbox.search", { query });
const deceptive = `${markup} \u202egnp.exe ${"long".repeat(30)}`;
await search("second");
await page.goto((await search(deceptive)).hints[0].params.url);
await see("\\u202egnp.exe");
assert.equal(await page.locator("main img, main script").count(), 0);
await press("Approve");
await see("is approved.");
assert.equal((await search(deceptive)).status, "COMPLETED");
await go("Approvals");
await inspect(page, "approvals");
await type("Reason", "Not today.");
await press("Deny");
await see("No call is waiting.");
assert.match((await search("second")).error.message, /Not today\./);

await go("Keys");
await page.getByRole("button", { name: "Revoke Research agent" }).click();
await agree("Revoke it");
await see("Research agent of Tour is revoked.");
assert.equal(await whoami(agent.key), 401);
for (const name of ["Runs", "Spend", "Connections"]) {
  await go(name);
  await inspect(page, name.toLowerCase().replace(" ", "-"));
}

await page.goto(`/#sign-in=${ADMIN}`);
await go("Accounts");
await inspect(page, "accounts");
await page.goto(`/#/accounts/${account.id}?tab=Runs`);
await page
  .getByRole("row", { name: /email_verifier.*Completed/ })
  .getByRole("link", { name: /^run_/ })
  .click();
await press("Refund");
await see("$0.005 is refunded to Tour.");
await inspect(page, "any-run");
await follow("Tour");
await see("Credit the account");
await inspect(page, "account");
await go("Margin");
await inspect(page, "margin");
await go("Feedback");
await see("bake sourdough bread");
await press("Sign out");
await see("This page needs the admin token.");
await close();
