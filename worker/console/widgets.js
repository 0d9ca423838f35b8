// The parts that pages show things with.
import { Refusal } from "./api.js";
import { fill, h } from "./dom.js";
import { words } from "./format.js";

/** @type {Record<string, string[]>} */
const TONES = {
  good: ["COMPLETED", "healthy", "active", "approved"],
  warn: ["BLOCKED", "STOPPING", "degraded", "cannot_run", "writes", "pending"],
  bad: ["FAILED", "TIMED_OUT", "outage", "revoked", "expired", "suspended", "denied"],
};

/**
 * @param {string} code
 * @returns {HTMLElement}
 */
export function badge(code) {
  const tone = Object.keys(TONES).find((name) => TONES[name].includes(code)) ?? "";
  return h("span", { class: `badge ${tone}` }, words(code));
}

/**
 * @param {string} title
 * @param {Child[]} children
 * @returns {HTMLElement}
 */
export function section(title, ...children) {
  return h("section", { class: "card" }, h("h2", {}, title), children);
}

/**
 * @param {Child[]} children
 * @returns {HTMLElement}
 */
export function quiet(...children) {
  return h("p", { class: "quiet" }, children);
}

/**
 * @param {Child[]} children
 * @returns {HTMLElement}
 */
export function empty(...children) {
  return h("p", { class: "empty" }, children);
}

/**
 * @param {unknown} error
 * @returns {HTMLElement}
 */
export function problem(error) {
  const refusal = error instanceof Refusal ? error : undefined;
  const faults = /** @type {{pointer: string, message: string}[]} */ (refusal?.details.errors ?? []);
  // These tell a program how to change its request, which the message already tells a person.
  const forPrograms = ["AUTHENTICATE", "DESCRIBE_TOOL", "FIX_INPUT", "FIX_REQUEST"];
  const advice = [
    ...faults.slice(1).map((fault) => `input${fault.pointer} ${fault.message}.`),
    ...(refusal?.hints ?? []).filter((hint) => !forPrograms.includes(hint.code)).map((hint) => hint.message),
  ];
  const message = error instanceof Error ? error.message : String(error);
  return h(
    "div",
    { class: "notice bad", role: "alert" },
    [message, ...advice].map((line) => h("p", {}, withCode(line))),
  );
}

/**
 * @param {string} message
 * @returns {Child} With what it has between backticks set as code.
 */
export function withCode(message) {
  return message.split("`").map((part, index) => (index % 2 ? h("code", {}, part) : part));
}

/**
 * @param {[string, Child][]} pairs Those with no value are left out.
 * @returns {HTMLElement}
 */
export function facts(pairs) {
  const known = pairs.filter(([, value]) => value !== false && value != null && value !== "");
  return h(
    "dl",
    { class: "facts" },
    known.map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]),
  );
}

/**
 * @param {[string, string][]} pairs
 * @returns {HTMLElement}
 */
export function figures(pairs) {
  return h(
    "dl",
    { class: "figures" },
    pairs.map(([name, value]) => h("div", { class: "card" }, h("dt", {}, name), h("dd", {}, value))),
  );
}

/**
 * @template Row
 * @param {Row[]} rows
 * @param {[heading: string, cell: (row: Row) => Child, style?: "amount" | "actions"][]} columns
 * @param {Child} whenEmpty
 * @returns {HTMLElement}
 */
export function table(rows, columns, whenEmpty) {
  if (rows.length === 0) return empty(whenEmpty);
  const headings = columns.map(([heading, , style]) => h("th", { scope: "col", class: style }, h("span", {}, heading)));
  const body = rows.map((row) =>
    h(
      "tr",
      {},
      columns.map(([heading, cell, style]) =>
        h("td", { class: style, "data-label": heading }, h("div", {}, cell(row))),
      ),
    ),
  );
  return h("table", {}, h("thead", {}, h("tr", {}, headings)), h("tbody", {}, body));
}

/**
 * A list that grows by a page at a time.
 * @template Row
 * @param {(cursor?: string) => Promise<[Row[], string | null]>} load
 * @param {(rows: Row[]) => Child} show
 * @returns {Promise<HTMLElement>}
 */
export async function paged(load, show) {
  const box = h("div", { tabindex: -1 });
  /** @type {(earlier: Row[], cursor?: string) => Promise<void>} */
  const grow = async (earlier, cursor) => {
    const [page, next] = await load(cursor);
    const rows = [...earlier, ...page];
    const more = async () => {
      await grow(rows, next ?? undefined).catch((error) => box.append(problem(error)));
      /** @type {HTMLElement} */ (box.querySelector(".more") ?? box).focus({ preventScroll: true });
    };
    fill(box, show(rows), next !== null && h("button", { type: "button", class: "more", onclick: more }, "Show more"));
  };
  await grow([]);
  return box;
}

/**
 * @param {string} label
 * @param {string} text
 * @returns {HTMLElement}
 */
export function code(label, text) {
  const copy = h("button", { type: "button", class: "small", "aria-label": `Copy ${label}` }, "Copy");
  copy.addEventListener("click", () =>
    navigator.clipboard.writeText(text).then(
      () => fill(copy, "Copied"),
      () => fill(copy, "Select it to copy"),
    ),
  );
  return h("figure", { class: "code" }, h("figcaption", {}, label, copy), h("pre", { tabindex: 0 }, text));
}

/**
 * @param {string} label
 * @param {[text: string, href: string, isCurrent: boolean][]} links
 * @returns {HTMLElement}
 */
export function choices(label, links) {
  const link = (/** @type {[string, string, boolean]} */ [text, href, isCurrent]) =>
    h("a", { href, "aria-current": isCurrent && "true" }, text);
  return h("nav", { class: "choices", "aria-label": label }, links.map(link));
}

/**
 * @param {string} id
 * @returns {HTMLElement}
 */
export function toolLink(id) {
  return h("a", { href: `#/tools/${encodeURIComponent(id)}` }, id);
}
