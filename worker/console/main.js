// Shows the page that the address asks for.

import { get, Refusal, whenSignInEnds } from "./api.js";
import { fill, h } from "./dom.js";
import { action } from "./forms.js";
import { showFrame } from "./frame.js";
import { keep, restore } from "./keeping.js";
import { announce, clearAnnouncement } from "./notices.js";
import { consentPage } from "./pages/consent.js";
import { followLocalLink, signInPage } from "./pages/sign-in.js";
import { signInDialog } from "./parts/sign-in.js";
import { currentEntry, currentPlace, forgetPlaces, replaceAddress, takeKeptFromTrip } from "./place.js";
import { problem } from "./problems.js";
import { ROUTES } from "./routes.js";
import { may, session, setSession } from "./session.js";
import { empty, link } from "./widgets.js";

const SLOW_MS = 400;
/** @type {Partial<Record<Need, string>>} */
const CREDENTIALS = { operator: "the admin token", key: "an API key", "make keys": "a key with the manage scope" };

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
const isConsent = location.pathname === "/oauth/authorize";

/** Only the latest showing may draw. */
let showings = 0;
/** @type {{place: Place, path: string} | undefined} */
let onShow;

/**
 * @returns {Promise<string>} The route for an address that names none.
 */
async function home() {
  if (!may("key")) return may("operator") ? "accounts" : "tools";
  const { runs } = await get("/v1/runs", { limit: 1 });
  return runs.length === 0 ? "start" : "tools";
}

/**
 * @param {string} name
 * @param {Visit} visit
 * @returns {Promise<Page>}
 */
async function load(name, visit) {
  if (isConsent) return consentPage(visit);
  if (!Object.hasOwn(ROUTES, name)) {
    return { title: "No such page", body: empty("Start from ", link("#/tools", "the tools"), ".") };
  }
  const { needs, list, one, whySignIn } = ROUTES[name];
  if (may(needs)) return (visit.id && one ? one : list)(visit);
  return signInPage(visit, whySignIn ?? `This page needs ${CREDENTIALS[needs] ?? `a key with the ${needs} scope`}.`);
}

/**
 * @param {Session} latest
 */
function adopt(latest) {
  const earlier = session().account;
  if (earlier && earlier.account_id !== latest.account?.account_id) {
    // No control of the earlier account may be left to act on this one.
    fill(main);
    forgetPlaces();
    onShow = undefined;
  }
  setSession(latest);
}

/**
 * @param {string} id
 * @param {string} query
 * @returns {Visit}
 */
function visitTo(id, query) {
  const entry = currentEntry();
  return {
    id: decodeURIComponent(id),
    query: new URLSearchParams(query),
    refresh: () => show(),
    done: async (message) => {
      if (entry === currentEntry()) await show({ withoutSent: true });
      announce(message);
    },
  };
}

/**
 * @param {() => boolean} isLatest
 * @returns {Promise<Page | undefined>}
 */
async function pageAtAddress(isLatest) {
  await followLocalLink();
  const latest = await get("/session");
  if (!isLatest()) return undefined;
  adopt(latest);
  if (!isConsent && /^#?\/?$/.test(location.hash)) {
    const name = await home();
    if (isLatest()) replaceAddress(`#/${name}`);
  }
  const [path = "", query = ""] = location.hash.replace(/^#\/?/, "").split("?");
  const [name, id = ""] = path.split("/");
  const visit = visitTo(id, query);
  showFrame(visit, isConsent ? null : name);
  return load(name, visit).catch((error) => {
    if (error instanceof Refusal && error.status === 401) return signInPage(visit, "Sign in to go on.");
    throw error;
  });
}

/**
 * @param {Page} page
 * @param {{withoutSent?: boolean}} options
 */
function draw(page, options) {
  const [earlier, place] = [onShow, currentPlace()];
  if (earlier) Object.assign(earlier.place, { kept: keep(main, options), scroll: scrollY });
  onShow = { place, path: location.hash.split("?")[0] };
  document.title = `${page.title} · Toolbooth`;
  fill(main, !page.isTitled && h("h1", {}, page.title), page.body);

  const isFirst = showings === 1;
  const isNewFilter = earlier && place.scroll === undefined && earlier.path === onShow.path;
  const kept = takeKeptFromTrip() ?? place.kept;
  if (kept) restore(main, kept);
  else if (isNewFilter) restore(main, { edits: [], opened: [], focus: earlier.place.kept?.focus ?? null });
  scrollTo(0, place.scroll ?? (isNewFilter && !page.startsAtTop ? scrollY : 0));

  const hasKeptFocus =
    earlier?.place === place ? document.activeElement !== document.body : main.contains(document.activeElement);
  if (!isFirst && !hasKeptFocus) main.focus({ preventScroll: true });
}

/**
 * @param {{withoutSent?: boolean}} [options]
 * @returns {Promise<void>}
 */
async function show(options = {}) {
  const [number, entry] = [++showings, currentEntry()];
  // The address changes a moment before its showing begins.
  const isLatest = () => number === showings && entry === currentEntry();
  const slow = setTimeout(() => isLatest() && main.classList.add("is-loading"), SLOW_MS);
  const page = await pageAtAddress(isLatest).catch((error) => ({
    title: error.status === 404 ? "Not found" : "This page could not be shown",
    body: [
      problem(error),
      error.status === 404 ? link("/#/", "Go to the start") : action("Try again", () => show(), { style: "primary" }),
    ],
  }));
  clearTimeout(slow);
  if (!page || !isLatest()) return;
  main.classList.remove("is-loading");
  draw(page, options);
}

whenSignInEnds(() => signInDialog("Your sign-in has ended. Sign in again, and what you asked for goes ahead."));
addEventListener("hashchange", () => {
  clearAnnouncement();
  show();
});
show();
