// Prints the bytes in the isolate's JavaScript buffers, and in those and its heap together, 20 times a second.
const [port] = process.argv.slice(2);
const debug = new WebSocket(`ws://127.0.0.1:${port}/core:user:toolbooth`);
let id = 0;
const ask = (method) => debug.send(JSON.stringify({ id: ++id, method }));

debug.onopen = () => ask("Runtime.getHeapUsage");
debug.onmessage = ({ data }) => {
  const { result } = JSON.parse(data);
  if (result?.backingStorageSize !== undefined) {
    console.log(`buffers ${result.backingStorageSize}`);
    console.log(`javascript ${result.backingStorageSize + result.usedSize}`);
    setTimeout(() => ask("Runtime.getHeapUsage"), 50);
  }
};
