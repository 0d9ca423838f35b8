// An API that says whose token it was sent, and the real OAuth server that issues them:
// `oauth-api.js PORT ISSUER_PORT SECRET REDIRECT_URI`.
import { startAuthorizationServer } from "./authorization-server.js";
import { listen } from "./listen.js";

const [port, issuerPort, secret, redirectUri] = process.argv.slice(2);
const [server, origin] = await listen(port);
const client = {
  client_id: "gateway",
  client_secret: secret,
  grant_types: ["authorization_code", "refresh_token"],
  redirect_uris: [redirectUri],
};
const provider = await startAuthorizationServer({
  host: "localhost",
  port: issuerPort,
  clients: [client],
  scopes: ["openid", "offline_access", "diary:read", "diary:write"],
});

server.on("request", async ({ headers }, response) => {
  const token = await provider.AccessToken.find(headers.authorization?.replace(/^Bearer /, "") ?? "");
  const body = token ? { account: token.accountId, scopes: [...token.scopes] } : { error: "invalid_token" };
  response.writeHead(token ? 200 : 401, { "content-type": "application/json" }).end(JSON.stringify(body));
});
console.log("listening on", origin);
