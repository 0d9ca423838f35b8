import { send } from "../api.js";
import { h } from "../dom.js";
import { waysIn } from "../parts/sign-in.js";
import { addressLeft, replaceAddress } from "../place.js";
import { contactLink } from "../problems.js";
import { session } from "../session.js";
import { code, notice, quiet } from "../widgets.js";

/** @type {Record<string, string>} */
const PROBLEMS = {
  denied: "The sign-in was cancelled or refused at your identity provider.",
  expired: "That sign-in took too long, or began in another browser. Try again.",
  failed: "Your identity provider's answer could not be used. Try again, and tell the operator if it goes on.",
};

/**
 * Signs in from the link that `cargo xtask dev` prints. Elsewhere, such a link could sign a visitor in to a
 * stranger's account.
 * @returns {Promise<void>}
 */
export async function followLocalLink() {
  if (!location.hash.startsWith("#sign-in=")) return;
  const credentials = new URLSearchParams(location.hash.slice(1)).values();
  replaceAddress("#/");
  if (!["127.0.0.1", "localhost"].includes(location.hostname)) return;
  for (const credential of credentials) await send("POST", "/session", { credential });
}

/**
 * @returns {Child} For a person who is signed in: their id, and why they are in no account if they are not.
 */
function signedInAs() {
  const { person, account, accounts, why_no_account } = session();
  if (!person) return false;
  const id = code("Your person id", person.person_id);
  if (account) return notice("", h("p", {}, `You are signed in as ${person.name}.`), id);
  if (accounts.length > 0) return notice("", h("p", {}, "Choose one of your accounts at the top of the page."), id);
  const advice = `You are signed in as ${person.name}, but no account has you as a member. An owner or the operator can invite you.`;
  return notice(
    "",
    h("p", {}, advice),
    why_no_account && h("p", {}, why_no_account),
    person.email && person.voucher !== "nobody" && code("Your address", person.email),
    id,
  );
}

/**
 * @param {Child} reason
 * @param {() => unknown} signedIn
 * @returns {Page}
 */
function signInCard(reason, signedIn) {
  const body = [
    h("h1", {}, "Sign in"),
    reason,
    signedInAs(),
    waysIn(signedIn),
    quiet("No account yet? ", contactLink(), "."),
  ];
  return { title: "Sign in", isTitled: true, body: h("div", { class: "card alone" }, body) };
}

/**
 * @param {Visit} visit
 * @param {string} [reason] Why it stands in for another page.
 * @returns {Promise<Page>}
 */
export async function signInPage(visit, reason) {
  return reason ? signInCard(h("p", {}, reason), visit.refresh) : signInCard(false, () => location.assign("#/"));
}

/**
 * Takes a person who is back from their identity provider to the page that they left.
 * @param {Visit} visit
 * @returns {Promise<Page>}
 */
export async function signedInPage({ query }) {
  const goBack = () => location.replace(addressLeft());
  const problem = PROBLEMS[query.get("problem") ?? ""];
  if (problem) return signInCard(notice("bad", h("p", {}, problem)), goBack);
  if (!session().account && !session().operator) return signInCard(false, goBack);
  goBack();
  return { title: "Signed in", body: false };
}
