// The tools and providers that a key may run: as a field, and in words.

import { at, get, Refusal } from "../api.js";
import { FieldError, input } from "../fields.js";

/**
 * @param {AllowList} list
 * @returns {string[]}
 */
function idsIn({ allowed_tools, allowed_providers }) {
  return [...(allowed_tools ?? []), ...(allowed_providers ?? [])];
}

/**
 * @param {AllowList} list
 * @returns {string}
 */
export function allowListInWords(list) {
  if (!list.allowed_tools && !list.allowed_providers) return "Any";
  return idsIn(list).join(", ") || "None";
}

/**
 * @param {AllowList} [list]
 * @returns {HTMLElement}
 */
export function allowListField(list = {}) {
  const attributes = {
    value: idsIn(list).join(", "),
    placeholder: "Any tool",
    autocapitalize: "none",
    spellcheck: "false",
  };
  return input(
    "allowed_tools",
    "Only these tools or providers",
    attributes,
    "Ids such as exa.search or exa, or patterns such as github.list_*, with commas between them.",
  );
}

/**
 * @param {string} id
 * @returns {Promise<string | undefined>} Why it is not the id of a tool or provider, if it is not.
 */
async function faultOf(id) {
  // Of a pattern, only a provider that it names in full can be checked.
  const [provider] = id.split(".");
  if (id.includes("*")) return provider.includes("*") ? undefined : faultOf(provider);
  const isTool = id.includes(".");
  try {
    const found = await (isTool ? get(at`/v1/tools/${id}`) : get("/v1/catalog", { provider: id, limit: 1 }));
    if (isTool || found.tools.length > 0) return undefined;
  } catch (error) {
    if (!(error instanceof Refusal) || ![400, 404].includes(error.status)) throw error;
    const [nearest] = /** @type {string[]} */ (error.hints[0]?.params?.nearest_tool_ids ?? []);
    if (nearest) return `There is no tool \`${id}\`. Did you mean \`${nearest}\`?`;
  }
  return `There is no ${isTool ? "tool" : "provider"} \`${id}\`.`;
}

/**
 * A slip in an id would leave the key unable to run the tool that was meant.
 * @param {import("../fields.js").Values} values
 * @param {AllowList} [earlier] Its ids are taken as they are, as a tool can leave the catalog.
 * @returns {Promise<AllowList>}
 */
export async function allowListOf(values, earlier = {}) {
  const ids = [
    ...new Set(
      values
        .text("allowed_tools")
        ?.toLowerCase()
        .match(/[^\s,;]+/g),
    ),
  ];
  if (ids.length === 0) return {};
  const faults = await Promise.all(ids.filter((id) => !idsIn(earlier).includes(id)).map(faultOf));
  if (faults.some(Boolean)) throw new FieldError("allowed_tools", faults.filter(Boolean).join(" "));
  const isProvider = (/** @type {string} */ id) => earlier.allowed_providers?.includes(id) || !/[.*]/.test(id);
  return { allowed_tools: ids.filter((id) => !isProvider(id)), allowed_providers: ids.filter(isProvider) };
}
