// People connect an API by OAuth, and mend what goes wrong: `connections.js ISSUER`.
import assert from "node:assert/strict";
import { inspect, logInAndAllow } from "../browser.js";
import { holder } from "./kit.js";
import { blocked, twoPeople } from "./two-people.js";

const [issuer] = process.argv.slice(2);
const { account, analyst, owner, atProvider, reached, untilOnly } = await twoPeople(
  "diary",
  issuer,
  (output) => output.account,
);
await analyst.see("analyst-at-work", analyst.card("Yours"));

// A tool that needs one more scope leads from its receipt to the form, and the scope is then asked for.
await analyst.open("#/tools/diary.write");
await analyst.run("This call is free.");
await analyst.see("Connect your account");
await inspect(analyst.page, "blocked");
await analyst.follow("Connect your account");
await analyst.connectAs("analyst-at-work");
assert.ok((await analyst.agent.invoke("diary.write", {})).output.scopes.includes("diary:write"));

// An owner who is asked sees which connection the call would use, and what the rule says.
const rule = { tools: ["diary.write"], otherwise: "approve", message: "Entries are read first." };
await account.send("PUT", "/v1/rules", { rules: [rule] });
await owner.page.goto((await analyst.agent.invoke("diary.write", {})).hints[0].params.url);
await owner.see(rule.message);
assert.match(await owner.page.locator(".approval").innerText(), /Connection\s+work/);
await inspect(owner.page, "approval");

// The grant is withdrawn at the provider.
await atProvider("/withdraw?account=analyst-at-work");
assert.equal((await analyst.agent.invoke("diary.whoami", {})).error.code, "CONNECTION_REQUIRED");
await analyst.go("Connections");
await analyst.see("Ended", analyst.card("Yours"));
await analyst.follow("Reconnect diary, work, yours");
await analyst.page.locator("[name=name][value=work]").waitFor();
await analyst.page.context().clearCookies({ name: /^oauth_/ });
await analyst.press("Connect");
await analyst.follow("[ Cancel ]");
await analyst.see("It was cancelled or refused at the provider");
await inspect(analyst.page, "denied");

// A colleague who is sent the provider's address cannot finish the flow, and does not spoil it.
await analyst.follow("Reconnect diary, work, yours");
await analyst.page.locator("[name=name][value=work]").waitFor();
const leaving = analyst.page.waitForRequest((request) => request.url().startsWith(`${issuer}/auth?`));
await analyst.press("Connect");
await owner.page.context().clearCookies({ name: /^oauth_/ });
await owner.page.goto((await leaving).url());
await logInAndAllow(owner.page, "owner-at-home");
await owner.see("That was begun in another browser");
await logInAndAllow(analyst.page, "analyst-at-work");
await analyst.see("diary is connected as work (analyst-at-work).");
assert.deepEqual(await reached(analyst), ["work", "analyst-at-work"]);

// A link cannot make the page say that something was connected, or share anything.
const [{ connection_id }] = (await analyst.agent.get("/v1/connections")).connections;
for (const query of [`connected=${connection_id}`, "connected=con_0", "problem=constructor"]) {
  await owner.open(`#/connections?${query}`, "Connections");
  assert.equal(await owner.page.locator("main .notice").count(), 0);
}
const toShare = "#/connections?provider=diary&name=team&shared=true";
await analyst.open(toShare);
await analyst.see("only an owner can make");
await owner.open(toShare);
await owner.page.context().clearCookies({ name: /^oauth_/ });
await owner.press("Connect");
await owner.agree("Share it");
await logInAndAllow(owner.page, "the-team");
await owner.see("diary is connected as team (the-team), shared by the account.");
const ofNobody = await holder((await account.makeKey()).key).invoke("diary.whoami", {});
assert.deepEqual([ofNobody.output.account, ofNobody.billing.credential], ["the-team", "account"]);
assert.deepEqual(await reached(analyst), ["work", "analyst-at-work"]);

// An owner can end a colleague's.
await owner.press(`Disconnect diary, work, ${analyst.email}`);
await owner.agree("Disconnect it");
await owner.see("work is disconnected.");
await untilOnly(["owner-at-work", "the-team"]);
blocked(await analyst.agent.invoke("diary.whoami", {}, { connection: "work" }));
await owner.go("Changes");
await owner.page
  .getByRole("row", { name: /Disconnect/ })
  .first()
  .waitFor();
await inspect(owner.page, "changes");
await Promise.all([analyst.close(), owner.close()]);
