// Two people of one account connect a provider, one of them twice, and each one's agent reaches only their own.
import assert from "node:assert/strict";
import { inspect, logInAndAllow, openPage, signInAtProvider } from "../browser.js";
import { eventually, holder, newAccount, using } from "./kit.js";

/** Joins the account in a browser of their own, and makes a key for their agent. */
export async function join(account, email, role) {
  await account.send("POST", "/v1/members", { email, role });
  const { page, close } = await openPage();
  const words = using(page);
  await words.open("#/sign-in");
  await signInAtProvider(page, email);
  await page.getByLabel("Account", { exact: true }).selectOption(account.id);
  await words.heading("Connect an agent");
  await words.press("Make a key");
  const agent = holder(await page.locator(".secrets pre").innerText());
  await words.press("I have copied it");
  /** Sends the form, and logs in afresh at the provider. */
  const connectAs = async (login) => {
    await page.context().clearCookies({ name: /^oauth_/ });
    await words.press("Connect");
    await logInAndAllow(page, login);
    await words.see("is connected as");
  };
  return { email, page, close, agent, connectAs, ...words };
}

/** Returns the link in its hint. */
export function blocked(run) {
  assert.deepEqual([run.status, run.error?.code, run.billing.net_charge_usd], ["BLOCKED", "CONNECTION_REQUIRED", "0"]);
  return run.hints.find((hint) => hint.code === "CONNECT").params.url;
}

/** `accountIn` reads, from the output of the provider's tool `whoami`, whose token came. */
export async function twoPeople(provider, issuer, accountIn) {
  const tool = `${provider}.whoami`;
  const atProvider = async (path) => (await fetch(issuer + path)).json();
  const account = await newAccount("Research");
  const analyst = await join(account, `analyst.${provider}@example.com`, "member");
  const owner = await join(account, `owner.${provider}@example.com`, "owner");
  const reached = async ({ agent }, connection) => {
    const run = await agent.invoke(tool, {}, { connection });
    assert.equal(run.status, "COMPLETED", JSON.stringify(run));
    assert.equal(run.billing.credential, "person");
    return [run.connection.name, accountIn(run.output)];
  };

  // The link outlasts a sign-in, and only fills the form in.
  await analyst.page.context().clearCookies();
  await analyst.page.goto("about:blank");
  await analyst.page.goto(blocked(await analyst.agent.invoke(tool, {}, { connection: "work" })));
  await analyst.see("Sign in to connect an account of yours.");
  await signInAtProvider(analyst.page, analyst.email);
  await analyst.heading("Connections");
  await analyst.see("The owners of Research can read your runs");
  const filled = ["Provider", "Name"].map((label) => analyst.page.getByLabel(label, { exact: true }).inputValue());
  assert.deepEqual(await Promise.all(filled), [provider, "work"]);
  await inspect(analyst.page, "from-the-link");
  assert.deepEqual((await atProvider("/stats")).accounts, []);
  await analyst.connectAs("analyst-at-work");
  assert.deepEqual(await reached(analyst), ["work", "analyst-at-work"]);

  // That is of no use to a colleague, not even an owner.
  await owner.open(`#/tools/${tool}`);
  await owner.see(`Connect your ${provider} account`);
  await inspect(owner.page, "not-connected");
  await owner.page.goto(blocked(await owner.agent.invoke(tool, {})));
  await owner.heading("Connections");
  await owner.connectAs("owner-at-work");
  await analyst.page.getByLabel("Provider", { exact: true }).selectOption(provider);
  await analyst.type("Name", "home");
  await analyst.connectAs("analyst-at-home");
  await inspect(analyst.page, "two-accounts");

  const eachReachesTheirOwn = async () =>
    assert.deepEqual(await Promise.all([reached(analyst, "work"), reached(analyst, "home"), reached(owner)]), [
      ["work", "analyst-at-work"],
      ["home", "analyst-at-home"],
      ["default", "owner-at-work"],
    ]);
  await eachReachesTheirOwn();
  const { connections } = await analyst.agent.get("/v1/connections");
  assert.deepEqual(connections.map(({ name }) => name).sort(), ["home", "work"]);
  for (const connection of ["work", connections[0].connection_id]) {
    const { status, error } = await owner.agent.attempt(tool, {}, { connection });
    assert.ok(error && status !== "COMPLETED", `the owner's agent used ${connection}`);
  }
  blocked(await account.invoke(tool, {}));
  const { error } = await analyst.agent.attempt(tool, {});
  assert.equal(error.code, "CONNECTION_AMBIGUOUS");
  assert.match(error.message, /home.*work/);

  // The server would end a grant whose refresh token was used a second time.
  for (const refreshes of [3, 6]) {
    await atProvider("/expire");
    await eachReachesTheirOwn();
    assert.equal((await atProvider("/stats")).refreshes, refreshes);
  }

  await analyst.open(`#/tools/${tool}`);
  await analyst.press("Get a quote");
  await analyst.see("Choose which account the call uses.");
  await analyst.page.getByLabel("Connection", { exact: true }).selectOption("home");
  await analyst.run("This call is free.");
  await analyst.see("analyst-at-home", analyst.page.locator(".receipt"));
  assert.match(await analyst.page.locator(".receipt").innerText(), /Connection\s+home/);
  await inspect(analyst.page, "choice");

  // An owner sees that they exist, and no more.
  await owner.open("#/connections");
  await owner.see(analyst.email, owner.card("Other people's"));
  assert.doesNotMatch(await owner.page.locator("main").innerText(), /analyst-at-/);
  await inspect(owner.page, "owner");

  await analyst.go("Connections");
  await analyst.press(`Disconnect ${provider}, home, yours`);
  await analyst.agree("Disconnect it");
  await analyst.see("home is disconnected.");
  const untilOnly = (accounts) =>
    eventually(async () => assert.deepEqual((await atProvider("/stats")).accounts, accounts));
  await untilOnly(["analyst-at-work", "owner-at-work"]);
  blocked(await analyst.agent.invoke(tool, {}, { connection: "home" }));
  assert.deepEqual(await reached(analyst), ["work", "analyst-at-work"]);
  return { account, analyst, owner, atProvider, reached, untilOnly };
}
