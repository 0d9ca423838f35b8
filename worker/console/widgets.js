// The parts that pages show things with.
import { fill, h } from "./dom.js";
import { words } from "./format.js";

/** @type {Record<string, string[]>} */
const TONES = {
  good: ["COMPLETED", "healthy", "active", "approved", "paid", "owner", "delivered"],
  warn: ["BLOCKED", "STOPPING", "degraded", "writes", "pending", "invited", "asks_an_owner"],
  bad: ["FAILED", "TIMED_OUT", "outage", "revoked", "expired", "suspended", "denied", "failed", "ended"],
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
  return h("section", { class: "card" }, h("h2", { tabindex: -1 }, title), children);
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
  const choice = (/** @type {[string, string, boolean]} */ [text, href, isCurrent]) =>
    h("a", { href, "aria-current": isCurrent && "true" }, text);
  return h("nav", { class: "choices", "aria-label": label }, links.map(choice));
}

/**
 * @param {string} id
 * @returns {HTMLElement}
 */
export function toolLink(id) {
  return link(`#/tools/${encodeURIComponent(id)}`, id);
}

/**
 * @param {string} href
 * @param {Child[]} children
 * @returns {HTMLElement}
 */
export function link(href, ...children) {
  return h("a", { href }, children);
}

/**
 * @param {string | null | undefined} url
 * @param {string} text
 * @returns {Child} Only a web address becomes a link.
 */
export function outside(url, text) {
  return url && /^https?:\/\//i.test(url) ? h("a", { href: url, rel: "noreferrer" }, text) : text;
}

/**
 * @param {Child} name
 * @param {string | null | undefined} id
 * @returns {Child} With the id under it, as two things can have one name.
 */
export function named(name, id) {
  return [name, id && h("code", { class: "id" }, id)];
}

/**
 * @param {"" | "good" | "warn" | "bad"} tone
 * @param {Child[]} children
 * @returns {HTMLElement}
 */
export function notice(tone, ...children) {
  return h("div", { class: `notice ${tone}` }, children);
}

/**
 * A part that opens.
 * @param {string} key Tells it from its like when the page is drawn again.
 * @param {Child} summary
 * @param {Child[]} children
 * @returns {HTMLElement}
 */
export function disclosure(key, summary, ...children) {
  return h("details", { "data-key": key }, h("summary", {}, summary), children);
}
