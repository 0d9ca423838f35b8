"""FastMCP serving the benchmark's provider from its OpenAPI document: `server.py PORT PROVIDER_URL`."""

import sys

import httpx2
import uvloop
from fastmcp import FastMCP

INPUT = {"type": "object", "required": ["q"], "properties": {"q": {"type": "string"}}}
DOCUMENT = {
    "openapi": "3.1.0",
    "info": {"title": "Bench", "version": "1"},
    "paths": {
        "/v1/call": {
            "post": {
                "operationId": "call",
                "requestBody": {"required": True, "content": {"application/json": {"schema": INPUT}}},
                "responses": {"200": {"description": "The results."}},
            }
        }
    },
}


def main(port: str, provider_url: str) -> None:
    # Left alone, it would make only 100 calls at once. It is slower if it keeps more connections open.
    limits = httpx2.Limits(max_connections=None, max_keepalive_connections=20)
    client = httpx2.AsyncClient(base_url=provider_url, trust_env=False, limits=limits)
    server = FastMCP.from_openapi(DOCUMENT, client=client)
    # Its quickest settings: uvloop, httptools, no sessions, no event streams and no access log.
    serving = server.run_async(
        transport="http",
        host="127.0.0.1",
        port=int(port),
        stateless_http=True,
        json_response=True,
        log_level="error",
        show_banner=False,
        uvicorn_config={"http": "httptools"},
    )
    uvloop.run(serving)


if __name__ == "__main__":
    main(*sys.argv[1:])
