// The entry under `dev --probe`: the unchanged Worker, plus GET /__probe with what it has used so far.
// POST /__probe with {"move_clock_ms": N} moves its clock.
// A request with `X-Forwarded-Proto: https` reaches it as one over HTTPS, as from Cloudflare's own front.
// TOOLBOOTH_PROBE_MESSAGES logs what objects are asked and answer. TOOLBOOTH_PROBE_DOWN names a class or an account that
// fails, and TOOLBOOTH_PROBE_GARBLED a class whose answers cannot be read. TOOLBOOTH_PROBE_PUT_MS slows writes to R2.
// TOOLBOOTH_PROBE_OTHER_RELEASE names a class whose messages seem to come from another release.

import "./probe-setup.js";
import worker, * as objects from "./index.js";
import { moveClock, realTime, startClock } from "./probe-clock.js";
import { probe } from "./probe-setup.js";

let cursors = [];

// A cursor's counts are final only once it has been read.
function tally() {
  for (const cursor of cursors) {
    probe.rows_written += cursor.rowsWritten;
    probe.rows_read += cursor.rowsRead;
  }
  cursors = [];
}

async function logged(object, request, answer) {
  const message = await request.clone().text();
  const response = await answer();
  console.log(JSON.stringify({ event: "message", object, message, answer: await response.clone().text() }));
  return response;
}

function countBlobs({ PAYLOADS: bucket, TOOLBOOTH_PROBE_PUT_MS: delayMs }) {
  if (Object.hasOwn(bucket, "put")) return;
  const put = bucket.put.bind(bucket);
  bucket.put = (...blob) => {
    probe.blobs_written += 1;
    return delayMs ? scheduler.wait(Number(delayMs)).then(() => put(...blob)) : put(...blob);
  };
}

function counted(Inner) {
  return class extends Inner {
    #env;
    #isDown;

    constructor(state, env) {
      super(state, env);
      this.#env = env;
      const down = env.TOOLBOOTH_PROBE_DOWN;
      this.#isDown = down === Inner.name || (down !== undefined && state.id.equals(env.ACCOUNTS.idFromName(down)));
      countBlobs(env);
      startClock(env);
      const { storage } = state;
      const [exec, setAlarm] = [storage.sql.exec.bind(storage.sql), storage.setAlarm.bind(storage)];
      storage.sql.exec = (...statement) => {
        if (cursors.length === 0) queueMicrotask(tally);
        return cursors[cursors.push(exec(...statement)) - 1];
      };
      storage.setAlarm = (at) => {
        probe.alarms_set += 1;
        return setAlarm(realTime(at));
      };
    }

    fetch(request) {
      probe.object_requests += 1;
      if (this.#isDown) throw new Error(`${Inner.name} is down`);
      if (this.#env.TOOLBOOTH_PROBE_GARBLED === Inner.name) return new Response("<html>");
      if (this.#env.TOOLBOOTH_PROBE_OTHER_RELEASE === Inner.name)
        return super.fetch(new Request(`${request.url}0`, request));
      if (this.#env.TOOLBOOTH_PROBE_MESSAGES) return logged(Inner.name, request, () => super.fetch(request));
      return super.fetch(request);
    }
  };
}

export class AccountObject extends counted(objects.AccountObject) {}
export class SenderObject extends counted(objects.SenderObject) {}
export class TokenKeeperObject extends counted(objects.TokenKeeperObject) {}
export class PacerObject extends counted(objects.PacerObject) {}
export class HealthObject extends counted(objects.HealthObject) {}
export class RelayObject extends counted(objects.RelayObject) {}
export class DirectoryObject extends counted(objects.DirectoryObject) {}

async function answerProbe(request) {
  const asked = request.method === "POST" ? await request.json() : {};
  moveClock(asked.move_clock_ms ?? 0);
  const { memory, ...counts } = probe;
  const answer = Response.json({ wasm_bytes: memory.buffer.byteLength, ...counts });
  if (asked.forget_busy_ms && probe.strict) probe.strict.peaks.busy_ms = 0;
  return answer;
}

export default {
  fetch(request, env, context) {
    startClock(env);
    if (request.url.endsWith("/__probe")) return answerProbe(request);
    const isSecure = request.headers.get("x-forwarded-proto") === "https";
    return worker.fetch(
      isSecure ? new Request(request.url.replace("http:", "https:"), request) : request,
      env,
      context,
    );
  },
};
