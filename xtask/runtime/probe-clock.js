// Lets a test set the Worker's clock, so that it need not wait for a time to come.
const realNow = Date.now;
let aheadMs;

Date.now = () => realNow() + (aheadMs ?? 0);

// TOOLBOOTH_PROBE_CLOCK is the time at the first request or alarm.
export function startClock(env) {
  aheadMs ??= env.TOOLBOOTH_PROBE_CLOCK ? Date.parse(env.TOOLBOOTH_PROBE_CLOCK) - realNow() : 0;
}

export function moveClock(ms) {
  aheadMs += ms;
}

// The runtime fires alarms by the real clock.
export function realTime(at) {
  return at - aheadMs;
}
