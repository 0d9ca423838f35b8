// The entry under `dev --strict`: the probed Worker, held to Cloudflare's limits.
import "./strict-limits.js";
import worker, * as objects from "./probe.js";
import { strictEdge, strictObject } from "./strict-limits.js";

export const { control } = objects;

export class AccountObject extends strictObject(objects.AccountObject) {}
export class SenderObject extends strictObject(objects.SenderObject) {}
export class TokenKeeperObject extends strictObject(objects.TokenKeeperObject) {}
export class PacerObject extends strictObject(objects.PacerObject) {}
export class HealthObject extends strictObject(objects.HealthObject) {}
export class RelayObject extends strictObject(objects.RelayObject) {}
export class DirectoryObject extends strictObject(objects.DirectoryObject) {}

export default strictEdge(worker);
