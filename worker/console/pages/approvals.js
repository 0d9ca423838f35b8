// The calls that wait for the owner, each with all that it would send.
import { at, get, send } from "../api.js";
import { h } from "../dom.js";
import { input } from "../fields.js";
import { usd, when } from "../format.js";
import { action } from "../forms.js";
import { fromApi, paged } from "../lists.js";
import { connectionInWords } from "../parts/connection.js";
import { badge, code, empty, facts, toolLink } from "../widgets.js";

/** Characters that are invisible, or that reorder the text around them. */
const HIDDEN = /[\p{Cf}\p{Zl}\p{Zp}\u007f-\u009f]/gu;

/**
 * @param {unknown} value
 * @returns {string} JSON, in which nothing can hide.
 */
function inFull(value) {
  /** @type {(unit: string) => string} */
  const escaped = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(value, null, 2).replace(HIDDEN, (found) => found.split("").map(escaped).join(""));
}

/**
 * @param {Schemas["Approval"]} approval
 * @param {Visit["done"]} done
 * @returns {Child}
 */
function buttons({ approval_id, tool_id }, done) {
  const reasonField = input("reason", "Reason", { maxlength: 1000 }, "Optional. The agent sees it.");
  /** @type {(decision: string, note: string) => Promise<void>} */
  const decide = async (decision, note) => {
    const reason = reasonField.querySelector("input")?.value;
    await send("POST", at`/v1/approvals/${approval_id}`, { decision, reason });
    await done(note);
  };
  const approve = () => decide("approve", `The call of ${tool_id} is approved. It runs when the agent sends it again.`);
  const deny = () => decide("deny", `The call of ${tool_id} is denied.`);
  return [
    reasonField,
    h(
      "div",
      { class: "buttons" },
      action("Approve", approve, { style: "primary" }),
      action("Deny", deny, { style: "" }),
    ),
  ];
}

/**
 * @param {Schemas["Approval"]} approval
 * @param {Visit["done"]} done
 * @returns {HTMLElement}
 */
function card(approval, done) {
  const { caller, run_id } = approval;
  return h(
    "section",
    { class: "card approval", "data-key": approval.approval_id },
    h(
      "h2",
      { class: "byline" },
      toolLink(approval.tool_id),
      badge(approval.status),
      approval.effects === "write" && badge("writes"),
    ),
    facts([
      ["Costs at most", usd(approval.maximum_usd)],
      ["Asked by", [h("bdi", {}, caller.name), caller.type === "oauth" ? ", an app" : ", a key"]],
      ["Connection", approval.connection && connectionInWords(approval.connection)],
      ["The rule says", approval.rule_message],
      ["Session", approval.session_id],
      ["Asked", when(approval.created_at)],
      ["Lapses", !run_id && when(approval.expires_at)],
      ["Your reason", approval.reason],
      ["Run", run_id && h("a", { href: at`#/runs/${run_id}` }, run_id)],
    ]),
    approval.input !== null && code("Its whole input", inFull(approval.input)),
    approval.status === "pending" && buttons(approval, done),
  );
}

/**
 * @param {Visit} visit
 * @returns {Promise<Page>}
 */
export async function approvalsPage({ done }) {
  /** @type {Source<Schemas["Approval"]>} */
  const source = fromApi("/v1/approvals", "approvals", { limit: 20 });
  const none = empty("No call is waiting. A key or app asks you first if you say so when you make or connect it.");
  // It is not live, so that no card moves under a pointer that is about to approve.
  const list = await paged(source, (approvals) =>
    approvals.length > 0 ? approvals.map((one) => card(one, done)) : none,
  );
  return { title: "Approvals", body: list };
}

/**
 * @param {Visit} visit
 * @returns {Promise<Page>}
 */
export async function approvalPage({ id, done }) {
  return { title: "Approval", body: card(await get(at`/v1/approvals/${id}`), done) };
}
