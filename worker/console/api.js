// The gateway's HTTP API, called with the sign-in cookie.

import { session } from "./session.js";

export class Refusal extends Error {
  /**
   * @param {number} status Zero when there was no answer.
   * @param {{code?: string, message?: string, hints?: Schemas["Hint"][], details?: Record<string, unknown> | null}} error
   */
  constructor(status, error) {
    super(error.message ?? `The gateway answered HTTP ${status}.`);
    this.status = status;
    this.code = error.code ?? "";
    this.hints = error.hints ?? [];
    this.details = error.details ?? {};
  }
}

/** @type {() => Promise<boolean>} */
let signInAgain = async () => false;

/**
 * @param {() => Promise<boolean>} ask Resolves to whether the visitor has signed in again.
 */
export function whenSignInEnds(ask) {
  signInAgain = ask;
}

/**
 * Like `JSON.parse`, but numbers keep their digits when they are written again.
 * @param {string} text
 * @returns {any}
 */
export function parseExact(text) {
  /** @type {(key: string, value: unknown, context?: {source?: string}) => unknown} */
  const keep = (_, value, context) =>
    typeof value === "number" && context?.source && JSON.rawJSON ? JSON.rawJSON(context.source) : value;
  return JSON.parse(text, keep);
}

/**
 * @param {string} path
 * @param {RequestInit} request
 * @returns {Promise<[Response, string]>}
 */
async function exchange(path, request) {
  try {
    const response = await fetch(path, request);
    return [response, await response.text()];
  } catch {
    throw new Refusal(0, { message: "The gateway did not answer. Check your connection, then try again." });
  }
}

/**
 * @param {string} path
 * @param {Response} response
 * @param {string} text
 * @returns {any}
 */
function read(path, response, text) {
  const answer = response.headers.get("content-type") === "application/json" ? JSON.parse(text) : {};
  if (answer?.object === "run") {
    const { input, output } = parseExact(text);
    return { ...answer, input, output };
  }
  // An owner must see the very digits that they approve, and a rule must be saved again with its own. These answers
  // have no other numbers.
  if (response.ok && /^\/v1\/(approvals|rules|keys|apps|members)/.test(path)) return parseExact(text);
  if (response.ok) return answer;
  throw new Refusal(
    response.status,
    answer.error_description ? { message: answer.error_description } : (answer.error ?? {}),
  );
}

/**
 * A blocked run is returned, not thrown.
 * @param {string} method
 * @param {string} path
 * @param {unknown} [body]
 * @param {Record<string, string>} [headers]
 * @returns {Promise<any>}
 */
export async function send(method, path, body, headers = {}) {
  const isAboutSession = path.startsWith("/session");
  const { account } = session();
  // Another tab can sign in to another account, so each request names the one that this tab shows.
  const named = account && !isAboutSession ? { ...headers, "toolbooth-account": account.account_id } : headers;
  const request = { method, headers: named, body: body instanceof Blob ? body : JSON.stringify(body) };
  let [response, text] = await exchange(path, request);
  if (response.status === 401 && method !== "GET" && !isAboutSession && (await signInAgain())) {
    [response, text] = await exchange(path, request);
  }
  return read(path, response, text);
}

/**
 * @param {Query} values
 * @returns {string} Empty, or with its `?`.
 */
export function queryString(values) {
  const pairs = Object.entries(values).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return pairs.length > 0 ? `?${new URLSearchParams(pairs)}` : "";
}

/**
 * @param {string} path
 * @param {Query} [query]
 * @returns {Promise<any>}
 */
export function get(path, query = {}) {
  return send("GET", path + queryString(query));
}

/**
 * Every item of a list that comes in pages.
 * @param {string} path
 * @param {string} list
 * @param {Query} query
 * @returns {Promise<any[]>}
 */
export async function getAll(path, list, query) {
  const items = [];
  let cursor;
  do {
    const page = await get(path, { limit: 200, ...query, cursor });
    items.push(...page[list]);
    cursor = page.next_cursor;
  } while (cursor);
  return items;
}

/**
 * A template tag for a path, in which each value stays one segment.
 * @param {TemplateStringsArray} parts
 * @param {string[]} values
 * @returns {string}
 */
export function at(parts, ...values) {
  return String.raw(parts, ...values.map(encodeURIComponent));
}

/**
 * Calls `look` after each pause, while `element` is on a page in view, until it returns true. A failure is tried again.
 * @param {Element} element
 * @param {number} pauseMs
 * @param {() => Promise<boolean>} look
 * @returns {Promise<void>}
 */
export async function watch(element, pauseMs, look) {
  const [UNSHOWN_MS_MAX, REST_MS] = [30_000, 3_000];
  /** @type {(ms: number) => Promise<false>} */
  const pause = (ms) => new Promise((resolve) => setTimeout(() => resolve(false), ms));
  // The rest of its page may still be loading.
  for (let waited = 0; !element.isConnected && waited < UNSHOWN_MS_MAX; waited += 100) await pause(100);
  for (let isDone = false; !isDone; ) {
    await pause(pauseMs);
    if (!element.isConnected) return;
    isDone = await (document.hidden ? pause(REST_MS) : look().catch(() => pause(REST_MS)));
  }
}
