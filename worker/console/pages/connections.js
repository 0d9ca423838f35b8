// People's own accounts at providers, and those that the account shares.

import { at, get, getAll, send } from "../api.js";
import { h } from "../dom.js";
import { when } from "../format.js";
import { action, askFirst } from "../forms.js";
import { fromRows, pagedTable } from "../lists.js";
import { connectForm } from "../parts/connect-form.js";
import { connectionInWords, connectLink } from "../parts/connection.js";
import { nameOfMember } from "../parts/members.js";
import { signInButton } from "../parts/sign-in.js";
import { may, ownAccount, ownPersonId } from "../session.js";
import { badge, named, notice, quiet, section } from "../widgets.js";

const PROBLEMS = new Map([
  ["denied", "It was cancelled or refused at the provider, so nothing was connected."],
  ["expired", "That try took too long, or had already been used. Begin again below."],
  ["failed", "The provider's answer could not be used. Try again, and tell the operator if it goes on."],
  ["other_browser", "That was begun in another browser, and only that one can finish it. Begin again below."],
]);

/** @type {Record<Schemas["ConnectionKind"], string>} */
const KINDS = { oauth: "A sign-in", token: "A token", key: "An API key" };

/**
 * Anyone can write a link, so no text comes from it, and a connection is only spoken of if it is on the list.
 * @param {URLSearchParams} query
 * @param {Schemas["ConnectionInfo"][]} usable
 * @param {Schemas["CredentialForm"][]} providers
 * @returns {Child}
 */
function news(query, usable, providers) {
  const made = usable.find(({ connection_id }) => connection_id === query.get("connected"));
  if (made?.status === "active") {
    const which = connectionInWords({ ...made, shared: made.person_id === null });
    return notice("good", h("p", {}, `${made.provider} is connected as ${which}. Your agent can call it now.`));
  }
  const problem = PROBLEMS.get(query.get("problem") ?? "");
  if (problem) return notice("bad", h("p", {}, problem));
  if (query.has("provider") && !providers.some(({ provider }) => provider === query.get("provider"))) {
    return notice("warn", h("p", {}, "The link names no provider that can be connected here."));
  }
  const isForOwner = query.has("provider") && query.get("shared") === "true" && !may("manage");
  const advice = "The link is for a shared connection, which only an owner can make. You can connect your own instead.";
  return isForOwner && notice("warn", h("p", {}, advice));
}

/**
 * @param {Visit} visit
 * @param {Schemas["ConnectionInfo"]} connection
 * @param {string} whose
 * @returns {Child}
 */
function buttons(visit, { connection_id, provider, name, kind, person_id }, whose) {
  const [isShared, label] = [person_id === null, `${provider}, ${name}, ${whose}`];
  const isOwn = !isShared && person_id === ownPersonId();
  if (!may("manage") && !(isOwn && may("make keys"))) return false;
  const disconnect = async () => {
    const consequences = {
      oauth: "It is revoked at the provider where that can be done.",
      token: "The token is forgotten here, and stays valid at the provider.",
      key: "Its tools go back to another key, or to the operator's and the balance.",
    };
    await askFirst({
      title: `Disconnect ${label}?`,
      consequence: `${consequences[kind]} Runs that wait to use it end.`,
      yes: "Disconnect it",
    });
    await send("DELETE", at`/v1/connections/${connection_id}`);
    await visit.done(`The ${provider} connection ${name} is disconnected.`);
  };
  const verb = kind === "oauth" ? "Reconnect" : "Replace";
  const anew = connectLink({ provider, name, shared: isShared }, verb);
  Object.assign(anew, { className: "button small", ariaLabel: `${verb} ${label}` });
  return h("div", { class: "buttons" }, (isOwn || isShared) && anew, action("Disconnect", disconnect, { of: label }));
}

/**
 * @param {Visit} visit
 * @param {string} title
 * @param {Schemas["ConnectionInfo"][]} rows
 * @param {{whose: (connection: Schemas["ConnectionInfo"]) => string, isOthers?: boolean, whenEmpty?: string}} options
 * @returns {Promise<HTMLElement>}
 */
async function list(visit, title, rows, { whose, isOthers = false, whenEmpty }) {
  const table = await pagedTable(
    fromRows(title, rows),
    [
      isOthers && ["Person", whose],
      ["Provider", (row) => row.provider, "brief"],
      ["Name", (row) => row.name],
      ["Account", (row) => named(row.identity ?? KINDS[row.kind], row.scopes.join(" ") || null)],
      ["Status", (row) => badge(row.status === "dead" ? "ended" : "active")],
      ["Since", (row) => when(row.updated_at), "brief"],
      ["Actions", (row) => buttons(visit, row, whose(row)), "actions"],
    ],
    whenEmpty,
  );
  return section(title, table);
}

/**
 * @param {Visit} visit
 * @param {Schemas["ConnectionInfo"][]} others
 * @returns {Promise<HTMLElement>}
 */
async function ofOthers(visit, others) {
  /** @type {Schemas["MemberList"]} */
  const { members } = await get("/v1/members");
  const names = new Map(members.map((member) => [member.person_id, nameOfMember(member)]));
  return list(visit, "Other people's", others, {
    whose: ({ person_id }) => names.get(person_id) ?? person_id ?? "",
    isOthers: true,
  });
}

/**
 * @param {Visit} visit
 * @returns {Promise<Page>}
 */
export async function connectionsPage(visit) {
  /** @type {[Schemas["ConnectionPage"], Schemas["ConnectionInfo"][]]} */
  const [{ providers = [], lacked_scopes = {}, lacked_shared_scopes = {} }, connections] = await Promise.all([
    get("/v1/connections", { limit: 1 }),
    getAll("/v1/connections", "connections", {}),
  ]);
  const personId = ownPersonId();
  const shared = connections.filter(({ person_id }) => person_id === null);
  const own = connections.filter(({ person_id }) => person_id !== null && person_id === personId);
  const others = connections.filter(({ person_id }) => person_id !== null && person_id !== personId);

  const lists = await Promise.all([
    personId !== null &&
      list(visit, "Yours", own, { whose: () => "yours", whenEmpty: "You have connected nothing yet." }),
    list(visit, "Shared by the account", shared, {
      whose: () => "shared",
      whenEmpty: "None. A shared connection serves everyone who has none of their own at that provider.",
    }),
    others.length > 0 && ofOthers(visit, others),
  ]);
  const adding = section(
    "Connect an account, or add a key",
    may("make keys")
      ? connectForm(visit, providers, connections, { own: lacked_scopes, shared: lacked_shared_scopes })
      : [quiet("An agent's key cannot connect anything."), signInButton(visit, "Sign in as yourself")],
  );
  const about = quiet(
    "A connection lets tools act as you at a provider. Every key and app of yours can use it. ",
    `The owners of ${ownAccount().name} can read your runs, with what they sent and what came back.`,
  );
  return {
    title: "Connections",
    body: [
      about,
      news(visit.query, [...own, ...shared], providers),
      visit.query.has("provider") ? [adding, lists] : [lists, adding],
    ],
    startsAtTop: true,
  };
}
