import { at, get, send, watch } from "../api.js";
import { fill, h } from "../dom.js";
import { usd, when, words } from "../format.js";
import { action, askFirst } from "../forms.js";
import { redraw } from "../keeping.js";
import { fromApi, fromRows, pagedTable } from "../lists.js";
import { inWords } from "../problems.js";
import { may } from "../session.js";
import { badge, figures, link, quiet, section, toolLink } from "../widgets.js";

const POLL_MS = 1_500;
const MODES = { all: "Every call", first_success: "Until one succeeds" };

/**
 * @returns {Promise<Page>}
 */
export async function batchesPage() {
  /** @type {Source<Schemas["BatchBrief"]>} */
  const source = fromApi("/v1/batches", "batches");
  const list = await pagedTable(
    source,
    [
      ["Batch", ({ batch_id }) => link(at`#/batches/${batch_id}`, h("code", {}, batch_id)), "brief"],
      ["When", (batch) => when(batch.created_at), "brief"],
      ["Status", (batch) => badge(batch.status)],
      ["Caller", (batch) => batch.caller.name],
      ["Calls", (batch) => batch.size, "amount"],
      ["Spent", (batch) => `${usd(batch.spent_usd)} of ${usd(batch.max_total_usd)}`, "amount"],
    ],
    [
      "No batches yet. An agent starts one with ",
      h("code", {}, "run_batch"),
      ", and you can with ",
      h("code", {}, "toolbooth batch"),
      ".",
    ],
    { isLive: true },
  );
  return {
    title: "Batches",
    body: [quiet("A batch is many calls under one total."), h("div", { class: "card" }, list)],
  };
}

/**
 * @param {Record<string, number>} counts
 * @returns {string}
 */
function counted(counts) {
  return Object.entries(counts)
    .map(([status, count]) => `${count} ${words(status).toLowerCase()}`)
    .join(", ");
}

/**
 * @param {Schemas["StepSummary"][]} steps
 * @returns {Promise<Child>}
 */
function stepsTable(steps) {
  return pagedTable(
    fromRows("steps", steps),
    [
      ["Step", ({ id, run_id }) => (run_id ? link(at`#/runs/${run_id}`, id) : id), "brief"],
      ["Status", (step) => badge(step.status)],
      ["Calls", (step) => counted(step.counts)],
      ["Notes", (step) => step.errors.map((error) => error.message).join(" ")],
      ["Charge", (step) => usd(step.charge_usd), "amount"],
    ],
    "It has no steps.",
  );
}

/**
 * @param {Visit} visit
 * @param {Schemas["Batch"]} batch
 * @returns {Promise<Child>}
 */
async function details(visit, batch) {
  const stop = async () => {
    await askFirst({
      title: "Stop the batch?",
      consequence: "Calls that have not begun are skipped. It cannot be resumed.",
      yes: "Stop it",
    });
    await send("POST", at`/v1/batches/${batch.batch_id}/stop`);
    await visit.done(`${batch.batch_id} is stopped.`);
  };
  const calls = await pagedTable(
    fromRows("calls", batch.calls),
    [
      [
        "Call",
        ({ index, run_id }) => (run_id ? link(at`#/runs/${run_id}`, `Call ${index + 1}`) : `Call ${index + 1}`),
        "brief",
      ],
      ["Tool", (call) => toolLink(call.tool_id)],
      ["Status", (call) => badge(call.status)],
      ["Notes", (call) => (call.error ? inWords(call.error) : call.empty && "It found nothing.")],
      ["Charge", (call) => usd(call.charge_usd), "amount"],
    ],
    "It has no calls.",
  );
  return [
    h(
      "div",
      { class: "byline" },
      h("code", {}, batch.batch_id),
      badge(batch.status),
      batch.steps ? "A job" : MODES[batch.mode],
      batch.links && link(batch.links.csv, "Download as CSV"),
      !batch.completed_at && may("invoke") && action("Stop the batch", stop),
    ),
    figures([
      ["Charged", usd(batch.total_charge_usd)],
      ["Held", usd(batch.held_usd)],
      ["At most", usd(batch.max_total_usd)],
    ]),
    batch.steps
      ? section("Steps", batch.error && quiet(batch.error.message), await stepsTable(batch.steps))
      : section("Calls", quiet(counted(batch.counts)), calls),
  ];
}

/**
 * @param {Visit} visit
 * @returns {Promise<Page>}
 */
export async function batchPage(visit) {
  const box = h("div", { tabindex: -1 });
  const look = async () => {
    /** @type {Schemas["Batch"]} */
    const batch = await get(at`/v1/batches/${visit.id}`);
    const shown = await details(visit, batch);
    redraw(box, () => fill(box, shown));
    return batch.completed_at !== null;
  };
  if (!(await look())) watch(box, POLL_MS, look);
  return { title: "Batch", body: box };
}
