// Connects with the official MCP client, which finds the way in by itself, and consents in the browser: `oauth.js INPUT`.
import { once } from "node:events";
import { createServer } from "node:http";
import { UnauthorizedError } from "@modelcontextprotocol/sdk/client/auth.js";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { inspect, openPage, signIn } from "./browser.js";

const { page, close } = await openPage();
const callback = createServer((_, response) => response.end("Connected")).listen(0, "127.0.0.1");
await once(callback, "listening");
const redirectUrl = `http://127.0.0.1:${callback.address().port}/callback`;
const saved = {};
const authProvider = {
  redirectUrl,
  clientMetadata: {
    client_name: "Notebook",
    redirect_uris: [redirectUrl],
    grant_types: ["authorization_code", "refresh_token"],
    token_endpoint_auth_method: "none",
  },
  redirectToAuthorization: (url) => page.goto(url.href),
};
for (const name of ["ClientInformation", "Tokens", "CodeVerifier"]) {
  authProvider[name[0].toLowerCase() + name.slice(1)] = () => saved[name];
  authProvider[`save${name}`] = (value) => Object.assign(saved, { [name]: value });
}

const client = new Client({ name: "test", version: "1" });
const transport = new StreamableHTTPClientTransport(new URL(`${process.env.TOOLBOOTH_URL}/mcp`), { authProvider });
await client.connect(transport);
const call = async (name, values) => (await client.callTool({ name, arguments: values })).structuredContent;
const { pricing_version } = (await call("describe_tool", { tool_id: "mock.seven" })).pricing;
const invoke = () =>
  call("invoke_tool", { tool_id: "mock.seven", pricing_version, input: JSON.parse(process.argv[2]) });
const challenged = await invoke().catch((error) => error instanceof UnauthorizedError);

await signIn(page, process.env.TOOLBOOTH_API_KEY);
await page.getByLabel("Read the wallet").uncheck();
await page.getByLabel("A day ($)").fill("0.10");
await inspect(page, "consent");
await page.getByRole("button", { name: "Allow" }).click();
await page.waitForURL(`${redirectUrl}*`);
await transport.finishAuth(new URL(page.url()).searchParams.get("code"));
const paid = await invoke();

const first = saved.Tokens;
saved.Tokens = { ...first, access_token: "no longer good" };
const overBudget = await invoke();
const rotated = saved.Tokens.refresh_token !== first.refresh_token;

await page.goto("/#/apps");
await page.getByText("$0.03 left of $0.10 a day").waitFor();
await inspect(page, "connected-apps");
await page.getByRole("link", { name: "Notebook" }).click();
await page.getByText("Add a rule").click();
await page.getByLabel("For these tools").fill("mock.*");
await page.getByRole("button", { name: "Add the rule" }).click();
await page.getByText("The rules of Notebook are saved, with 1 warning.").waitFor();
await inspect(page, "app");
const ruledOut = await invoke();
await page.goBack();
await page.getByRole("button", { name: "Disconnect Notebook" }).click();
await page.getByRole("button", { name: "Disconnect it" }).click();
await page.getByText("No app is connected.").waitFor();
const after = await fetch(`${process.env.TOOLBOOTH_URL}/mcp`, {
  method: "POST",
  headers: { authorization: `Bearer ${saved.Tokens.access_token}` },
});

await Promise.all([client.close(), close()]);
callback.close();
console.log(
  JSON.stringify({ challenged, scope: first.scope, paid, overBudget, rotated, ruledOut, disconnected: after.status }),
);
