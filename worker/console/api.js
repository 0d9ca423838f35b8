// The gateway's HTTP API, called with the sign-in cookie.

export class Refusal extends Error {
  /**
   * @param {number} status Zero when there was no answer.
   * @param {{message?: string, hints?: Schemas["Hint"][], details?: Record<string, unknown>}} error
   */
  constructor(status, error) {
    super(error.message ?? `The gateway answered HTTP ${status}.`);
    this.status = status;
    this.hints = error.hints ?? [];
    this.details = error.details ?? {};
  }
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
 * A blocked run is returned, not thrown.
 * @param {string} method
 * @param {string} path
 * @param {unknown} [body]
 * @param {Record<string, string>} [headers]
 * @returns {Promise<any>}
 */
export async function send(method, path, body, headers = {}) {
  const request = { method, headers, body: body === undefined ? null : JSON.stringify(body) };
  const response = await fetch(path, request).catch(() => {
    throw new Refusal(0, { message: "The gateway did not answer. Check your connection, then try again." });
  });
  const text = await response.text();
  const answer = response.headers.get("content-type") === "application/json" ? JSON.parse(text) : {};
  if (answer.object === "run") {
    const { input, output } = parseExact(text);
    return { ...answer, input, output };
  }
  // An owner must see the very digits that they approve. An approval has no other numbers.
  if (response.ok && path.startsWith("/v1/approvals")) return parseExact(text);
  if (response.ok) return answer;
  throw new Refusal(
    response.status,
    answer.error_description ? { message: answer.error_description } : (answer.error ?? {}),
  );
}

/**
 * @param {Record<string, string | number | null | undefined>} values
 * @returns {string} Empty, or with its `?`.
 */
export function queryString(values) {
  const pairs = Object.entries(values).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return pairs.length > 0 ? `?${new URLSearchParams(pairs)}` : "";
}

/**
 * @param {string} path
 * @param {Record<string, string | number | null | undefined>} [query]
 * @returns {Promise<any>}
 */
export function get(path, query = {}) {
  return send("GET", path + queryString(query));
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
