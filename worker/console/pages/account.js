// One account, as the operator sees it.

import { at, get } from "../api.js";
import { h } from "../dom.js";
import { usd } from "../format.js";
import { action } from "../forms.js";
import { adjustmentForm, creditForm, limitControls } from "../parts/account-controls.js";
import { debtNotice, ledgerSection, statementSection } from "../parts/books.js";
import { changeLog } from "../parts/changes.js";
import { hasOwner, keySections, makeKey } from "../parts/keys.js";
import { memberSections } from "../parts/members.js";
import { runList } from "../parts/runs.js";
import { badge, choices, figures, link, notice, quiet, section } from "../widgets.js";

/** @type {Record<string, (visit: Visit, subject: Subject, account: Schemas["AccountInfo"]) => Promise<Child>>} */
const TABS = {
  Money: async (visit, subject) => [
    h(
      "div",
      { class: "columns even" },
      section("Credit", creditForm(visit, subject)),
      section("Adjust", adjustmentForm(visit, subject)),
    ),
    await ledgerSection(visit, subject),
    statementSection(subject),
  ],
  Runs: async (visit, subject) => h("div", { class: "card" }, await runList(visit, subject)),
  Keys: keySections,
  Members: memberSections,
  Limits: async (visit, subject, account) => limitControls(visit, subject, account),
  Changes: async (_, subject) => h("div", { class: "card" }, await changeLog(`${subject.path}/changes`)),
};

/**
 * @param {Visit} visit
 * @param {Subject} subject
 * @returns {HTMLElement}
 */
function ownerless(visit, subject) {
  const make = () => makeKey(visit, subject, { name: "Owner", scopes: ["invoke", "read", "manage"] });
  const invite = link(at`#/accounts/${visit.id}?tab=Members`, "invite its owner");
  return notice(
    "warn",
    h("p", {}, "Nobody can manage this account yet. Give it a key, or ", invite, "."),
    action("Make its owner's key", make, { style: "primary" }),
  );
}

/**
 * @param {Schemas["AccountInfo"]} account
 * @returns {[string, string][]} Only an account that made itself has it.
 */
function lifetimeLoss({ lifetime_loss: loss }) {
  return loss ? [["Uncharged cost in all", `${usd(loss.lost_usd)} of ${usd(loss.limit_usd)}`]] : [];
}

/**
 * @param {Visit} visit
 * @returns {Promise<Page>}
 */
export async function accountPage(visit) {
  const path = at`/admin/v1/accounts/${visit.id}`;
  /** @type {Schemas["AccountInfo"]} */
  const account = await get(path);
  const subject = { path, name: account.name, isOperators: true };
  const tab = Object.keys(TABS).find((name) => name === visit.query.get("tab")) ?? "Money";
  const [content, isManaged] = await Promise.all([TABS[tab](visit, subject, account), hasOwner(subject)]);
  const body = [
    quiet(h("code", {}, visit.id), " ", badge(account.suspended ? "suspended" : "active")),
    !isManaged && ownerless(visit, subject),
    debtNotice(account.wallet),
    figures([
      ["Balance", usd(account.wallet.balance_usd)],
      ["Held by open runs", usd(account.wallet.held_usd)],
      ["Open runs", String(account.open_runs)],
      ["Uncharged cost today", usd(account.loss_today_usd)],
      ...lifetimeLoss(account),
    ]),
    choices(
      "Account",
      Object.keys(TABS).map((name) => [name, at`#/accounts/${visit.id}?tab=${name}`, name === tab]),
    ),
    content,
  ];
  return { title: account.name, body };
}
