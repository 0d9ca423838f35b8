// The Worker's entry. `cargo xtask build` puts it beside the compiled Rust and the catalog.
import { connect } from "cloudflare:sockets";
import catalog from "./catalog.bin";
import * as rust from "./toolbooth.js";

// What `control`, below, can replace.
let bundle = catalog;
let settings = new Map();
globalThis.toolboothBundle = () => bundle;
globalThis.toolboothVariable = (env, name) => settings.get(name) ?? env[name];

// Rust reads a bundle in place, so only the parts in use are copied into wasm memory.
let heap = new Uint8Array();
globalThis.readToolboothBundle = (bytes, from, into, length, memory) => {
  if (from + length > bytes.byteLength) return false;
  if (heap.buffer !== memory.buffer) heap = new Uint8Array(memory.buffer);
  heap.set(new Uint8Array(bytes, from, length), into);
  return true;
};

// Objects take messages only from the same compiled code.
globalThis.toolboothRelease = () => rust.WASM_DIGEST;

// A line for each header of a request or a response. No name has a colon, and no value a line break.
globalThis.listToolboothHeaders = ({ headers }) => {
  let lines = "";
  headers.forEach((value, name) => {
    lines += `${name}:${value}\n`;
  });
  return lines;
};

// A request's body from bytes and streams, which never pass through wasm memory.
globalThis.joinToolboothBody = (parts, length) => {
  const { readable, writable } = new FixedLengthStream(length);
  const streams = parts.map((part) => (part instanceof ReadableStream ? part : new Response(part).body));
  const pump = async () => {
    for (const stream of streams) await stream.pipeTo(writable, { preventClose: true });
    await writable.close();
  };
  // The request itself reports the failure.
  pump().catch(() => Promise.allSettled(streams.map((stream) => stream.cancel())));
  return readable;
};

// Fails unless a connection can be made to the address's port. Nothing is sent on it.
globalThis.isToolboothPeerListening = async (url, network) => {
  const { hostname, port, protocol } = new URL(url);
  const address = { hostname, port: Number(port) || (protocol === "https:" ? 443 : 80) };
  const socket = network ? network.connect(address) : connect(address);
  socket.closed.catch(() => {});
  await socket.opened;
  socket.close().catch(() => {});
};

// Whether an ID token's signature is good. The key and the algorithm come as JSON.
globalThis.verifyToolboothSignature = async (key, algorithm, signed, signature) => {
  const parameters = JSON.parse(algorithm);
  const publicKey = await crypto.subtle.importKey("jwk", JSON.parse(key), parameters, false, ["verify"]);
  return crypto.subtle.verify(parameters, publicKey, signature, new TextEncoder().encode(signed));
};

// A named cache is apart from the one that answers `fetch`, so no request can read it.
globalThis.readToolboothShared = async (url) => (await (await caches.open("toolbooth")).match(url))?.text();
globalThis.writeToolboothShared = async (url, text) => {
  const copy = new Response(text, { headers: { "cache-control": "max-age=60" } });
  await (await caches.open("toolbooth")).put(url, copy);
};

// Rust schedules each of its steps through this. The runtime's own wraps every callback anew, which is slow.
globalThis.queueMicrotask = (task) => {
  Promise.resolve().then(task).catch(reportError);
};

const wasm = rust.__worker_init_state();

// A trap leaves wasm memory in an unknown state. Start again, as after a crash.
function generation() {
  if (wasm.criticalError) {
    wasm.criticalError = false;
    rust.__wbg_reset_state();
  }
  return wasm.instanceId;
}

addEventListener("error", ({ error }) => {
  wasm.criticalError ||= error instanceof WebAssembly.RuntimeError;
});

// An object's Rust half dies with the instance that made it.
function restarting(binding) {
  return class {
    #create;
    #inner;
    #generation;

    constructor(state, env) {
      this.#create = () => new rust.DurableObject(binding, state.id.toString(), state, state.storage, env);
    }

    #current() {
      if (this.#generation !== generation()) {
        this.#inner = this.#create();
        this.#generation = generation();
      }
      return this.#inner;
    }

    fetch(request) {
      return this.#current().fetch(request);
    }

    alarm() {
      return this.#current().alarm();
    }
  };
}

export class AccountObject extends restarting("ACCOUNTS") {}
export class SenderObject extends restarting("SENDERS") {}
export class TokenKeeperObject extends restarting("TOKEN_KEEPERS") {}
export class PacerObject extends restarting("PACERS") {}
export class HealthObject extends restarting("HEALTH") {}
export class RelayObject extends restarting("RELAYS") {}
export class DirectoryObject extends restarting("DIRECTORY") {}

function respond(request, env, context) {
  try {
    return rust.fetch(request, env, context);
  } catch (error) {
    // So that the listener above hears of a trap.
    reportError(error);
    throw error;
  }
}

export default {
  fetch(request, env, context) {
    generation();
    const response = respond(request, env, context);
    // When a client hangs up, the runtime would abandon the Rust task, and its memory would never be freed.
    if (response instanceof Promise) context.waitUntil(response);
    return response;
  },
};

// How `toolbooth-server` and `dev --direct` change a running Worker. It has a socket of its own, and on Cloudflare none.
// Every answer is the number of runs that a stop would harm.
export const control = {
  async fetch(request, env) {
    const token = env.TOOLBOOTH_CONTROL_TOKEN;
    if (!token || request.headers.get("authorization") !== `Bearer ${token}`) {
      return new Response(null, { status: 401 });
    }
    const { pathname } = new URL(request.url);
    const body = await request.arrayBuffer();
    generation();
    if (pathname === "/catalog") {
      bundle = body;
      rust.forgetCatalog();
    } else if (pathname === "/settings") {
      settings = new Map([...settings, ...Object.entries(JSON.parse(new TextDecoder().decode(body)))]);
      rust.forgetSettings();
    }
    return Response.json(rust.runsToFinish());
  },
};
