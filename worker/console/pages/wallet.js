// The account's money: what it has, how to add more, and where it has gone.

import { at, get, send, watch } from "../api.js";
import { fill, h } from "../dom.js";
import { amountInput } from "../fields.js";
import { usd, when } from "../format.js";
import { form } from "../forms.js";
import { fromApi, pagedTable } from "../lists.js";
import { debtNotice, ledgerSection, statementSection } from "../parts/books.js";
import { contactLink } from "../problems.js";
import { may, ownAccount, session } from "../session.js";
import { badge, code, figures, link, notice, outside, quiet, section } from "../widgets.js";

const PAYMENT_POLL_MS = 2_000;

/**
 * @returns {Child}
 */
function addMoney() {
  const { takes_cards, account } = session();
  if (!takes_cards) {
    const advice = h(
      "p",
      {},
      "This gateway takes no cards. Its operator adds money once you have paid them. ",
      contactLink(),
      ".",
    );
    return [advice, code("Your account id", account?.account_id ?? "")];
  }
  const outcome = h("div", { role: "status" });
  const amount = amountInput(
    "amount_usd",
    "Amount",
    { required: true },
    "From $0.50 to $10,000.00. You pay by card, at Stripe.",
  );
  const ask = form("Get a payment link", amount, async (values) => {
    /** @type {Schemas["TopUp"]} */
    const { url, amount_usd } = await send("POST", "/v1/top-ups", { amount_usd: values.amount("amount_usd") });
    fill(
      outcome,
      notice(
        "",
        h("p", { class: "lead" }, outside(url, `Pay ${usd(amount_usd)} now`)),
        code("Or send the link to whoever pays", url ?? ""),
      ),
    );
  });
  return [ask, outcome];
}

/**
 * @returns {Promise<HTMLElement>}
 */
async function cardPayments() {
  /** @type {Source<Schemas["TopUp"]>} */
  const source = fromApi("/v1/top-ups", "top_ups", { limit: 10 });
  const list = await pagedTable(
    source,
    [
      ["When", (topUp) => when(topUp.created_at), "brief"],
      ["Status", (topUp) => [badge(topUp.status), topUp.url && [" ", outside(topUp.url, "Pay it")]]],
      ["Taken back", (topUp) => topUp.reversed_usd !== "0" && usd(topUp.reversed_usd), "amount"],
      ["Amount", (topUp) => usd(topUp.amount_usd), "amount"],
    ],
    "There are none yet.",
    { isLive: true },
  );
  return section("Card payments", list);
}

/**
 * @param {Visit} visit
 * @returns {Promise<Page>}
 */
export async function walletPage(visit) {
  const adding = section("Add money", addMoney());
  if (!may("read")) return { title: "Wallet", body: [quiet("The balance needs a key with the read scope."), adding] };
  /** @type {[Schemas["Wallet"], Child, Child]} */
  const [wallet, ledger, payments] = await Promise.all([
    get("/v1/wallet"),
    ledgerSection(visit, ownAccount()),
    session().takes_cards && cardPayments(),
  ]);
  const body = [
    debtNotice(wallet),
    figures([
      ["Available", usd(wallet.available_usd)],
      ["Held by open runs", usd(wallet.held_usd)],
      ["Balance", usd(wallet.balance_usd)],
    ]),
    h("div", { class: "columns even" }, adding, statementSection(ownAccount())),
    ledger,
    payments,
  ];
  return { title: "Wallet", body };
}

/**
 * Where Stripe sends whoever has paid, who may not be signed in.
 * @param {Visit} visit
 * @returns {Promise<Page>}
 */
export async function paidPage({ id }) {
  const status = h("p", { role: "status" }, "The account is credited as soon as Stripe confirms the payment.");
  const look = async () => {
    /** @type {Schemas["TopUp"]} */
    const topUp = await get(at`/v1/top-ups/${id}`).catch((error) =>
      error.status === 404 ? { status: "unknown" } : Promise.reject(error),
    );
    if (topUp.status === "paid") fill(status, `${usd(topUp.credited_usd)} is credited to ${ownAccount().name}.`);
    if (topUp.status === "expired") fill(status, "That payment link has expired, and nothing was paid.");
    if (topUp.status === "failed") fill(status, "That payment did not go through, and nothing was credited.");
    return topUp.status !== "pending";
  };
  if (may("key")) watch(status, PAYMENT_POLL_MS, look);
  const next = may("key") ? link("#/wallet", "Go to the wallet") : "You can close this tab.";
  return {
    title: "Thank you",
    isTitled: true,
    body: h("div", { class: "card alone" }, h("h1", {}, "Thank you"), status, h("p", {}, next)),
  };
}
