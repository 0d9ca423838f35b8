// Writes src/schema.ts from a gateway's OpenAPI document: `npm run generate -- URL [FILE]`.
import { writeFileSync } from "node:fs";
import openapiTypes, { astToString } from "openapi-typescript";

const [url = "http://127.0.0.1:8787", file = new URL("src/schema.ts", import.meta.url)] = process.argv.slice(2);
const document = await (await fetch(`${url}/openapi.json`)).json();
const { schemas } = document.components;
const requests = { FindRequest: "/v1/find", InvokeRequest: "/v1/invoke", BatchRequest: "/v1/batches" };
for (const [name, path] of Object.entries(requests)) {
  schemas[name] = document.paths[path].post.requestBody.content["application/json"].schema;
}
const options = { defaultNonNullable: false, emptyObjectsUnknown: true };
const types = astToString(await openapiTypes({ ...document, paths: {} }, options));
writeFileSync(file, `// Generated from /openapi.json by generate.js.\n${types}`);
