// Where the account's alerts are sent, and how that has gone.

import { at, get, Refusal, send } from "../api.js";
import { h } from "../dom.js";
import { checkboxes, FieldError, input, row, select } from "../fields.js";
import { when } from "../format.js";
import { action, askFirst, form } from "../forms.js";
import { fromApi, pagedTable, table } from "../lists.js";
import { announce, reveal } from "../notices.js";
import { replaceAddress } from "../place.js";
import { badge, link, named, quiet, section } from "../widgets.js";

/** @type {Record<Exclude<Schemas["WebhookEvent"], "webhook.test">, string>} */
const EVENTS = {
  "approval.requested": "A call waits for approval",
  "budget.nearly_spent": "A budget is nearly spent",
  "balance.low": "The balance is low",
  "connection.died": "A connection has ended",
  "run.ended": "A run has ended",
  "batch.ended": "A batch or job has ended",
};
const USUAL_EVENTS = ["approval.requested", "budget.nearly_spent", "balance.low", "connection.died"];

/** @type {Record<Schemas["WebhookFormat"], string>} */
const FORMATS = { standard: "Standard Webhooks", slack: "Slack message" };

/**
 * @param {string[]} chosen
 * @returns {HTMLElement}
 */
function eventFields(chosen) {
  return checkboxes(
    "Send it when",
    "events",
    Object.entries(EVENTS).map(([event, label]) => [event, label, chosen.includes(event)]),
  );
}

/**
 * @param {import("../fields.js").Values} values
 * @returns {string[]}
 */
function eventsOf(values) {
  const events = values.ticked("events");
  if (events.length === 0) throw new FieldError("events", "Tick at least one.");
  return events;
}

/**
 * @param {Schemas["Delivery"]} delivery
 * @returns {string}
 */
function answerOf({ http_status, problem }) {
  return problem ?? (http_status === null ? "" : `HTTP ${http_status}`);
}

/**
 * @param {Visit} visit
 * @param {Schemas["WebhookInfo"]} webhook
 * @returns {Child}
 */
function buttons(visit, { webhook_id, name }) {
  const path = at`/v1/webhooks/${webhook_id}`;
  const test = async () => {
    /** @type {Schemas["Delivery"]} */
    const delivery = await send("POST", `${path}/test`);
    if (delivery.status === "delivered") return visit.done(`The test reached ${name}: ${answerOf(delivery)}.`);
    await visit.refresh();
    announce(`The test of ${name} failed. ${answerOf(delivery)}`, "bad");
  };
  const remove = async () => {
    await askFirst({
      title: `Remove ${name}?`,
      consequence: "Nothing more is sent to it, not even what waits.",
      yes: "Remove it",
    });
    await send("DELETE", path);
    if (location.hash === at`#/webhooks/${webhook_id}`) replaceAddress("#/webhooks");
    await visit.done(`The webhook ${name} is removed.`);
  };
  return h("div", { class: "buttons" }, action("Test", test, { of: name }), action("Remove", remove, { of: name }));
}

/**
 * @param {Visit} visit
 * @returns {HTMLElement}
 */
function newWebhook(visit) {
  const address = { required: true, inputmode: "url", autocapitalize: "none", placeholder: "https://" };
  const fields = [
    input("url", "Address", address, "A public HTTPS address. Only its host is shown again."),
    row(
      input("name", "Name", { placeholder: "The address's host" }),
      select("format", "Format", { "": "Choose by the address", ...FORMATS }),
    ),
    eventFields(USUAL_EVENTS),
  ];
  return form("Add the webhook", fields, async (values) => {
    const [url, name, format] = ["url", "name", "format"].map((field) => values.text(field));
    /** @type {Schemas["WebhookInfo"]} */
    const made = await send("POST", "/v1/webhooks", { url, name, format, events: eventsOf(values) });
    if (made.secret) reveal(`The signing secret of ${made.name}`, made.secret);
    await visit.done(`The webhook ${made.name} is added.`);
  });
}

/**
 * @param {Visit} visit
 * @returns {Promise<Page>}
 */
export async function webhooksPage(visit) {
  /** @type {Schemas["WebhookList"]} */
  const { webhooks } = await get("/v1/webhooks");
  const list = table(
    webhooks,
    [
      ["Name", (hook) => named(link(at`#/webhooks/${hook.webhook_id}`, hook.name), hook.origin)],
      ["Format", (hook) => FORMATS[hook.format], "brief"],
      ["Events", (hook) => h("small", {}, hook.events.join(", "))],
      ["Actions", (hook) => buttons(visit, hook), "actions"],
    ],
    "There are none yet.",
  );
  const about = quiet("Hear of approvals, budgets and more in a Slack channel, or at a server of your own.");
  return { title: "Webhooks", body: [about, section("Your webhooks", list), section("Add one", newWebhook(visit))] };
}

/**
 * @param {Visit} visit
 * @returns {Promise<Page>}
 */
export async function webhookPage(visit) {
  /** @type {Schemas["WebhookList"]} */
  const { webhooks } = await get("/v1/webhooks");
  const webhook = webhooks.find(({ webhook_id }) => webhook_id === visit.id);
  if (!webhook) throw new Refusal(404, { message: "The account has no such webhook." });
  const path = at`/v1/webhooks/${webhook.webhook_id}`;

  const fields = [row(input("name", "Name", { value: webhook.name, required: true })), eventFields(webhook.events)];
  const settings = form("Save", fields, async (values) => {
    const { name } = await send("PATCH", path, {
      name: values.isChanged("name") ? values.text("name") : undefined,
      events: values.isChanged("events") ? eventsOf(values) : undefined,
    });
    await visit.done(`The webhook ${name} is saved.`);
  });
  /** @type {Source<Schemas["Delivery"]>} */
  const source = fromApi(`${path}/deliveries`, "deliveries");
  const deliveries = await pagedTable(
    source,
    [
      ["When", (delivery) => when(delivery.created_at), "brief"],
      ["Event", (delivery) => named(delivery.event, delivery.delivery_id)],
      ["Status", (delivery) => badge(delivery.status)],
      ["Answer", answerOf],
      ["Tries", ({ tries, next_try_at }) => (next_try_at ? `${tries}, and again at ${when(next_try_at)}` : tries)],
    ],
    "Nothing has been sent yet. Press Test to send something.",
    { isLive: true },
  );
  const body = [
    h("div", { class: "byline" }, h("code", {}, webhook.webhook_id), buttons(visit, webhook)),
    quiet(`${FORMATS[webhook.format]}, to ${webhook.origin}, since ${when(webhook.created_at)}.`),
    section("Settings", settings),
    section("Recent deliveries", deliveries),
  ];
  return { title: webhook.name, body };
}
