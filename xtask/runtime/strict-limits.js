// Under `dev --strict`: counts what Cloudflare limits and local workerd does not, and logs each limit that is passed.
import { AsyncLocalStorage } from "node:async_hooks";
import { probe } from "./probe-setup.js";

const LIMITS = {
  // Cloudflare allows six, and an object leaves one spare.
  object_connections: 5,
  edge_connections: 6,
  subrequests: 10_000,
  cpu_ms: 30_000,
  row_bytes: 2_000_000,
  // Half of an isolate. The catalog and the JavaScript heap need the rest.
  wasm_bytes: 64 * 1024 * 1024,
};
const BUCKET_METHODS = ["get", "put", "delete", "list", "createMultipartUpload", "uploadPart", "complete", "abort"];

// `busy_ms` is the longest that the Worker has run without giving way.
const peaks = { busy_ms: 0 };
const passed = [];
probe.strict = { peaks, passed };

// What the running request or object has used.
const usage = new AsyncLocalStorage();

function note(limit, amount) {
  peaks[limit] = Math.max(peaks[limit] ?? 0, amount);
  if (amount > LIMITS[limit] && !passed.includes(limit)) {
    passed.push(limit);
    console.error(JSON.stringify({ event: "limit_passed", limit, amount, allowed: LIMITS[limit] }));
  }
}

async function connect(request) {
  const used = usage.getStore();
  const { connections } = used;
  note("subrequests", ++used.subrequests);
  note(connections.limit, ++connections.waiting);
  try {
    return await request();
  } finally {
    connections.waiting -= 1;
  }
}

const realFetch = globalThis.fetch;
globalThis.fetch = (...request) => connect(() => realFetch(...request));

const watched = new WeakSet();

function watchStorage(bucketOrUpload) {
  const methods = Object.getPrototypeOf(bucketOrUpload);
  if (watched.has(methods)) return;
  watched.add(methods);
  for (const name of BUCKET_METHODS.filter((name) => name in methods)) {
    const real = methods[name];
    methods[name] = async function (...parameters) {
      const result = await connect(() => real.apply(this, parameters));
      if (name === "createMultipartUpload") watchStorage(result);
      return result;
    };
  }
}

function watchObjects(namespace) {
  const methods = Object.getPrototypeOf(namespace);
  if (watched.has(methods)) return;
  watched.add(methods);
  const real = methods.getByName;
  methods.getByName = function (...parameters) {
    const stub = real.apply(this, parameters);
    return { fetch: (...request) => connect(() => stub.fetch(...request)) };
  };
}

let isInWasm = false;

function timed(wasmFunction) {
  return (...parameters) => {
    if (isInWasm) return wasmFunction(...parameters);
    const start = performance.now();
    isInWasm = true;
    try {
      return wasmFunction(...parameters);
    } finally {
      isInWasm = false;
      const ms = performance.now() - start;
      const used = usage.getStore() ?? { cpuMs: 0 };
      used.cpuMs += ms;
      note("busy_ms", ms);
      note("cpu_ms", used.cpuMs);
      note("wasm_bytes", probe.memory.buffer.byteLength);
    }
  };
}

WebAssembly.Instance = class extends WebAssembly.Instance {
  constructor(module, imports) {
    super(module, imports);
    const time = ([name, value]) => [name, typeof value === "function" ? timed(value) : value];
    Object.defineProperty(this, "exports", { value: Object.fromEntries(Object.entries(this.exports).map(time)) });
  }
};

function invoke(env, connections, work) {
  watchStorage(env.PAYLOADS);
  watchObjects(env.ACCOUNTS);
  return usage.run({ connections, subrequests: 0, cpuMs: 0 }, work);
}

export function strictEdge(edge) {
  return {
    fetch: (request, env, context) =>
      invoke(env, { limit: "edge_connections", waiting: 0 }, () => edge.fetch(request, env, context)),
  };
}

function rowBytes(values) {
  return values.reduce((bytes, value) => bytes + (typeof value === "string" ? new Blob([value]).size : 8), 0);
}

export function strictObject(Inner) {
  return class extends Inner {
    #env;
    // All of an object's requests share its connections.
    #connections = { limit: "object_connections", waiting: 0 };

    constructor(state, env) {
      super(state, env);
      this.#env = env;
      const { sql } = state.storage;
      const exec = sql.exec.bind(sql);
      sql.exec = (statement, ...values) => {
        note("row_bytes", rowBytes(values));
        return exec(statement, ...values);
      };
    }

    fetch(request) {
      return invoke(this.#env, this.#connections, () => super.fetch(request));
    }

    alarm() {
      return invoke(this.#env, this.#connections, () => super.alarm());
    }
  };
}
