// One run: how it ended, what it cost and what came back.

import { at, get, queryString, send, watch } from "../api.js";
import { fill, h } from "../dom.js";
import { usd, when } from "../format.js";
import { action } from "../forms.js";
import { redraw } from "../keeping.js";
import { contactLink, inWords, nextSteps, stepsFor } from "../problems.js";
import { may } from "../session.js";
import { badge, code, facts, link, notice, quiet, toolLink } from "../widgets.js";
import { connectionInWords } from "./connection.js";
import { result } from "./result.js";

/** @type {Record<Schemas["BillingReason"], string>} */
const REASONS = {
  charged: "charged for what was used",
  charged_capped: "charged, and capped at the hold",
  free_promotion: "free under a promotion",
  zero_base: "nothing to charge",
  waived_provider_error: "waived: the provider gave an error",
  waived_platform_error: "waived: the gateway failed",
  waived_empty_result: "waived: the result was empty",
  waived_stopped: "waived: it was stopped",
  waived_timeout: "waived: it timed out",
  waived_unknown_cost: "waived: the cost is not known",
  blocked_before_execution: "blocked before it ran",
};

/** @type {Record<Schemas["KeyOwner"], string>} */
const KEY_OWNERS = { none: "", operator: "Operator's", account: "Account's", person: "The caller's own" };

/** A run only moves forward through these, and then ends. */
const OPEN = ["READY", "RUNNING", "STOPPING"];
export const OPEN_STATUSES = OPEN.join(",");

/**
 * @param {Schemas["Run"]} run
 * @returns {boolean}
 */
export function isOpen({ status }) {
  return OPEN.includes(status);
}

/**
 * @param {Schemas["Run"]} run
 * @returns {number}
 */
function progressOf(run) {
  return isOpen(run) ? OPEN.indexOf(run.status) : OPEN.length;
}

/**
 * @param {Schemas["Run"]} run
 * @param {boolean} isOwn
 * @returns {Child}
 */
function advice({ error, hints, billing, connection, run_id, tool_id }, isOwn) {
  const steps = isOwn ? stepsFor(hints) : [];
  if (!error) return nextSteps(steps);
  if (isOwn && error.code === "PROVIDER_CREDENTIAL_REFUSED" && (connection || billing.credential === "account")) {
    steps.unshift(link("#/connections", "Replace or remove your own key for this provider"));
  }
  if (isOwn && error.code !== "CONNECTION_REQUIRED") steps.push(contactLink({ tool_id, run_id }));
  return notice("bad", h("p", {}, inWords(error)), nextSteps(steps));
}

/**
 * @param {Schemas["Run"]} run
 * @param {boolean} isOwn It is of the account that is signed in to, and not one that the operator has found.
 * @returns {Child}
 */
export function receiptDetails(run, isOwn) {
  const { billing, error, session_id } = run;
  const usage = billing.meters
    .filter((meter) => meter.status === "known")
    .map((meter) => `${meter.quantity} × ${meter.unit}`);
  return [
    h(
      "p",
      { class: "byline" },
      badge(run.status),
      !isOpen(run) && h("strong", { class: "lead" }, usd(billing.net_charge_usd)),
      isOpen(run) ? "Waiting for it to end…" : REASONS[billing.reason],
    ),
    !isOpen(run) && advice(run, isOwn),
    isOwn && result(run),
    typeof error?.details?.body === "string" && code("The provider's error", error.details.body),
    facts([
      ["Run", isOwn ? link(at`#/runs/${run.run_id}`, run.run_id) : run.run_id],
      ["Tool", toolLink(run.tool_id)],
      ["Held", `${usd(billing.reserved_usd)} under a cap of ${usd(billing.max_cost_usd)}`],
      ["Used", usage.join(", ")],
      [
        "Refunded",
        billing.customer_refund_usd !== "0" &&
          `${usd(billing.customer_refund_usd)} of ${usd(billing.customer_charge_usd)}`,
      ],
      ["Provider key", error?.code !== "CONNECTION_REQUIRED" && KEY_OWNERS[billing.credential]],
      ["Connection", run.connection && connectionInWords(run.connection)],
      ["Caller", `${run.caller.name}, by ${run.channel}`],
      ["Session", session_id && isOwn ? link(`#/runs${queryString({ session_id })}`, session_id) : session_id],
      ["Trace", run.traceparent],
      ["When", `${when(run.created_at)}${run.latency_ms === null ? "" : `, in ${run.latency_ms} ms`}`],
    ]),
  ];
}

/**
 * It follows an open run to its end, for as long as it is on the page.
 * @param {Schemas["Run"]} first
 * @param {() => void} [ended]
 * @returns {HTMLElement}
 */
export function receipt(first, ended) {
  const box = h("div", { class: "receipt", "aria-live": "polite", tabindex: -1 });
  const trouble = h("div");
  const path = at`/v1/runs/${first.run_id}`;
  let shown = first;

  const draw = () => {
    const stop = shown.stoppable && may("invoke") && action("Stop it", () => send("POST", `${path}/stop`).then(update));
    redraw(box, () => fill(box, receiptDetails(shown, true), stop && h("div", { class: "buttons" }, stop), trouble));
    if (!isOpen(shown)) ended?.();
  };
  /** @type {(run: Schemas["Run"]) => void} */
  const update = (run) => {
    fill(trouble);
    // Answers can cross, and an older one must not replace a newer.
    const isNews =
      progressOf(run) > progressOf(shown) || (run.status === shown.status && run.stoppable !== shown.stoppable);
    if (!isNews) return;
    shown = run;
    draw();
  };
  const look = async () => {
    try {
      update(await get(path, { wait: shown.stoppable ? 10 : 2 }));
    } catch (error) {
      fill(trouble, quiet(`${/** @type {Error} */ (error).message} The run goes on, and this page keeps asking.`));
      throw error;
    }
    return !isOpen(shown);
  };

  draw();
  if (isOpen(first)) watch(box, 0, look);
  return box;
}
