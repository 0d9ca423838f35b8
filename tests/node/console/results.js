// Results can be seen and heard, and failures say what to do next.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { inspect, openPage } from "../browser.js";
import { newAccount, using } from "./kit.js";

const { page, close } = await openPage();
const { delay, follow, go, heading, open, press, run, see, signInAs, type } = using(page);
const account = await newAccount("Results", "1");
await signInAs(account.key);

// Chromium itself decodes each file.
const MEDIA = [
  ["speak", "audio", "wav", "RIFF"],
  ["image", "img", "png", "\x89PNG"],
  ["video", "video", "webm", "\x1aE\xdf\xa3"],
];
for (const [tool, tag, extension, start] of MEDIA) {
  await open(`#/tools/sandbox.${tool}`);
  await run(/^This call/);
  await page.waitForFunction((tag) => {
    const { naturalWidth, duration } = document.querySelector(`.receipt ${tag}`) ?? {};
    return naturalWidth > 0 || duration > 0;
  }, tag);
  const downloading = page.waitForEvent("download");
  await page.getByRole("link", { name: `Download the .${extension} file` }).click();
  const download = await downloading;
  assert.ok(download.suggestedFilename().endsWith(`.${extension}`), download.suggestedFilename());
  assert.ok(readFileSync(await download.path(), "latin1").startsWith(start));
}
await inspect(page, "video");

// A receipt outlives a failed poll, and an older answer does not replace a newer.
await open("#/tools/sandbox.video");
await page.getByLabel("seconds").fill("40");
await page.route("**/v1/runs/*?wait=*", (route) => route.abort(), { times: 1 });
await run("at most $0.40.");
await see("this page keeps asking");
const release = await delay("**/stop");
await press("Stop it");
const stopped = page.locator(".receipt").getByText("Stopped", { exact: true });
await stopped.waitFor();
const answered = page.waitForResponse("**/stop");
release();
await (await answered).finished();
await page.waitForTimeout(200);
assert.ok(await stopped.isVisible());

await open("#/tools/sandbox.misbehave");
await run(/^This call/);
await page.getByRole("list", { name: "Next steps" }).getByText("You can run it again.").waitFor();
await account.send("PUT", "/v1/budgets/account", { day_usd: "0.001" });
await open("#/tools/sandbox.email_verifier");
await run("at most $0.005.");
await see("$0.00 is left of the account's day budget of $0.001");
await inspect(page, "blocked");
await follow("Raise the budget");
await heading("Budgets");

// Why a tool cannot run is said for this account.
await open("#/tools/serper.search");
await see("once the operator has given it a price");
assert.doesNotMatch(await page.locator(".notice").innerText(), /own/);
const exa = page.locator("li.card", { hasText: "exa.search" });
await open("#/tools?q=exa.search");
await see("It needs the account's own provider key.", exa);
await exa.getByRole("link").click();
await follow("Add a provider key of your own");
await type("Its API key", "an-own-key");
await press("Save the key");
await see("Your key for exa is saved.");
await go("Tools");
await page.getByRole("searchbox").fill("exa.search");
await see("best first");
assert.equal(await exa.locator(".obstacle").count(), 0);
await exa.getByRole("link").click();
await see("Get a quote");
assert.equal(await page.locator(".notice").count(), 0);
await close();
