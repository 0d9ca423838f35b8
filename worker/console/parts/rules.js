// The rules of a key, an app, a member or the account: in words, and to edit.

import { parseExact, send } from "../api.js";
import { h } from "../dom.js";
import { FieldError, field, input, row, select } from "../fields.js";
import { counted } from "../format.js";
import { action, askFirst, form } from "../forms.js";
import { badge, code, disclosure, notice, quiet, withCode } from "../widgets.js";

const EXAMPLE = String.raw`{"properties": {"to": {"type": "string", "pattern": "^[\\w.+-]+@example\\.com$"}}}`;

/**
 * What the gateway said of each list when it was saved, by the list's path. It is shown while the list stays the same.
 * @type {Map<string, Schemas["RuleList"]>}
 */
const saved = new Map();

/**
 * @param {Schemas["Rule"][]} [rules]
 * @returns {string}
 */
export function rulesInBrief(rules = []) {
  return rules.length > 0 ? counted(rules.length, "rule") : "None";
}

/**
 * @param {Schemas["Rule"]} rule
 * @returns {Child}
 */
function heading({ tools, input, otherwise, message }) {
  return [
    h("strong", {}, tools?.join(", ") ?? "Every tool"),
    " ",
    badge(otherwise === "approve" ? "asks_an_owner" : "denied"),
    input === undefined ? " on every call" : " unless the input fits",
    message && h("small", {}, ` · ${message}`),
  ];
}

/**
 * @param {Schemas["Rule"][]} rules
 * @returns {Child} For those who cannot change them.
 */
export function ruleList(rules) {
  return rules.map((rule) =>
    h(
      "div",
      { class: "item" },
      h("p", {}, heading(rule)),
      rule.input !== undefined && code("The input must fit", JSON.stringify(rule.input, null, 2)),
    ),
  );
}

/**
 * @param {Partial<Schemas["Rule"]>} rule
 * @returns {Child}
 */
function fieldsOf({ tools, input: schema, otherwise, message }) {
  const plain = { autocapitalize: "none", spellcheck: "false" };
  const toolsHelp = "Ids such as resend.send_email, or patterns such as github.*, with commas between them.";
  const text = schema === undefined ? "" : JSON.stringify(schema, null, 2);
  const rows = Math.min(text.split("\n").length, 16);
  const schemaHelp = `A JSON Schema, such as \`${EXAMPLE}\`. With none, no call passes.`;
  return [
    input("tools", "For these tools", { ...plain, value: tools?.join(", "), placeholder: "Every tool" }, toolsHelp),
    field(
      "The input must fit",
      h("textarea", { ...plain, name: "input", class: "json", rows }, text),
      withCode(schemaHelp),
    ),
    row(select("otherwise", "A call that does not pass", { deny: "Is denied", approve: "Asks an owner" }, otherwise)),
    input("message", "Message", { value: message, maxlength: 1000 }, "Optional. The agent reads it."),
  ];
}

/**
 * @param {string | undefined} text
 * @returns {unknown}
 */
function schemaOf(text) {
  try {
    return text && parseExact(text);
  } catch (error) {
    throw new FieldError("input", `Write it as JSON. ${/** @type {Error} */ (error).message}.`);
  }
}

/**
 * @param {import("../fields.js").Values} values
 * @param {string} name Whose rule it is.
 * @returns {Promise<Schemas["Rule"]>}
 */
async function ruleOf(values, name) {
  const rule = {
    tools: values.text("tools")?.match(/[^\s,;]+/g) ?? undefined,
    input: schemaOf(values.text("input")),
    otherwise: /** @type {Schemas["Otherwise"]} */ (values.text("otherwise")),
    message: values.text("message"),
  };
  // That is what an empty form says.
  if (!rule.tools && rule.input === undefined && rule.otherwise === "deny") {
    await askFirst({
      title: `Deny every call of ${name}?`,
      consequence: "The rule names no tools and has no schema, so no call passes it.",
      yes: "Deny them all",
    });
  }
  return rule;
}

/**
 * @param {Visit} visit
 * @param {{path: string, name: string, rules?: Schemas["Rule"][], latest: () => Promise<{rules?: Schemas["Rule"][]} | undefined>}} holder
 * @returns {Child}
 */
export function rulesEditor(visit, { path, name, rules = [], latest }) {
  const isShown = (/** @type {Schemas["Rule"][]} */ other = []) => JSON.stringify(other) === JSON.stringify(rules);
  /** @type {(wanted: Schemas["Rule"][]) => Promise<void>} */
  const save = async (wanted) => {
    // The list is replaced whole, so one that has changed since the page was drawn is not overwritten unseen.
    if (!isShown((await latest())?.rules)) {
      await visit.refresh();
      throw new Error("The rules were changed elsewhere. Look at them, and save again.");
    }
    /** @type {Schemas["RuleList"]} */
    const answer = await send("PUT", path, { rules: wanted });
    saved.set(path, answer);
    const { length } = answer.warnings;
    await visit.done(`The rules of ${name} are saved${length > 0 ? `, with ${counted(length, "warning")}` : ""}.`);
    document.querySelector(`[data-warnings="${CSS.escape(path)}"]`)?.scrollIntoView({ block: "nearest" });
  };

  /** @type {(rule: Schemas["Rule"], index: number) => HTMLElement} */
  const item = (rule, index) => {
    const remove = async () => {
      await askFirst({
        title: `Remove this rule of ${name}?`,
        consequence: `It no longer holds back calls of ${rule.tools?.join(", ") ?? "any tool"}.`,
        yes: "Remove it",
      });
      await save(rules.filter((other) => other !== rule));
    };
    /** @param {import("../fields.js").Values} values */
    const change = async (values) =>
      save([...rules.slice(0, index), await ruleOf(values, name), ...rules.slice(index + 1)]);
    const editor = form("Save the rule", fieldsOf(rule), change, {
      beside: action("Remove the rule", remove, { style: "" }),
    });
    // Warnings name a rule by its number.
    const summary = [`${index + 1}. `, heading(rule)];
    return h("div", { class: "item" }, disclosure(path + JSON.stringify(rule), summary, editor));
  };
  const add = form("Add the rule", fieldsOf({}), async (values) => save([...rules, await ruleOf(values, name)]));

  const last = saved.get(path);
  const warnings = last && isShown(last.rules) ? last.warnings : [];
  const caution = notice(
    "warn",
    h("p", {}, "The rules are in force, but may not do what you meant:"),
    h(
      "ul",
      { class: "steps" },
      warnings.map((warning) => h("li", {}, withCode(warning))),
    ),
  );
  return [
    warnings.length > 0 && h("div", { "data-warnings": path }, caution),
    rules.length > 0 ? rules.map(item) : quiet("There are no rules."),
    h("div", { class: "item" }, disclosure(`${path} new`, h("strong", {}, "Add a rule"), add)),
  ];
}
