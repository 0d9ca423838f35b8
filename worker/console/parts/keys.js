// An account's keys, for its owner or the operator.
import { at, get, send } from "../api.js";
import { h } from "../dom.js";
import { when } from "../format.js";
import { action, checkboxes, form, input, textOf } from "../forms.js";
import { badge, code, paged, section, table } from "../widgets.js";
import { approvalFields, approvalInWords, approvalOf } from "./approval-rule.js";
import { budgetFields, budgetInWords, budgetOf } from "./budget.js";

/**
 * @param {Schemas["KeyInfo"]} key
 * @returns {boolean}
 */
export function isLive(key) {
  return !key.revoked_at && !(key.expires_at && new Date(key.expires_at) <= new Date());
}

/**
 * @param {string} path
 * @param {Visit["reload"]} reload
 * @returns {HTMLElement}
 */
function newKey(path, reload) {
  const fields = [
    h(
      "div",
      { class: "row" },
      input("name", "Name", { required: true }),
      input("expires", "Expires", { type: "datetime-local" }),
    ),
    checkboxes("It may", "scopes", [
      ["invoke", "Run tools", true],
      ["read", "Read the wallet and usage", false],
      ["manage", "Manage keys and budgets (it then takes no cap, list or rule)", false],
    ]),
    budgetFields("key"),
    approvalFields(),
    input("allowed", "Only these tools or providers", { placeholder: "Any tool" }, "Ids, with commas between them."),
  ];
  return form("Make the key", fields, async (values) => {
    const [expires, allowed] = [
      textOf(values, "expires"),
      textOf(values, "allowed")
        ?.toLowerCase()
        .split(/[\s,]+/)
        .filter(Boolean),
    ];
    const { key } = await send("POST", path, {
      name: textOf(values, "name"),
      scopes: values.getAll("scopes"),
      expires_at: expires && new Date(expires).toISOString(),
      budget: budgetOf(values),
      approval: approvalOf(values),
      allowed_tools: allowed?.filter((id) => id.includes(".")),
      allowed_providers: allowed?.filter((id) => !id.includes(".")),
    });
    await reload([h("p", {}, "Copy the key now. It is not shown again."), code("New key", key)]);
  });
}

/**
 * @param {string} path
 * @param {Visit["reload"]} reload
 * @returns {Promise<Child>}
 */
export async function keySections(path, reload) {
  /** @type {(cursor?: string) => Promise<[Schemas["KeyInfo"][], string | null]>} */
  const load = (cursor) => get(path, { cursor }).then((page) => [page.keys, page.next_cursor]);
  /** @type {(key: Schemas["KeyInfo"]) => Child} */
  const revoke = ({ key_id, name }) =>
    action("Revoke", () => send("DELETE", path + at`/${key_id}`).then(() => reload(`${name} is revoked.`)), {
      of: name,
      ask: `Revoke ${name}? Its sign-ins and apps end with it.`,
    });
  const list = await paged(load, (keys) =>
    table(
      keys,
      [
        ["Name", (key) => key.name],
        ["Status", (key) => badge(key.revoked_at ? "revoked" : isLive(key) ? "active" : "expired")],
        ["Scopes", (key) => key.scopes.join(", ")],
        ["Budget", (key) => budgetInWords(key.budget)],
        ["Asks first", (key) => approvalInWords(key.approval)],
        [
          "Tools",
          (key) =>
            key.allowed_tools || key.allowed_providers
              ? [key.allowed_tools ?? [], key.allowed_providers ?? []].flat().join(", ") || "None"
              : "Any",
        ],
        ["Expires", (key) => (key.expires_at ? when(key.expires_at) : "Never")],
        ["Actions", (key) => isLive(key) && revoke(key), "actions"],
      ],
      "There are no keys yet. Make one below.",
    ),
  );
  return [section("API keys", list), section("New key", newKey(path, reload))];
}
