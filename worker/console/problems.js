// What went wrong, and what a person can do about it. The gateway's own hints are written for programs.

import { queryString, Refusal } from "./api.js";
import { h } from "./dom.js";
import { usd, when } from "./format.js";
import { may } from "./session.js";
import { link, toolLink, withCode } from "./widgets.js";

/** Every number in the message of one of these is an amount. */
const ABOUT_MONEY = [
  "BATCH_TOTAL_EXCEEDED",
  "BUDGET_EXCEEDED",
  "INSUFFICIENT_BALANCE",
  "LOSS_LIMIT_REACHED",
  "MAX_COST_EXCEEDED",
];

/**
 * @param {{code: string, message: string}} error
 * @returns {Child}
 */
export function inWords({ code, message }) {
  if (!ABOUT_MONEY.includes(code)) return withCode(message);
  return withCode(message.replace("`max_cost_usd`", "its cap").replace(/\b\d+(\.\d+)?\b/g, usd));
}

/**
 * @param {Schemas["Hint"]} hint
 * @returns {Child}
 */
function askOwner({ message, params }) {
  const approval = /#\/approvals\/\w+$/.exec(String(params?.url))?.[0];
  if (approval)
    return may("manage") ? link(approval, "Approve or deny it") : "Ask an owner to approve it, then run it again.";
  if (!params?.budget && !params?.per_call_usd) return withCode(message);
  const wait = params.resets_at ? `, or wait until ${when(String(params.resets_at))}` : "";
  return [
    may("manage") ? link("#/budgets", "Raise the budget") : ["Ask an owner to raise ", link("#/budgets", "the budget")],
    wait,
    ".",
  ];
}

/**
 * @param {Schemas["Hint"]} hint
 * @returns {Child}
 */
function useAnother({ params }) {
  const ids = /** @type {string[]} */ (params?.alternatives ?? params?.nearest_tool_ids ?? []);
  return ids.length > 0
    ? ["Try ", ids.map((id, index) => [index > 0 && " or ", toolLink(id)]), "."]
    : link("#/tools", "Find another tool");
}

/**
 * @param {Schemas["Hint"]} hint
 * @returns {Child}
 */
function connect({ params }) {
  const form = /#\/connections\?.*$/.exec(String(params?.url))?.[0];
  return [link(form ?? "#/connections", "Connect your account"), ", then run it again."];
}

/** @type {Partial<Record<Schemas["HintCode"], (hint: Schemas["Hint"]) => Child>>} */
const STEPS = {
  ASK_OPERATOR: ({ message }) => withCode(message),
  ASK_OWNER: askOwner,
  CHECK_BEFORE_RETRY: () => "The provider may have acted. Check that before you run it again.",
  CONNECT: connect,
  FIND_TOOL: useAnother,
  FIX_INPUT: () => "Correct the input, and run it again.",
  NEXT_PAGE: ({ params }) => ["There is more. Run it again with ", h("code", {}, JSON.stringify(params?.input)), "."],
  RAISE_MAX_COST: ({ params }) => `Allow at least ${usd(String(params?.required_usd))} for the call, or ask for less.`,
  RETRY_LATER: () => "Wait a little, then try again.",
  RETRY_WITH_NEW_KEY: () => "You can run it again. That is a new purchase.",
  RETRY_WITH_SAME_KEY: () => "Wait a little, then try again.",
  TOP_UP: () => [link("#/wallet", "Add money"), ", then run it again."],
  USE_OWN_KEY: () => link("#/connections", "Use a provider key of your own"),
};

/**
 * @param {Schemas["Hint"][]} hints
 * @returns {Child[]}
 */
export function stepsFor(hints) {
  // An agent waits for its person to connect. Here the person is the one who reads it.
  const toConnect = hints.find((hint) => hint.code === "CONNECT");
  return (toConnect ? [toConnect] : hints).map((hint) => STEPS[hint.code]?.(hint)).filter(Boolean);
}

/**
 * @param {Child[]} steps
 * @returns {Child}
 */
export function nextSteps(steps) {
  return (
    steps.length > 0 &&
    h(
      "ul",
      { class: "steps", "aria-label": "Next steps" },
      steps.map((step) => h("li", {}, step)),
    )
  );
}

/**
 * @param {{tool_id?: string, run_id?: string, problem?: string}} [about]
 * @returns {HTMLElement}
 */
export function contactLink(about = {}) {
  return link(`/#/contact${queryString(about)}`, "Write to the operator");
}

/**
 * @param {unknown} error
 * @returns {HTMLElement}
 */
export function problem(error) {
  const refusal =
    error instanceof Refusal ? error : new Refusal(400, { message: /** @type {Error} */ (error).message });
  const steps = stepsFor(refusal.hints.filter((hint) => hint.code !== "FIX_INPUT"));
  if (refusal.details.signed_in_to) {
    steps.push(h("button", { type: "button", class: "small", onclick: () => location.reload() }, "Show that account"));
  } else if (refusal.status > 401 && !may("operator")) {
    steps.push(contactLink({ problem: refusal.message }));
  }
  return h("div", { class: "notice bad", role: "alert" }, h("p", {}, inWords(refusal)), nextSteps(steps));
}
