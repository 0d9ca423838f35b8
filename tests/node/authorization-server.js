// A real OAuth server at which people connect their accounts. It needs PKCE, rotates refresh tokens and can revoke.
// Its login page takes any name, which is then the account. `/stats` says what it has done, `/expire` ends
// every access token, and `/withdraw?account=NAME` ends all of one account's tokens.
import Provider from "oidc-provider";
import { listen } from "./listen.js";

const DAY_S = 86_400;

/** To a browser, the `host` localhost is another site than a gateway at 127.0.0.1. */
export async function startAuthorizationServer({ host = "127.0.0.1", port, features, ...settings }) {
  const [server] = await listen(port);
  const issuer = `http://${host}:${server.address().port}`;
  // A browser sends a host's cookies to all its ports, so each server has names of its own.
  const names = ["session", "interaction", "resume"].map((name) => [name, `oauth_${server.address().port}_${name}`]);
  const provider = new Provider(issuer, {
    cookies: { names: Object.fromEntries(names), keys: [crypto.randomUUID()] },
    features: { revocation: { enabled: true }, ...features },
    findAccount: (_, login) => ({ accountId: login, claims: () => ({ sub: login }) }),
    pkce: { required: () => true },
    issueRefreshToken: (_, client) => client.grantTypeAllowed("refresh_token"),
    rotateRefreshToken: true,
    expiresWithSession: () => false,
    ttl: {
      AccessToken: Number(process.env.ACCESS_TOKEN_S ?? 3_600),
      ...Object.fromEntries(["Grant", "Interaction", "RefreshToken", "Session"].map((kind) => [kind, DAY_S])),
    },
    ...settings,
  });

  const issued = [];
  const counts = { registrations: 0, refreshes: 0 };
  provider.on("registration_create.success", () => counts.registrations++);
  provider.on("refresh_token.consumed", () => counts.refreshes++);
  for (const kind of ["access_token", "refresh_token"]) provider.on(`${kind}.saved`, (token) => issued.push(token));
  for (const event of ["server_error", "authorization.error", "grant.error", "revocation.error"]) {
    provider.on(event, (_, error) => console.error(event, error.message, error.error_description, error.error_detail));
  }
  /** The tokens that would still be taken. */
  const live = async () => {
    const found = await Promise.all(issued.map((token) => provider[token.kind].find(token.jti)));
    return found.filter((token) => token?.isValid);
  };

  const serveOAuth = provider.callback();
  server.on("request", async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, issuer);
    const isEnded = {
      "/stats": () => false,
      "/expire": (token) => token.kind === "AccessToken",
      "/withdraw": (token) => token.accountId === searchParams.get("account"),
    }[pathname];
    if (!isEnded) return serveOAuth(request, response);
    await Promise.all((await live()).filter(isEnded).map((token) => token.destroy()));
    const accounts = [...new Set((await live()).map((token) => token.accountId))].sort();
    response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify({ ...counts, accounts }));
  });
  return provider;
}
