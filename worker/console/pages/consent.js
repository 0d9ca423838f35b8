// Where an owner lets an OAuth app in, with the scopes and the budget that they choose.
import { send } from "../api.js";
import { h } from "../dom.js";
import { action, checkboxes, form } from "../forms.js";
import { approvalFields, approvalOf } from "../parts/approval-rule.js";
import { budgetFields, budgetOf } from "../parts/budget.js";
import { facts, quiet } from "../widgets.js";

/** @type {Record<string, string>} */
const SCOPES = { invoke: "Run tools, which spends money", read: "Read the wallet and usage" };

/**
 * @param {Visit} visit
 * @returns {Promise<Page>}
 */
export async function consentPage({ session: { account } }) {
  const query = location.search;
  /** @type {{name: string, publisher: string | null, redirect_uri: string, is_local: boolean, scopes: Schemas["Scope"][]}} */
  const app = await send("POST", "/oauth/review", { query });
  /** @type {(scopes: unknown[], budget: Schemas["Budget"], approval: Schemas["ApprovalRule"]) => Promise<void>} */
  const decide = async (scopes, budget, approval) =>
    location.assign((await send("POST", "/oauth/consent", { query, scopes, budget, approval })).redirect_to);
  const offered = app.scopes.filter((scope) => account?.scopes.includes(scope));
  const fields = [
    checkboxes(
      "It may",
      "scopes",
      offered.map((scope) => [scope, SCOPES[scope], true]),
    ),
    budgetFields("app", { day_usd: "5" }),
    approvalFields(),
  ];
  const body = [
    h("h1", {}, "Connect ", h("bdi", {}, app.name), "?"),
    facts([
      ["Account", `${account?.account_name}, through the key ${account?.caller.name}`],
      ["Published at", app.publisher],
      [
        "Returns to",
        h("strong", {}, /^https?:/.test(app.redirect_uri) ? new URL(app.redirect_uri).host : app.redirect_uri),
      ],
    ]),
    h(
      "div",
      { class: "notice warn" },
      h(
        "p",
        {},
        "The app chose its own name. Go on only if you have just started to connect it",
        app.is_local ? " on this computer." : ", and you know that address.",
      ),
    ),
    form(
      "Allow",
      fields,
      (values) => decide(values.getAll("scopes"), budgetOf(values), approvalOf(values)),
      action("Deny", () => decide([], {}, {}), { style: "" }),
    ),
    quiet("The key's own budgets bind it too. You can disconnect it at any time, under Apps."),
  ];
  return { title: "Connect an app", isTitled: true, body: h("div", { class: "card alone" }, body) };
}
