// An account's keys, for its people or the operator.

import { at, get, getAll, send } from "../api.js";
import { h } from "../dom.js";
import { checkboxes, FieldError, input, row, select } from "../fields.js";
import { when } from "../format.js";
import { action, askFirst, filters, form } from "../forms.js";
import { fromApi, pagedTable } from "../lists.js";
import { reveal } from "../notices.js";
import { may, ownPersonId, session } from "../session.js";
import { badge, disclosure, link, named, section } from "../widgets.js";
import { allowListField, allowListInWords, allowListOf } from "./allow-list.js";
import { approvalFields, approvalOf } from "./approval-rule.js";
import { budgetFields, budgetInWords, budgetOf } from "./budget.js";

/**
 * @param {Schemas["KeyInfo"]} key
 * @returns {"active" | "expired" | "revoked"}
 */
export function statusOf(key) {
  if (key.revoked_at) return "revoked";
  return key.expires_at && new Date(key.expires_at) <= new Date() ? "expired" : "active";
}

/**
 * @param {Subject} subject
 * @returns {Promise<Schemas["KeyInfo"][]>}
 */
export function liveKeys({ path }) {
  return getAll(`${path}/keys`, "keys", { live: true });
}

/**
 * @param {Visit} visit
 * @param {Subject} subject
 * @param {NewKey} settings
 * @returns {Promise<void>}
 */
export async function makeKey(visit, subject, settings) {
  const { key, name } = await send("POST", `${subject.path}/keys`, settings);
  reveal(`The key ${name}, of ${subject.name}`, key);
  await visit.done(`The key ${name} of ${subject.name} is made.`);
}

/**
 * @param {Subject} subject
 * @param {string} [exceptKeyId]
 * @returns {Promise<boolean>} Whether a key or a person can manage the account.
 */
export async function hasOwner(subject, exceptKeyId) {
  /** @type {[Schemas["KeyInfo"][], Schemas["MemberList"]]} */
  const [keys, { members }] = await Promise.all([liveKeys(subject), get(`${subject.path}/members`)]);
  const hasKey = keys.some((key) => key.key_id !== exceptKeyId && key.scopes.includes("manage"));
  return hasKey || members.some((member) => member.role === "owner" && member.joined_at);
}

/**
 * @param {Subject} subject
 * @param {Schemas["KeyInfo"]} key
 * @returns {Promise<Question>}
 */
async function revocation(subject, { key_id, name, scopes }) {
  if (scopes.includes("manage") && !(await hasOwner(subject, key_id))) {
    const consequence = `It is the last key that can manage ${subject.name}. Without it, only the operator can let anyone in again. Make another first.`;
    return { title: `Revoke ${name}, and lock the account's owner out?`, consequence, yes: "Revoke it anyway" };
  }
  const isInUse = key_id === session().account?.caller.key_id;
  const consequence = `Its sign-ins and apps end with it, for good.${isInUse ? " You are signed in with it now." : ""}`;
  return { title: `Revoke ${name} (${key_id})?`, consequence, yes: "Revoke it" };
}

/**
 * @param {Visit} visit
 * @param {Subject} subject
 * @param {Schemas["KeyInfo"]} key
 * @returns {Child}
 */
export function revokeButton(visit, subject, key) {
  const revoke = async () => {
    await askFirst(await revocation(subject, key));
    await send("DELETE", subject.path + at`/keys/${key.key_id}`);
    await visit.done(`The key ${key.name} of ${subject.name} is revoked.`);
  };
  return statusOf(key) === "active" && action("Revoke", revoke, { of: `${key.name}, ${key.key_id}` });
}

/**
 * @param {import("../fields.js").Values} values
 * @param {boolean} hasPerson
 * @returns {Promise<NewKey>}
 */
async function settingsOf(values, hasPerson) {
  const expiry = values.text("expires_at");
  const settings = {
    name: values.text("name") ?? "",
    scopes: /** @type {Schemas["Scope"][]} */ (values.ticked("scopes")),
    expires_at: expiry && new Date(expiry).toISOString(),
    budget: budgetOf(values),
    approval: approvalOf(values),
    shared_connections_only: hasPerson && values.ticked("own_connections").length === 0,
    ...(await allowListOf(values)),
  };
  if (settings.scopes.length === 0) throw new FieldError("scopes", "Tick at least one.");
  const isLimited = [
    ...Object.values(settings.budget),
    ...Object.values(settings.approval),
    settings.allowed_tools,
    settings.shared_connections_only,
  ].some(Boolean);
  if (isLimited && settings.scopes.includes("manage")) {
    throw new FieldError(
      "scopes",
      "A key that manages the account could lift its own limits. Untick that, or clear them.",
    );
  }
  return settings;
}

/**
 * @param {Visit} visit
 * @param {Subject} subject
 * @returns {HTMLElement}
 */
function newKey(visit, subject) {
  /** @type {[string, string, boolean][]} */
  const scopes = [
    ["invoke", "Run tools", true],
    ["read", "Read the wallet and usage", false],
  ];
  if (subject.isOperators || may("manage")) scopes.push(["manage", "Manage the account", false]);
  const hasPerson = !subject.isOperators && ownPersonId() !== null;
  const fields = [
    row(input("name", "Name", { required: true }), input("expires_at", "Expires", { type: "datetime-local" })),
    checkboxes("It may", "scopes", scopes),
    hasPerson &&
      checkboxes("It also acts as you", "own_connections", [
        ["on", "Use my own connections, such as my mail. Untick this for a key that others will hold.", true],
      ]),
    budgetFields("key"),
    approvalFields(),
    allowListField(),
  ];
  return form("Make the key", fields, async (values) => makeKey(visit, subject, await settingsOf(values, hasPerson)));
}

/**
 * @param {Visit} visit
 * @param {Subject} subject
 * @returns {Promise<Child>}
 */
export async function keySections(visit, subject) {
  const [query, shown] = [visit.query.get("query"), visit.query.get("show") ?? "live"];
  /** @type {(key: Schemas["KeyInfo"]) => Child} */
  const name = (key) => named(subject.isOperators ? key.name : link(at`#/keys/${key.key_id}`, key.name), key.key_id);
  /** @type {Source<Schemas["KeyInfo"]>} */
  const source = fromApi(`${subject.path}/keys`, "keys", { query, live: shown === "live" });
  const list = await pagedTable(
    source,
    [
      ["Name", name],
      shown !== "live" && ["Status", (key) => badge(statusOf(key))],
      ["Scopes", (key) => key.scopes.join(", ")],
      ["Budget", (key) => budgetInWords(key.budget)],
      ["Tools", allowListInWords],
      ["Made", (key) => when(key.created_at), "brief"],
      ["Actions", (key) => revokeButton(visit, subject, key), "actions"],
    ],
    query ? "No key has that in its name or id." : "There are no keys here yet.",
  );
  const search = filters([
    input("query", "Name or id", { type: "search", value: query }),
    select("show", "Show", { live: "Live keys", all: "Ended keys too" }, shown),
  ]);
  return [
    h("div", { class: "card" }, disclosure("new key", "Make a key", newKey(visit, subject))),
    section("API keys", search, list),
  ];
}
