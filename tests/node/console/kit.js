// What the console's tests share: the API, to set things up and to check them, and short words for using a page.
import assert from "node:assert/strict";
import { setTimeout } from "node:timers/promises";

export const ADMIN = process.env.TOOLBOOTH_ADMIN_TOKEN;

async function answerTo(token, method, path, body, headers = {}) {
  const request = { method, headers: { authorization: `Bearer ${token}`, ...headers }, body: JSON.stringify(body) };
  return (await fetch(process.env.TOOLBOOTH_URL + path, request)).json();
}

export async function api(token, method, path, body, headers) {
  const answer = await answerTo(token, method, path, body, headers);
  assert.ok(!answer.error || answer.object === "run", `${method} ${path}: ${JSON.stringify(answer)}`);
  return answer;
}

/** What one key can do. */
export function holder(key) {
  const send = (method, path, body, headers) => api(key, method, path, body, headers);
  const call = async (tool_id, input) => {
    const { pricing } = await send("GET", `/v1/tools/${tool_id}`);
    return { tool_id, pricing_version: pricing.pricing_version, input };
  };
  return {
    key,
    send,
    call,
    get: (path) => send("GET", path),
    invoke: async (tool_id, input, more) => send("POST", "/v1/invoke", { ...(await call(tool_id, input)), ...more }),
    /** Like `invoke`, but it may be refused. */
    attempt: async (tool_id, input, more) =>
      answerTo(key, "POST", "/v1/invoke", { ...(await call(tool_id, input)), ...more }),
    makeKey: (settings) => send("POST", "/v1/keys", { name: "agent", scopes: ["invoke"], ...settings }),
  };
}

export async function newAccount(name, amount_usd = "10") {
  const { account_id: id } = await api(ADMIN, "POST", "/admin/v1/accounts", { name });
  const path = `/admin/v1/accounts/${id}`;
  if (amount_usd !== "0") await api(ADMIN, "POST", `${path}/credits`, { amount_usd, reference: "first" });
  const { key } = await api(ADMIN, "POST", `${path}/keys`, { name: "owner", scopes: ["invoke", "read", "manage"] });
  return { id, path, ...holder(key) };
}

export async function runBatch(account, tool_id, inputs, more = {}) {
  const { input: _, ...tool } = await account.call(tool_id);
  let batch = await account.send("POST", "/v1/batches", { ...tool, inputs, max_total_usd: "5", ...more });
  while (!batch.completed_at) batch = await account.get(`/v1/batches/${batch.batch_id}?wait=30`);
  return batch;
}

/** Tries `check` until it no longer throws. */
export async function eventually(check) {
  const deadline = Date.now() + 30_000;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await setTimeout(100);
    }
  }
}

export function using(page) {
  const press = (name, within = page) => within.getByRole("button", { name, exact: true }).click();
  const see = (text, within = page) => within.getByText(text).filter({ visible: true }).first().waitFor();
  const heading = (name) => page.getByRole("heading", { name, level: 1, exact: true }).waitFor();
  /** Loads the console afresh. */
  const open = async (hash, title) => {
    await page.goto("about:blank");
    await page.goto(`/${hash}`);
    await (title ? heading(title) : page.locator("h1").waitFor());
  };
  return {
    press,
    see,
    heading,
    open,
    card: (name) => page.locator("section", { has: page.getByRole("heading", { name, exact: true }) }),
    type: (label, text, within = page) => within.getByLabel(label, { exact: true }).fill(text),
    follow: (name, within = page) => within.getByRole("link", { name, exact: true }).first().click(),
    agree: (name) => press(name, page.getByRole("dialog")),
    focused: () => page.evaluate(() => document.activeElement.name || document.activeElement.textContent),
    async go(name, title = name) {
      await page.getByRole("navigation", { name: "Main" }).getByRole("link", { name, exact: true }).click();
      await heading(title);
    },
    async signInAs(...credentials) {
      await page.context().clearCookies();
      await open(`#${credentials.map((credential) => `sign-in=${credential}`).join("&")}`);
    },
    async run(quote) {
      await press("Get a quote");
      await see(quote);
      await press("Run it");
    },
    /** Keeps the answer to the next matching request back, until the function that this returns is called. */
    async delay(pattern) {
      const released = Promise.withResolvers();
      const handler = async (route) => {
        const response = await route.fetch();
        await released.promise;
        await route.fulfill({ response });
      };
      await page.route(pattern, handler, { times: 1 });
      return released.resolve;
    },
  };
}
