// Trying a tool: the quote first, then a run that is capped at it.

import { get, send } from "../api.js";
import { fill, h } from "../dom.js";
import { FieldError, select } from "../fields.js";
import { usd } from "../format.js";
import { action, askFirst, form } from "../forms.js";
import { may, session } from "../session.js";
import { badge, notice, quiet } from "../widgets.js";
import { OPEN_STATUSES, receipt } from "./receipt.js";
import { schemaForm } from "./schema-form.js";
import { signInButton } from "./sign-in.js";

const SECOND_PURCHASE = {
  title: "Pay for a second run?",
  consequence: "A run of this tool is still under way. Another is a separate purchase.",
  yes: "Run it again",
};

/**
 * The idempotency key of each call that has had no answer. The same call keeps it, and so cannot be paid for twice.
 * @type {Map<string, string>}
 */
const unanswered = new Map();

/** The runs on one tool's page, the newest first. Each has a receipt of its own. */
class Purchases {
  element = h("div", { tabindex: -1 });
  #underWay = 0;

  /**
   * @returns {boolean}
   */
  get isAnyUnderWay() {
    return this.#underWay > 0;
  }

  /**
   * @param {Promise<Schemas["Run"]>} answer
   * @returns {Promise<void>}
   */
  async add(answer) {
    const place = h(
      "div",
      { class: "purchase" },
      h("p", { class: "byline", role: "status" }, badge("RUNNING"), "Waiting for it to end…"),
    );
    this.element.prepend(place);
    this.#underWay++;
    try {
      fill(
        place,
        receipt(await answer, () => this.#underWay--),
      );
    } catch (error) {
      this.#underWay--;
      place.remove();
      throw error;
    }
  }

  /**
   * @param {object} call
   * @returns {Promise<void>}
   */
  async buy(call) {
    if (this.isAnyUnderWay) await askFirst(SECOND_PURCHASE);
    const request = JSON.stringify([session().account?.account_id, call]);
    const key = unanswered.get(request) ?? `web-${crypto.randomUUID()}`;
    unanswered.set(request, key);
    await this.add(
      send("POST", "/v1/invoke", call, { "idempotency-key": key, "toolbooth-channel": "web", prefer: "wait=1" }),
    );
    unanswered.delete(request);
  }
}

/**
 * @param {string} toolId
 * @returns {Promise<Schemas["Run"][]>} Those that were started in the console, on an earlier visit or in another tab.
 */
async function stillOpen(toolId) {
  if (!may("invoke")) return [];
  /** @type {Schemas["RunPage"]} */
  const { runs } = await get("/v1/runs", { tool_id: toolId, status: OPEN_STATUSES });
  return runs
    .filter(({ channel, caller }) => channel === "web" && caller.key_id === session().account?.caller.key_id)
    .reverse();
}

/**
 * @param {Schemas["ToolConnection"] | null} [usable]
 * @returns {{field: Child, read: () => string | undefined}} No field, unless there is a choice.
 */
function connectionChoice(usable) {
  if (!usable?.choices) return { field: false, read: () => undefined };
  // A tool can have an input that is called `connection`.
  const name = "toolbooth connection";
  const options = Object.fromEntries([["", "Choose one"], ...usable.choices.map((choice) => [choice, choice])]);
  const field = select(name, "Connection", options, usable.name);
  const read = () => {
    const chosen = field.querySelector("select")?.value;
    if (!chosen) throw new FieldError(name, "Choose which account the call uses.");
    return chosen;
  };
  return { field, read };
}

/**
 * @param {Visit} visit
 * @param {Schemas["Contract"]} tool
 * @param {Schemas["ToolConnection"] | null} [usable]
 * @returns {Promise<Child>}
 */
export async function trial(visit, { tool_id, input_schema, examples, effects, pricing }, usable) {
  if (pricing.status === "pending") return quiet("It can be tried once the operator has given it a price.");
  const { fields, read } = schemaForm(/** @type {InputSchema} */ (input_schema), examples[0]?.input);
  const [offer, purchases] = [h("div", { role: "status" }), new Purchases()];
  for (const run of await stillOpen(tool_id)) purchases.add(Promise.resolve(run));
  const choice = connectionChoice(usable);
  let edits = 0;

  /** @type {(call: {input: unknown, connection?: string}, quote: Schemas["Quote"]) => HTMLElement} */
  const offerOf = (call, { maximum_usd, pricing_version }) => {
    const session_id = session().account?.per_session_usd ? "console" : undefined;
    const run = async () => {
      await purchases.buy({ tool_id, pricing_version, ...call, max_cost_usd: maximum_usd, session_id });
      if (!shown.isConnected) return;
      shown.remove();
      purchases.element.focus();
    };
    const shown = notice(
      "",
      h(
        "p",
        { class: "lead" },
        maximum_usd === "0" ? "This call is free." : `This call costs at most ${usd(maximum_usd)}.`,
      ),
      effects === "write" && h("p", {}, "It may change something at its provider."),
      may("invoke")
        ? action("Run it", run, { style: "primary" })
        : signInButton(visit, "Sign in with a key that can run it"),
    );
    return shown;
  };
  const quote = async () => {
    const quotedAt = edits;
    const connection = choice.read();
    const input = await read();
    const answer = await send("POST", "/v1/quote", { tool_id, input });
    if (quotedAt === edits) fill(offer, offerOf({ input, connection }, answer));
  };

  const inputs = form("Get a quote", [choice.field, fields], quote, { keepsValues: true });
  inputs.addEventListener("input", () => {
    edits++;
    fill(offer);
  });
  return [inputs, offer, purchases.element];
}
