// Checks and pictures every page in every look: for an empty account, and for one with 1,000 keys and 10,000 runs.
import { inspect, openPage } from "../browser.js";
import { ADMIN, api, holder, newAccount, runBatch, using } from "./kit.js";

const LOOKS = [375, 1280].flatMap((width) => ["light", "dark"].map((scheme) => [width, scheme]));
const PAGES = `start tools runs batches approvals spend spend?by=key wallet?ledger=all budgets keys apps members
  connections connections?provider=github rules webhooks changes contact accounts all-runs availability margin feedback
  change-log`.split(/\s+/);

const { page, close } = await openPage();
const { open, signInAs } = using(page);

async function picture(prefix, account, more) {
  await signInAs(account.key, ADMIN);
  const tabs = ["Money", "Runs", "Keys", "Members", "Limits", "Changes"].map(
    (tab) => `accounts/${account.id}?tab=${tab}`,
  );
  for (const address of [...PAGES, ...tabs, ...more]) {
    const started = Date.now();
    await open(`#/${address}`);
    console.log(`${prefix} ${address}: ${Date.now() - started} ms`);
    await inspect(page, `${prefix}-${address.replace(/\/\w+/, "-one").replace(/\W/g, "-")}`, LOOKS);
  }
}

await picture("empty", await newAccount("New team", "0"), []);

const account = await newAccount("Market research and competitive intelligence, Europe", "2500");
const keys = [];
for (let number = 1; number < 1000; number++) {
  const budget = number % 3 === 0 ? { day_usd: "5", month_usd: "100", per_call_usd: "0.1" } : {};
  keys.push(
    await account.makeKey({ name: `lead-enrichment-worker-${number % 40}`, budget, approval: { above_usd: "0.03" } }),
  );
}
let batch;
for (const [number, { key }] of keys.slice(-20).entries()) {
  const inputs = Array.from({ length: 500 }, (_, index) => ({
    email: `lead${index}@example.${index % 9 ? "com" : "invalid"}`,
  }));
  batch = await runBatch(holder(key), "sandbox.email_verifier", inputs, { session_id: `leads-${number}` });
}
await holder(keys[0].key).invoke("sandbox.image", { prompt: "a lighthouse at dusk", quality: "high" });
await account.invoke("sandbox.misbehave", { how: "server_error" });
const run = await account.invoke("sandbox.image", { prompt: "a lighthouse at dusk" });
await account.send("POST", "/v1/members", { email: "analyst@example.com", budget: { day_usd: "5" } });
await account.send("POST", "/v1/top-ups", { amount_usd: "50" });
await account.send("PUT", "/v1/budgets/account", { day_usd: "100", month_usd: "2000" });
await account.send("POST", "/v1/feedback", {
  kind: "bug",
  message: "The picture is always the same.",
  run_id: run.run_id,
});
await api(ADMIN, "PUT", `${account.path}/grants/exa`);
await picture("full", account, [
  `runs/${run.run_id}`,
  `all-runs/${run.run_id}`,
  `batches/${batch.batch_id}`,
  `keys/${keys.at(-1).key_id}`,
]);
await close();
