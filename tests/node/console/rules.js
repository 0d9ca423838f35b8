// Rules for the account, a key and a member, and patterns in an allow-list.
import assert from "node:assert/strict";
import { inspect, openPage } from "../browser.js";
import { holder, newAccount, using } from "./kit.js";

const { page, close } = await openPage();
const { agree, card, go, open, press, see, signInAs, type } = using(page);
const account = await newAccount("Support");
const key = await account.makeKey();
const agent = holder(key.key);
const verify = (email) => agent.attempt("sandbox.email_verifier", { email });
const formWith = (name) => page.locator("form", { has: page.getByRole("button", { name, exact: true }) });
const stored = async () => (await account.get("/v1/rules")).rules;
const adding = formWith("Add the rule");
await signInAs(account.key);

await go("Rules");
await page.getByText("Add a rule").click();
await press("Add the rule");
await see("Deny every call of Support?");
await agree("Cancel");
await type("For these tools", "sandbox.email_*, sandbox.serch", adding);
await type("Message", "Only colleagues are looked up.", adding);
for (const [schema, fault] of [
  ["{properties", "Write it as JSON."],
  ['{"type": "text"}', /./],
]) {
  await type("The input must fit", schema, adding);
  await press("Add the rule");
  await see(fault, adding.locator(".field", { hasText: "The input must fit" }).locator(".fault"));
}
await type("The input must fit", String.raw`{"properties": {"email": {"pattern": "@example\\.com$"}}}`, adding);
await press("Add the rule");
await see(/The rules of Support are saved, with \d warnings?\./);
await see("sandbox.serch", page.locator("main .notice"));
await inspect(page, "warning");
assert.equal((await verify("analyst@example.com")).status, "COMPLETED");
const { error } = await verify("analyst@elsewhere.example");
assert.equal(error.code, "FORBIDDEN");
assert.match(error.message, /Only colleagues are looked up\./);

// Rules that have changed elsewhere are not overwritten unseen, and a long number keeps its digits.
const LONG = "12345678901234567891";
const other = { tools: ["sandbox.search"], input: { properties: { limit: { not: { const: JSON.rawJSON(LONG) } } } } };
await page.locator("summary", { hasText: "sandbox.serch" }).click();
const editing = formWith("Save the rule").first();
await type("For these tools", "sandbox.email_*", editing);
await account.send("PUT", "/v1/rules", { rules: [...(await stored()), other] });
await press("Save the rule", editing);
await see("The rules were changed elsewhere.");
await press("Save the rule", editing);
await see("The rules of Support are saved");
assert.deepEqual(
  (await stored()).map(({ tools }) => tools),
  [["sandbox.email_*"], ["sandbox.search"]],
);
await page.locator("summary", { hasText: "sandbox.search" }).click();
await inspect(page, "editing");
assert.match(await page.locator("textarea").nth(1).inputValue(), new RegExp(LONG));
await press("Remove the rule", page.locator("details", { hasText: LONG }));
await agree("Remove it");
await page.locator("summary", { hasText: "sandbox.search" }).waitFor({ state: "detached" });

await open(`#/keys/${key.key_id}`);
const LIST = "Only these tools or providers";
await type(LIST, "sandbx.*");
await press("Save", card("Tools"));
await see("There is no provider sandbx.");
await type(LIST, "sandbox.email_*, *search");
await press("Save", card("Tools"));
await see("The tools of agent are saved.");
assert.equal((await agent.attempt("sandbox.image", { prompt: "a lighthouse" })).error.code, "FORBIDDEN");
await page.getByText("Add a rule").click();
await type("For these tools", "sandbox.search");
await page.getByLabel("A call that does not pass").selectOption("approve");
await press("Add the rule");
await see("The rules of agent are saved.");
await inspect(page, "key");
assert.equal((await agent.invoke("sandbox.search", { query: "first" })).error.code, "APPROVAL_REQUIRED");

await account.send("POST", "/v1/members", { email: "analyst@example.com" });
await go("Members");
await card("People").getByText("analyst@example.com").click();
await page.getByText("Add a rule").click();
await type("For these tools", "sandbox.image");
await press("Add the rule");
await see("The rules of analyst@example.com are saved.");
await inspect(page, "member");
assert.deepEqual((await account.get("/v1/members")).members[0].rules, [
  { tools: ["sandbox.image"], otherwise: "deny" },
]);
await go("Changes");
await page.getByRole("row", { name: /Set rules.*sandbox\.image/ }).waitFor();
await inspect(page, "changes");

await signInAs(key.key);
await go("Rules");
await see("Only colleagues are looked up.", card("Those that bind you"));
await inspect(page, "bound");
await close();
