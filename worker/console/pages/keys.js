import { at, get, Refusal, send } from "../api.js";
import { h } from "../dom.js";
import { when } from "../format.js";
import { form } from "../forms.js";
import { allowListField, allowListInWords, allowListOf } from "../parts/allow-list.js";
import { approvalFields, approvalInWords, approvalOf } from "../parts/approval-rule.js";
import { budgetEditor, budgetInWords } from "../parts/budget.js";
import { keySections, revokeButton, statusOf } from "../parts/keys.js";
import { ruleList, rulesEditor, rulesInBrief } from "../parts/rules.js";
import { may, ownAccount } from "../session.js";
import { badge, facts, quiet, section } from "../widgets.js";

/**
 * @param {Visit} visit
 * @returns {Promise<Page>}
 */
export async function keysPage(visit) {
  const about = quiet("Give each agent its own key, with a budget that it cannot raise.");
  return { title: "Keys", body: [about, await keySections(visit, ownAccount())] };
}

/**
 * @param {string} id
 * @returns {Promise<Schemas["KeyInfo"]>}
 */
async function keyWithId(id) {
  /** @type {Schemas["KeyPage"]} */
  const { keys } = await get("/v1/keys", { query: id });
  const key = keys.find(({ key_id }) => key_id === id);
  if (!key) throw new Refusal(404, { message: "The account has no such key." });
  return key;
}

/**
 * A list or a rule is replaced whole, so one that has changed since the page was drawn is not overwritten unseen.
 * @param {Visit} visit
 * @param {Schemas["KeyInfo"]} key
 * @param {(key: Schemas["KeyInfo"]) => string} inWords
 * @returns {Promise<void>}
 */
async function checkUnchanged(visit, key, inWords) {
  const latest = inWords(await keyWithId(key.key_id));
  if (latest === inWords(key)) return;
  await visit.refresh();
  throw new Error(`It was changed elsewhere, to “${latest}”. Look at it, and save again.`);
}

/**
 * @param {Visit} visit
 * @param {Schemas["KeyInfo"]} key
 * @returns {Promise<Child>}
 */
async function limits(visit, key) {
  const path = at`/v1/keys/${key.key_id}`;
  /** @type {Schemas["BudgetList"]} */
  const { budgets } = await get("/v1/budgets");
  const standings = budgets.find(({ scope, id }) => scope === "key" && id === key.key_id)?.standings ?? [];
  const budget = budgetEditor(visit, at`/v1/budgets/keys/${key.key_id}`, key.name, {
    scope: "key",
    budget: key.budget,
    standings,
  });
  const tools = form("Save", allowListField(key), async (values) => {
    await checkUnchanged(visit, key, allowListInWords);
    if (values.isChanged("allowed_tools")) await send("PUT", `${path}/allow-list`, await allowListOf(values, key));
    await visit.done(`The tools of ${key.name} are saved.`);
  });
  const approval = form("Save", approvalFields(key.approval), async (values) => {
    await checkUnchanged(visit, key, ({ approval }) => approvalInWords(approval));
    await send("PUT", `${path}/approval`, approvalOf(values));
    await visit.done(`The approval rule of ${key.name} is saved.`);
  });
  const latest = () => keyWithId(key.key_id);
  return [
    section("Budget", budget),
    h("div", { class: "columns even" }, section("Tools", tools), section("Approvals", approval)),
    section("Rules", rulesEditor(visit, { path: `${path}/rules`, name: key.name, rules: key.rules, latest })),
  ];
}

/**
 * @param {Visit} visit
 * @returns {Promise<Page>}
 */
export async function keyPage(visit) {
  const key = await keyWithId(visit.id);
  const canBeLimited = may("manage") && statusOf(key) === "active" && !key.scopes.includes("manage");
  const about = facts([
    ["Scopes", key.scopes.join(", ")],
    ["Made", when(key.created_at)],
    ["Expires", key.expires_at ? when(key.expires_at) : "Never"],
    ["Budget", budgetInWords(key.budget)],
    ["Tools", allowListInWords(key)],
    ["Asks first", approvalInWords(key.approval)],
    ["Rules", rulesInBrief(key.rules)],
    [
      "Connections",
      key.person_id && !key.shared_connections_only ? "Its maker's own, and the account's" : "The account's",
    ],
  ]);
  const byline = h(
    "div",
    { class: "byline" },
    h("code", {}, key.key_id),
    badge(statusOf(key)),
    revokeButton(visit, ownAccount(), key),
  );
  const rest = canBeLimited ? await limits(visit, key) : key.rules && section("Rules", ruleList(key.rules));
  return { title: key.name, body: [byline, section("The key", about), rest] };
}
