// The entry under `dev --probe`: the unchanged Worker, plus GET /__probe with what it has used so far.
// POST /__probe with {"move_clock_ms": N} moves its clock, and with {"forget": true} makes it and its objects start afresh.
// With TOOLBOOTH_PROBE_OWN_ALARMS, accounts' alarms ring when that clock is moved past them, and at no other time.
// A request with `X-Forwarded-Proto: https` reaches it as one over HTTPS, as from Cloudflare's own front.
// TOOLBOOTH_PROBE_MESSAGES logs what objects are asked and answer. TOOLBOOTH_PROBE_DOWN names a class or an account that
// fails, and TOOLBOOTH_PROBE_GARBLED a class whose answers cannot be read. TOOLBOOTH_PROBE_PUT_MS slows writes to R2.
// TOOLBOOTH_PROBE_OTHER_RELEASE names a class whose messages seem to come from another release.

import "./probe-setup.js";
import worker, * as objects from "./index.js";
import { moveClock, realTime, startClock } from "./probe-clock.js";
import { counting, probe } from "./probe-setup.js";
import { __worker_init_state as instanceState } from "./toolbooth.js";

const RING = "https://probe.invalid/ring";

let cursors = [];
// When each account's alarm is to ring, by its object's id.
const ownAlarms = new Map();

// A cursor's counts are final only once it has been read.
function tally() {
  // The runtime commits all that an object writes without giving way.
  probe.commits += cursors.some((cursor) => cursor.rowsWritten > 0) ? 1 : 0;
  for (const cursor of cursors) {
    probe.rows_written += cursor.rowsWritten;
    probe.rows_read += cursor.rowsRead;
  }
  cursors = [];
}

async function logged(object, request, answer) {
  const message = await request.clone().text();
  const response = await answer();
  const text = await response.clone().text();
  probe.object_bytes += new Blob([message, text]).size;
  console.log(JSON.stringify({ event: "message", object, message, answer: text }));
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
      storage.sql.exec = counting("statements", (...statement) => {
        if (cursors.length === 0) queueMicrotask(tally);
        return cursors[cursors.push(exec(...statement)) - 1];
      });
      const hasOwnAlarm = env.TOOLBOOTH_PROBE_OWN_ALARMS && Inner.name === "AccountObject";
      storage.setAlarm = counting("alarms_set", (at) =>
        hasOwnAlarm ? ownAlarms.set(state.id.toString(), at) : setAlarm(realTime(at)),
      );
    }

    fetch(request) {
      probe.object_requests += 1;
      if (request.url === RING) return this.alarm().then(() => new Response());
      if (this.#isDown) throw new Error(`${Inner.name} is down`);
      if (this.#env.TOOLBOOTH_PROBE_GARBLED === Inner.name) return new Response("<html>");
      if (this.#env.TOOLBOOTH_PROBE_OTHER_RELEASE === Inner.name)
        return super.fetch(new Request(`${request.url}0`, request));
      if (this.#env.TOOLBOOTH_PROBE_MESSAGES) return logged(Inner.name, request, () => super.fetch(request));
      return super.fetch(request);
    }
  };
}

export const { control } = objects;

export class AccountObject extends counted(objects.AccountObject) {}
export class SenderObject extends counted(objects.SenderObject) {}
export class TokenKeeperObject extends counted(objects.TokenKeeperObject) {}
export class PacerObject extends counted(objects.PacerObject) {}
export class HealthObject extends counted(objects.HealthObject) {}
export class RelayObject extends counted(objects.RelayObject) {}
export class DirectoryObject extends counted(objects.DirectoryObject) {}

async function ringDueAlarms({ ACCOUNTS: accounts }) {
  for (const [id] of [...ownAlarms].filter(([, at]) => at <= Date.now())) {
    ownAlarms.delete(id);
    await accounts.get(accounts.idFromString(id)).fetch(RING);
  }
}

async function answerProbe(request, env) {
  const asked = request.method === "POST" ? await request.json() : {};
  if (asked.forget) instanceState().criticalError = true;
  moveClock(asked.move_clock_ms ?? 0);
  if (asked.move_clock_ms) await ringDueAlarms(env);
  const { memory, ...counts } = probe;
  const answer = Response.json({ wasm_bytes: memory.buffer.byteLength, ...counts });
  if (asked.forget_busy_ms && probe.strict) probe.strict.peaks.busy_ms = 0;
  return answer;
}

export default {
  fetch(request, env, context) {
    startClock(env);
    if (request.url.endsWith("/__probe")) return answerProbe(request, env);
    const isSecure = request.headers.get("x-forwarded-proto") === "https";
    return worker.fetch(
      isSecure ? new Request(request.url.replace("http:", "https:"), request) : request,
      env,
      context,
    );
  },
};
