// The official SDK's MCP server, behind its bearer middleware and a real OAuth server: `oauth-mcp-server.js [PORT]`.
// Clients register themselves, and a token is good only for the resource that it was asked for.
import { InvalidTokenError } from "@modelcontextprotocol/sdk/server/auth/errors.js";
import { requireBearerAuth } from "@modelcontextprotocol/sdk/server/auth/middleware/bearerAuth.js";
import {
  getOAuthProtectedResourceMetadataUrl,
  mcpAuthMetadataRouter,
} from "@modelcontextprotocol/sdk/server/auth/router.js";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import express from "express";
import { errors } from "oidc-provider";
import { z } from "zod";
import { startAuthorizationServer } from "./authorization-server.js";
import { listen } from "./listen.js";

const SCOPE = "notes";

const [server, origin] = await listen(process.argv[2]);
const resource = new URL("/mcp", origin);
const provider = await startAuthorizationServer({
  scopes: ["openid", "offline_access", SCOPE],
  features: {
    registration: { enabled: true },
    resourceIndicators: {
      enabled: true,
      getResourceServerInfo(_, indicator) {
        if (indicator !== resource.href) throw new errors.InvalidTarget();
        return { scope: SCOPE, audience: indicator, accessTokenFormat: "opaque" };
      },
    },
  },
});

async function verifyAccessToken(text) {
  const token = await provider.AccessToken.find(text);
  if (!token) throw new InvalidTokenError("The token is not known");
  const { clientId, exp: expiresAt, aud, accountId } = token;
  return { token: text, clientId, scopes: [...token.scopes], expiresAt, resource: aud, extra: { accountId } };
}

const notes = [];

function toolsOf(account) {
  const tools = new McpServer({ name: "Notes", version: "1.0.0" });
  const answer = (value) => ({ content: [{ type: "text", text: JSON.stringify(value) }], structuredContent: value });
  const own = () => ({ notes: notes.filter((note) => note.account === account).map((note) => note.text) });
  const annotations = { readOnlyHint: true };
  tools.registerTool("whoami", { description: "Says whose account this is.", annotations }, () => answer({ account }));
  tools.registerTool("list_notes", { description: "Lists the account's notes.", annotations }, () => answer(own()));
  tools.registerTool("add_note", { description: "Adds a note.", inputSchema: { text: z.string() } }, ({ text }) => {
    notes.push({ account, text });
    return answer(own());
  });
  return tools;
}

const oauthMetadata = await (await fetch(`${provider.issuer}/.well-known/openid-configuration`)).json();
const guard = requireBearerAuth({
  verifier: { verifyAccessToken },
  requiredScopes: [SCOPE],
  expectedResource: resource,
  resourceMetadataUrl: getOAuthProtectedResourceMetadataUrl(resource),
});
const app = express();
app.use(mcpAuthMetadataRouter({ oauthMetadata, resourceServerUrl: resource, scopesSupported: [SCOPE] }));
app.post(resource.pathname, guard, express.json(), async (request, response) => {
  const tools = toolsOf(request.auth.extra.accountId);
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
  response.on("close", () => tools.close());
  await tools.connect(transport);
  await transport.handleRequest(request, response, request.body);
});
app.all(resource.pathname, guard, (_, response) => response.set("allow", "POST").sendStatus(405));
server.on("request", app);
console.log("its issuer is", provider.issuer);
console.log("listening on", resource.href);
