// Serves a built Worker straight from workerd's socket, without wrangler's proxy in front.
import { readdirSync } from "node:fs";
import { dirname, extname, join } from "node:path";
import { convertV4MiniflareOptions, Miniflare } from "miniflare";
import { unstable_getMiniflareWorkerOptions, unstable_readConfig } from "wrangler";

const [config, persistTo, port, controlPort, inspectorPort] = process.argv.slice(2);
const TYPES = { ".js": "ESModule", ".wasm": "CompiledWasm", ".bin": "Data" };

function options() {
  const { workerOptions, main } = unstable_getMiniflareWorkerOptions(config);
  const root = dirname(main);
  const others = readdirSync(root, { recursive: true })
    .map((file) => join(root, file))
    .filter((path) => path !== main && extname(path) in TYPES);
  const worker = {
    ...workerOptions,
    name: unstable_readConfig({ config }).name,
    modulesRoot: root,
    modulesRules: undefined,
    modules: [main, ...others].map((path) => ({ type: TYPES[extname(path)], path })),
    unsafeDirectSockets: [
      { host: "127.0.0.1", port: Number(port) },
      { host: "127.0.0.1", port: Number(controlPort), entrypoint: "control" },
    ],
  };
  return convertV4MiniflareOptions({
    host: "127.0.0.1",
    port: 0,
    inspectorPort: inspectorPort === undefined ? undefined : Number(inspectorPort),
    cf: false,
    // Where wrangler keeps the same state.
    resourcePersistencePath: join(persistTo, "v3"),
    workers: [worker],
  });
}

await new Miniflare(options()).ready;
