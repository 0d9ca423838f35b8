// The log of who changed what.

import { at } from "../api.js";
import { usd, when, words } from "../format.js";
import { fromApi, pagedTable } from "../lists.js";
import { badge, link } from "../widgets.js";

/**
 * @param {string} name
 * @param {unknown} value
 * @param {boolean} [isLiftable] It is a cap in a change to a budget, where null lifts it.
 * @returns {string[]}
 */
function described(name, value, isLiftable = false) {
  const label = words(name.replace(/_usd$/, ""));
  if (value === null) return isLiftable ? [`${label}: lifted`] : [];
  if (Array.isArray(value)) {
    const items = value.map((item) => (typeof item === "object" ? JSON.stringify(item) : item));
    return [`${label}: ${items.join(", ") || "none"}`];
  }
  if (typeof value === "object")
    return Object.entries(value).flatMap(([inner, part]) =>
      described(inner, part, name.endsWith("change") && inner.endsWith("_usd")),
    );
  const isAmount = name.endsWith("_usd");
  return [`${label}: ${isAmount ? usd(String(value)) : value}`];
}

/**
 * @param {string} path
 * @param {{namesAccounts?: boolean}} [options]
 * @returns {Promise<HTMLElement>}
 */
export function changeLog(path, { namesAccounts = false } = {}) {
  /** @type {Source<Schemas["Change"]>} */
  const source = fromApi(path, "changes");
  return pagedTable(
    source,
    [
      ["When", (change) => when(change.created_at), "brief"],
      ["Who", ({ by }) => [by.name, by.is_operator && !namesAccounts && [" ", badge("operator")]]],
      namesAccounts && [
        "Account",
        ({ account_id }) => (account_id ? link(at`#/accounts/${account_id}`, account_id) : "All"),
        "brief",
      ],
      ["What", (change) => words(change.action), "brief"],
      ["Details", (change) => described("details", change.details).join(" · ")],
    ],
    "Nothing has been changed yet.",
  );
}
