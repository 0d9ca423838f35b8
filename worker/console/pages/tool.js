// One tool's contract, in words.
import { at, get } from "../api.js";
import { h } from "../dom.js";
import { counted, when, withPrices } from "../format.js";
import { action } from "../forms.js";
import { table } from "../lists.js";
import { connectionInWords, connectLink } from "../parts/connection.js";
import { takesFile } from "../parts/file-input.js";
import { snippets } from "../parts/snippets.js";
import { switchOff, switchOn } from "../parts/switch.js";
import { trial } from "../parts/trial.js";
import { contactLink, nextSteps } from "../problems.js";
import { may } from "../session.js";
import { badge, code, facts, notice, outside, quiet, section, withCode } from "../widgets.js";

/** @type {Record<string, string>} */
const ENDINGS = { empty: "an empty result", error: "an error", timeout: "a timeout", stop: "a stop" };

/**
 * @param {string} text
 * @returns {Child} With each pointer to an input, such as `/contents/summary`, as that input's name.
 */
function withInputs(text) {
  return withCode(withPrices(text).replace(/(?<= )\/([\w/-]+)/g, (_, path) => `\`${path.replaceAll("/", ".")}\``));
}

/**
 * @param {Schemas["Pricing"]} pricing
 * @returns {Child}
 */
function price({ summary, status, free, maximum_rule, rules, promotion, public_price, effective_to }) {
  const endings = (/** @type {string} */ rule) =>
    Object.keys(ENDINGS)
      .filter((name) => rules[name] === rule)
      .map((name) => ENDINGS[name])
      .join(", ");
  const isPaid = status === "confirmed" && !free;
  const details = facts([
    ["No charge for", isPaid && endings("waive")],
    ["Still charged for", isPaid && endings("charge")],
    ["Promotion", promotion && (promotion.note ?? `${promotion.price_multiplier}× the list price`)],
    ["Until", effective_to && when(effective_to)],
    ["Provider's price", public_price.summary && outside(public_price.sourceUrl, public_price.summary)],
  ]);
  return [h("p", { class: "lead" }, withInputs(summary)), quiet(withInputs(maximum_rule)), details];
}

/**
 * @param {Schemas["Health"]} health
 * @returns {Child}
 */
function health({ status, samples, success_rate, p50_ms, p95_ms }) {
  if (success_rate === null) return quiet("No runs in the last 7 days.");
  return facts([
    ["Status", status === "unknown" ? "Too few runs to say" : badge(status)],
    ["Completed", `${Math.round(success_rate * 1000) / 10}% of ${counted(samples, "run")} in 7 days`],
    ["Time", p50_ms !== null && `${p50_ms} ms typically, ${p95_ms} ms at the 95th percentile`],
  ]);
}

/**
 * @param {InputSchema} schema
 * @returns {string}
 */
function kind({ type, items, enum: values, minimum, maximum, maxItems }) {
  if (values) return values.map((value) => JSON.stringify(value)).join(", ");
  const name =
    type === "array" && items?.type ? `list of ${items.type}` : [type ?? "see the schema"].flat().join(" or ");
  return [
    name,
    minimum !== undefined && `from ${minimum}`,
    (maximum ?? maxItems) !== undefined && `up to ${maximum ?? maxItems}`,
  ]
    .filter(Boolean)
    .join(" ");
}

/**
 * @param {InputSchema} schema
 * @returns {Child}
 */
function inputs(schema) {
  const list = table(
    Object.entries(schema.properties ?? {}),
    [
      ["Name", ([name]) => [h("code", {}, name), schema.required?.includes(name) && [" ", badge("required")]]],
      ["Value", ([, input]) => (takesFile(input) ? "a file" : kind(input))],
      [
        "Notes",
        ([, input]) => [
          input.description,
          input.default !== undefined && ` The default is ${JSON.stringify(input.default)}.`,
        ],
      ],
    ],
    "It has no named inputs.",
  );
  return [
    list,
    h("details", {}, h("summary", {}, "JSON Schema"), code("input_schema", JSON.stringify(schema, null, 2))),
  ];
}

/**
 * @param {Schemas["Contract"]} tool
 * @returns {Promise<Schemas["ToolAccess"]>} For whoever is signed in or, without a key, for anyone.
 */
async function accessTo({ tool_id, not_executable_reason }) {
  if (may("key")) return get(at`/v1/tools/${tool_id}/access`);
  return { cannot_run_reason: not_executable_reason, own_key_would_help: false };
}

/**
 * @param {Schemas["Contract"]} tool
 * @param {Schemas["ToolAccess"]} access
 * @returns {Child} Why it cannot run.
 */
function obstacle({ tool_id, provider, needs_connection }, { cannot_run_reason, own_key_would_help, connection }) {
  if (!cannot_run_reason) return false;
  const wanted = { provider: provider.id, name: connection?.name, shared: connection?.shared };
  // With a connection in place, the obstacle can be another, such as a rule.
  const isToConnect = needs_connection && (!connection || cannot_run_reason.includes("connection"));
  const steps = isToConnect
    ? [connectLink(wanted, `${connection ? "Reconnect" : "Connect"} your ${provider.name} account`)]
    : [
        own_key_would_help && may("make keys") && connectLink(wanted, "Add a provider key of your own"),
        !may("operator") && contactLink({ tool_id }),
      ];
  return notice("warn", h("p", {}, withCode(cannot_run_reason)), nextSteps(steps.filter(Boolean)));
}

/**
 * @param {Schemas["Contract"]} tool
 * @param {Schemas["ToolAccess"]} access
 * @returns {Child}
 */
function connectionUsed({ provider, needs_connection, scopes }, { connection }) {
  if (!needs_connection && !connection) return false;
  return section(
    "Connection",
    needs_connection && h("p", {}, `It runs on your own account at ${provider.name}, or on one that is shared.`),
    facts([
      ["Uses", connection?.name && connectionInWords(connection)],
      ["Choices", connection?.choices?.join(", ")],
      ["Needs", scopes?.map((scope, index) => [index > 0 && ", ", h("code", {}, scope)])],
    ]),
    h("p", {}, connectLink({ provider: provider.id }, connection ? "Connect another account" : "Connect an account")),
  );
}

/**
 * @param {Visit} visit
 * @param {Schemas["Contract"]} tool
 * @returns {Promise<Child>}
 */
async function operatorsSwitch(visit, { tool_id, provider }) {
  /** @type {Schemas["Disabled"]} */
  const { disabled } = await get("/admin/v1/disabled");
  const off = [provider.id, tool_id].find((id) => disabled.includes(id));
  return off
    ? action(`Switch ${off} on`, () => switchOn(visit, off))
    : action("Switch off", () => switchOff(visit, tool_id));
}

/**
 * @param {Visit} visit
 * @returns {Promise<Page>}
 */
export async function toolPage(visit) {
  /** @type {Schemas["Contract"]} */
  const tool = await get(at`/v1/tools/${visit.id}`);
  const access = await accessTo(tool);
  const { provider, alternatives } = tool;
  const [trying, toggle] = await Promise.all([
    trial(visit, tool, access.connection),
    may("operator") && operatorsSwitch(visit, tool),
  ]);
  const marks = [
    tool.sandbox && "sandbox",
    tool.effects === "write" && "writes",
    tool.execution.mode === "async" && "async",
    tool.access === "granted" && !tool.needs_connection && "needs_a_grant",
  ];
  const others = alternatives.map((other) =>
    h("li", {}, h("a", { href: at`#/tools/${other.tool_id}` }, other.title), ` from ${other.provider}`),
  );
  const body = [
    h(
      "div",
      { class: "byline" },
      h("code", {}, tool.tool_id),
      h("span", {}, "from ", outside(provider.docs_url ?? provider.homepage, provider.name)),
      marks.map((mark) => mark && badge(mark)),
      toggle,
    ),
    h("p", { class: "about" }, tool.description),
    provider.attribution && quiet(provider.attribution),
    obstacle(tool, access),
    h(
      "div",
      { class: "columns" },
      h(
        "div",
        {},
        section("Try it", trying),
        section("Inputs", inputs(/** @type {InputSchema} */ (tool.input_schema))),
        tool.output.description && section("Output", h("p", {}, tool.output.description)),
      ),
      h(
        "div",
        {},
        connectionUsed(tool, access),
        section("Price", price(tool.pricing)),
        section("Health", health(tool.health)),
        others.length > 0 && section("Alternatives", h("ul", {}, others)),
        section("Call it", snippets(tool, access.connection)),
      ),
    ),
  ];
  return { title: tool.title, body };
}
