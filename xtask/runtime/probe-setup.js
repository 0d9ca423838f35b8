// Runs before the Worker's own modules, to catch its wasm memory and count what it asks of the runtime.
export const probe = {
  memory: undefined,
  commits: 0,
  statements: 0,
  rows_written: 0,
  rows_read: 0,
  alarms_set: 0,
  blobs_written: 0,
  timers: 0,
  fetches: 0,
  object_requests: 0,
  object_bytes: 0,
  // Calls from wasm into JavaScript.
  crossings: 0,
};

export function counting(name, real) {
  return (...parameters) => {
    probe[name] += 1;
    return real(...parameters);
  };
}

globalThis.setTimeout = counting("timers", setTimeout.bind(globalThis));
globalThis.fetch = counting("fetches", fetch.bind(globalThis));

WebAssembly.Instance = class extends WebAssembly.Instance {
  constructor(module, imports) {
    const count = ([name, value]) => [name, typeof value === "function" ? counting("crossings", value) : value];
    const countAll = ([name, members]) => [name, Object.fromEntries(Object.entries(members).map(count))];
    super(module, Object.fromEntries(Object.entries(imports).map(countAll)));
    probe.memory = this.exports.memory;
  }
};
