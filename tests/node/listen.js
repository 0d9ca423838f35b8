import { once } from "node:events";
import { createServer } from "node:http";

/** A server with no handler yet, on loopback, and its address. Port 0 is any that is free. */
export async function listen(port = 0) {
  const server = createServer().listen(Number(port), "127.0.0.1");
  await once(server, "listening");
  return [server, `http://127.0.0.1:${server.address().port}`];
}
