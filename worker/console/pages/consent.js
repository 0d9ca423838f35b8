// Where an owner lets an OAuth app in, with the scopes and the budget that they choose.

import { getAll, send } from "../api.js";
import { h } from "../dom.js";
import { checkboxes, FieldError } from "../fields.js";
import { action, form } from "../forms.js";
import { approvalFields, approvalOf } from "../parts/approval-rule.js";
import { budgetFields, budgetOf } from "../parts/budget.js";
import { connectionInWords } from "../parts/connection.js";
import { signInButton } from "../parts/sign-in.js";
import { contactLink, problem } from "../problems.js";
import { may, ownPersonId, session } from "../session.js";
import { facts, link, notice, quiet } from "../widgets.js";
import { signInPage } from "./sign-in.js";

/** @typedef {{name: string, publisher: string | null, redirect_uri: string, is_local: boolean, scopes: Schemas["Scope"][]}} App */

/** @type {Record<string, string>} */
const SCOPES = {
  invoke: "Run tools, which spends money and acts in connected accounts",
  read: "Read the wallet and usage",
};

/**
 * @param {Child[]} body
 * @returns {Page}
 */
function card(...body) {
  return { title: "Connect an app", isTitled: true, body: h("div", { class: "card alone" }, body) };
}

/**
 * @param {{scopes: string[], budget?: Schemas["Budget"], approval?: Schemas["ApprovalRule"]}} decision
 * @returns {Promise<void>}
 */
async function decide(decision) {
  const { redirect_to } = await send("POST", "/oauth/consent", { query: location.search, ...decision });
  location.assign(redirect_to);
  // An app with a scheme of its own opens beside the browser, and this page stays.
  const outcome = decision.scopes.length > 0 ? "The app is allowed in." : "The app is turned away.";
  document
    .querySelector(".alone")
    ?.replaceChildren(
      h("h1", {}, outcome),
      h("p", {}, "Go back to it, and close this tab. ", link("/#/apps", "See your apps"), "."),
    );
}

/**
 * @param {App} app
 * @returns {Child}
 */
function choice(app) {
  const deny = action("Deny", () => decide({ scopes: [] }), { style: "" });
  const offered = app.scopes.filter(may);
  if (offered.length === 0) {
    const advice = `It asks for ${app.scopes.join(" and ")}, which your key lacks. Sign in with another key, or deny it.`;
    return [notice("bad", h("p", {}, advice)), h("div", { class: "buttons" }, deny)];
  }
  const fields = [
    checkboxes(
      "It may",
      "scopes",
      offered.map((scope) => [scope, SCOPES[scope], true]),
    ),
    budgetFields("app", { day_usd: "5" }),
    approvalFields(),
  ];
  /** @param {import("../fields.js").Values} values */
  const allow = async (values) => {
    const scopes = values.ticked("scopes");
    if (scopes.length === 0) throw new FieldError("scopes", "Tick at least one, or deny the app.");
    await decide({ scopes, budget: budgetOf(values), approval: approvalOf(values) });
  };
  return form("Allow", fields, allow, { beside: deny });
}

/**
 * @param {Visit} visit
 * @returns {Promise<Page>}
 */
export async function consentPage(visit) {
  const { account } = session();
  if (!account) return signInPage(visit, "Sign in to connect the app. If you did not ask for this, close the tab.");
  /** @type {App} */
  let app;
  try {
    app = await send("POST", "/oauth/review", { query: location.search });
  } catch (error) {
    const advice = h(
      "p",
      {},
      "Nothing was connected. Go back to the app and connect again. ",
      contactLink(),
      " if it goes on.",
    );
    return card(
      h("h1", {}, "This app cannot be connected"),
      problem(error),
      advice,
      action("Try again", visit.refresh, { style: "" }),
    );
  }
  /** @type {Schemas["ConnectionInfo"][]} */
  const listed = await getAll("/v1/connections", "connections", {});
  const usable = listed.filter(({ person_id }) => person_id === null || person_id === ownPersonId());
  const inWords = usable.map((one) => `${one.provider}: ${connectionInWords({ ...one, shared: !one.person_id })}`);
  const home = /^https?:/.test(app.redirect_uri) ? new URL(app.redirect_uri).host : app.redirect_uri;
  const warning = `The app chose its own name. Go on only if you have just started to connect it${app.is_local ? " on this computer" : ", and you know that address"}.`;
  return card(
    h("h1", {}, "Connect ", h("bdi", {}, app.name), "?"),
    facts([
      ["Account", [`${account.account_name}, as ${account.caller.name} `, signInButton(visit, "Use another")]],
      ["Published at", app.publisher],
      ["Returns to", h("strong", {}, home)],
      ["Can act in", app.scopes.includes("invoke") && [...inWords, "any account that you connect later"].join("; ")],
    ]),
    account.suspended &&
      notice("bad", h("p", {}, "The account is suspended, so the app could run nothing. ", contactLink(), ".")),
    notice("warn", h("p", {}, warning)),
    choice(app),
    quiet("Your own budgets bind it too. You can disconnect it at any time, under Apps."),
  );
}
