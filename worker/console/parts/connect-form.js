// Connecting an account at a provider, or storing a key for it.

import { send } from "../api.js";
import { fill, h } from "../dom.js";
import { checkbox, checkboxes, FieldError, input, row, select } from "../fields.js";
import { askFirst, form } from "../forms.js";
import { replaceAddress } from "../place.js";
import { contactLink } from "../problems.js";
import { may, ownAccount, ownPersonId } from "../session.js";
import { code, notice, quiet, withCode } from "../widgets.js";

const DEFAULT_NAME = "default";
const SECRET_HELP = "It is stored encrypted, and cannot be read back.";

/**
 * @param {Schemas["CredentialForm"]} taken
 * @returns {boolean} Whether `secret` is all that it takes.
 */
function isLoneSecret({ secrets, variables }) {
  return secrets.length <= 1 && variables.length === 0;
}

/**
 * @param {Schemas["CredentialForm"]} taken
 * @returns {"key" | "token"} What can be stored for it.
 */
function storedKind({ oauth, secrets }) {
  return oauth && secrets.length === 0 ? "token" : "key";
}

/**
 * @param {Schemas["CredentialForm"]} taken
 * @returns {Child}
 */
function secretFields(taken) {
  const isToken = storedKind(taken) === "token";
  const hidden = { type: "password", required: true };
  const secrets =
    isLoneSecret(taken) || (isToken && taken.variables.length > 0)
      ? input("secret", isToken ? "Your token" : "Its API key", hidden, SECRET_HELP)
      : taken.secrets.map(({ name, required }) => input(`secrets.${name}`, name, { ...hidden, required }, SECRET_HELP));
  const variables = taken.variables.map(({ name, required }) =>
    input(`variables.${name}`, name, { required }, "A part of the provider's address."),
  );
  return [
    row(secrets, variables),
    !isToken &&
      quiet("A call on your own key leaves the balance alone. It still counts against budgets, at the list price."),
  ];
}

/**
 * @param {import("../fields.js").Values} values
 * @param {Schemas["CredentialForm"]} taken
 * @returns {object}
 */
function secretsOf(values, taken) {
  /** @type {(kind: "secrets" | "variables") => object} */
  const named = (kind) => Object.fromEntries(taken[kind].map(({ name }) => [name, values.text(`${kind}.${name}`)]));
  return { secret: values.text("secret"), secrets: named("secrets"), variables: named("variables") };
}

/**
 * @param {string} provider
 * @param {Schemas["OauthForm"]} oauth
 * @param {string[]} held The scopes of the connection that is being made anew.
 * @param {string[]} lacked Those that calls have lacked.
 * @returns {Child}
 */
function flowFields(provider, { missing_settings, redirect_uri, scopes, other_scopes }, held, lacked) {
  if (missing_settings.length > 0) {
    const names = missing_settings.map((name) => `\`${name}\``).join(" and ");
    return notice(
      "warn",
      h(
        "p",
        {},
        withCode(
          `Nobody can sign in at ${provider} until the operator has set ${names}. Until then, paste a token or key.`,
        ),
      ),
      may("operator")
        ? code("The redirect address to register there", redirect_uri)
        : contactLink({ problem: `Please set up connections to ${provider}.` }),
    );
  }
  const always = [...new Set([...scopes, ...held])];
  const asked = always.length > 0 ? ` It asks for ${always.map((scope) => `\`${scope}\``).join(", ")}.` : "";
  const offered = [...new Set([...other_scopes, ...lacked])].filter((scope) => !always.includes(scope));
  return [
    quiet(withCode(`You go to ${provider} to allow it, and then come back here.${asked}`)),
    always.length > scopes.length && quiet("It keeps the scopes that it has. To drop one, disconnect it first."),
    offered.length > 0 &&
      checkboxes(
        "Also ask for what some of its tools need",
        "scopes",
        offered.map((scope) =>
          lacked.includes(scope) ? [scope, `${scope}, which a call has lacked`, true] : [scope, scope, false],
        ),
      ),
  ];
}

/**
 * @param {Visit} visit Its query fills the form in.
 * @param {Schemas["CredentialForm"][]} providers
 * @param {Schemas["ConnectionInfo"][]} connections
 * @param {Record<"own" | "shared", Record<string, string[]>>} lacked By provider, the scopes that calls have lacked.
 * @returns {HTMLElement}
 */
export function connectForm({ query, done }, providers, connections, lacked) {
  const personId = ownPersonId();
  const canChooseToShare = personId !== null && may("manage");
  /** @type {(provider: string | null, name: string | null | undefined, isShared: boolean) => Schemas["ConnectionInfo"] | undefined} */
  const existing = (provider, name, isShared) =>
    connections.find(
      (known) =>
        known.provider === provider &&
        known.name === (name?.toLowerCase() || DEFAULT_NAME) &&
        known.person_id === (isShared ? null : personId),
    );
  const startsShared = canChooseToShare && query.get("shared") === "true";
  const mended = existing(query.get("provider"), query.get("name"), startsShared);

  const options = Object.fromEntries(providers.map(({ provider }) => [provider, provider]));
  const chooser = select("provider", "Provider", { "": "Choose one", ...options }, query.get("provider"));
  const nameHelp = "Such as work or home, if you have several there.";
  const nameField = input("name", "Name", { value: query.get("name"), placeholder: DEFAULT_NAME }, nameHelp);
  const [ways, details] = [h("div"), h("div")];
  const sharing = canChooseToShare
    ? checkbox("shared", `Share it with everyone in ${ownAccount().name}`, { checked: startsShared, value: "on" })
    : personId === null && quiet(`You are signed in with no person, so it is shared by all of ${ownAccount().name}.`);

  const chosen = () => providers.find(({ provider }) => provider === chooser.querySelector("select")?.value);
  const isFlow = () => ways.querySelector("select")?.value === "oauth";

  /** @param {import("../fields.js").Values} values */
  const connect = async (values) => {
    const taken = chosen();
    if (!taken) throw new FieldError("provider", "Choose one.");
    const [{ provider }, name, shared] = [taken, values.text("name"), values.ticked("shared").length > 0];
    const given = isFlow() ? { scopes: values.ticked("scopes") } : secretsOf(values, taken);
    // A link can tick the box.
    if (shared) {
      await askFirst({
        title: `Share this ${provider} connection?`,
        consequence: `Every member, key and app of ${ownAccount().name} can then act as that account at ${provider}.`,
        yes: "Share it",
      });
    }
    const replaced = existing(provider, name, shared);
    if (replaced?.status === "active" && !(replaced === mended && query.has("name"))) {
      await askFirst({
        title: `Replace the ${provider} connection ${replaced.name}?`,
        consequence:
          "Calls that use it will go to the account that you connect now. To keep two, give this one another name.",
        yes: "Replace it",
      });
    }
    /** @type {Schemas["Connecting"]} */
    const { authorization_url } = await send("POST", "/v1/connections", {
      provider,
      name,
      shared: shared || undefined,
      ...given,
    });
    if (authorization_url) return location.assign(authorization_url);
    if (element.isConnected) replaceAddress("#/connections");
    await done(`Your ${storedKind(taken)} for ${provider} is saved.`);
  };
  const fields = [row(chooser, nameField), ways, details, sharing];
  const element = form("Connect", fields, connect, { keepsValues: true });
  element.classList.add("connect");

  const isShared = () => element.querySelector("input[name=shared]:checked") !== null;
  const named = () => existing(chosen()?.provider ?? null, nameField.querySelector("input")?.value.trim(), isShared());
  let shown = named();
  const showDetails = () => {
    const taken = chosen();
    shown = named();
    const held = shown?.scopes ?? [];
    fill(
      details,
      taken &&
        (taken.oauth && isFlow()
          ? flowFields(taken.provider, taken.oauth, held, lacked[isShared() ? "shared" : "own"][taken.provider] ?? [])
          : secretFields(taken)),
    );
    const button = /** @type {HTMLElement} */ (element.querySelector("button.primary"));
    fill(button, !taken || isFlow() ? "Connect" : `Save the ${storedKind(taken)}`);
  };
  const showWays = () => {
    const taken = chosen();
    const byHand = taken && storedKind(taken) === "token" ? "Paste a token that I have made" : "Paste an API key";
    const wasByHand = mended && mended.provider === taken?.provider && mended.kind !== "oauth";
    const labels = { oauth: `Sign in at ${taken?.provider}`, secret: byHand };
    fill(ways, taken?.oauth && row(select("way", "How", labels, wasByHand ? "secret" : "oauth")));
    showDetails();
  };
  chooser.addEventListener("input", showWays);
  ways.addEventListener("input", showDetails);
  nameField.addEventListener("input", () => isFlow() && named() !== shown && showDetails());
  if (sharing) sharing.addEventListener("input", () => isFlow() && showDetails());
  showWays();
  return element;
}
