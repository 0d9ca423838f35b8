// The entry under `dev --strict`: the probed Worker, held to Cloudflare's limits.
import "./strict-limits.js";
import worker, * as objects from "./probe.js";
import { strictEdge, strictObject } from "./strict-limits.js";

export class AccountObject extends strictObject(objects.AccountObject) {}
export class DirectoryObject extends strictObject(objects.DirectoryObject) {}
export class HealthObject extends strictObject(objects.HealthObject) {}

export default strictEdge(worker);
