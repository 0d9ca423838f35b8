// Prints the bytes in the isolate's JavaScript buffers, and in those and its heap together, up to 20 times a second.
// With `live` after the port, it collects garbage before each. The Worker makes more before it is measured, so then
// each figure is the lesser of two in a row.
const [port, mode] = process.argv.slice(2);
const debug = new WebSocket(`ws://127.0.0.1:${port}/core:user:toolbooth`);
const [COLLECTED, MEASURED] = [1, 2];
const ask = (id, method) => debug.send(JSON.stringify({ id, method }));
const measure = () => ask(MEASURED, "Runtime.getHeapUsage");
const sample = mode === "live" ? () => ask(COLLECTED, "HeapProfiler.collectGarbage") : measure;

let earlier = { backingStorageSize: Infinity, usedSize: Infinity };

debug.onopen = sample;
debug.onmessage = ({ data }) => {
  const { id, result, error } = JSON.parse(data);
  if (error) throw new Error(error.message);
  if (id === COLLECTED) measure();
  if (id === MEASURED) {
    const least = (name) => Math.min(result[name], earlier[name]);
    console.log(`buffers ${least("backingStorageSize")}`);
    console.log(`javascript ${least("backingStorageSize") + least("usedSize")}`);
    if (mode === "live") earlier = result;
    setTimeout(sample, 50);
  }
};
