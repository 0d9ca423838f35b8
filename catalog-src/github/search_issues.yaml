title: Search public GitHub issues and pull requests
description: >-
  Finds bug reports and pull requests in public repositories by their text, state, label or repository.
capability: issue.search
categories: [packages]
tags: [bugs, pull requests, error message]
input_schema:
  type: object
  required: [q]
  additionalProperties: false
  properties:
    q: { type: string, minLength: 1, maxLength: 500, description: "Keywords with is:issue or is:pr, and qualifiers such as repo:owner/name or is:open." }
    sort: { enum: [comments, reactions, interactions, created, updated], description: The default is the best match. }
    order: { enum: [desc, asc] }
    per_page: { type: integer, minimum: 1, maximum: 100, default: 5 }
    page: { type: integer, minimum: 1, maximum: 1000, default: 1, description: Only the first 1000 results can be reached. }
examples:
  - title: Open reports of a crash
    input: { q: "segfault repo:nodejs/node is:issue is:open" }
output:
  description: >-
    total_count, and items, which lists number, title, state, body, html_url, labels and comments.
limits: { max_results: 100 }
request: { method: GET, path: /search/issues }
response:
  # A search that timed out is not a miss.
  empty_when: [{ all: [{ at: /items, is: empty }, { not: { at: /incomplete_results, is: set } }] }]
pagination: { style: page, input: page, items: /items, next_header: Link }
replies:
  origin: constructed
  cases:
    - title: A hit
      reply: { body: { total_count: 1, incomplete_results: false, items: [{ number: 1, title: A crash at start, state: open }] } }
      expect: { outcome: success, charge_usd: "0" }
    - title: A miss
      reply: { body: { total_count: 0, incomplete_results: false, items: [] } }
      expect: { outcome: empty, charge_usd: "0" }
    - title: A search that timed out
      reply: { body: { total_count: 0, incomplete_results: true, items: [] } }
      expect: { outcome: success, charge_usd: "0" }
    - title: A bad query
      reply: { status: 422, body: { message: Validation Failed } }
      expect: { outcome: error, charge_usd: "0" }
