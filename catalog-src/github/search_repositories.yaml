title: Search public GitHub repositories
description: >-
  Finds open source projects by keyword, language, topic or owner, with their stars, licence and last push.
capability: repository.search
categories: [packages]
tags: [repos, open source, stars]
input_schema:
  type: object
  required: [q]
  additionalProperties: false
  properties:
    q: { type: string, minLength: 1, maxLength: 500, description: "Keywords, and qualifiers such as language:rust or stars:>100." }
    sort: { enum: [stars, forks, help-wanted-issues, updated], description: The default is the best match. }
    order: { enum: [desc, asc] }
    per_page: { type: integer, minimum: 1, maximum: 100, default: 5 }
    page: { type: integer, minimum: 1, maximum: 1000, default: 1, description: Only the first 1000 results can be reached. }
examples:
  - title: Popular parsers
    input: { q: "markdown parser language:rust", sort: stars }
output:
  description: >-
    total_count, and items, which lists full_name, html_url, description, stargazers_count, language, license and pushed_at.
limits: { max_results: 100 }
request: { method: GET, path: /search/repositories }
response:
  # A search that timed out is not a miss.
  empty_when: [{ all: [{ at: /items, is: empty }, { not: { at: /incomplete_results, is: set } }] }]
pagination: { style: page, input: page, items: /items, next_header: Link }
replies:
  origin: constructed
  cases:
    - title: A hit
      reply: { body: { total_count: 1, incomplete_results: false, items: [{ full_name: example/parser, stargazers_count: 120 }] } }
      expect: { outcome: success, charge_usd: "0" }
    - title: A miss
      reply: { body: { total_count: 0, incomplete_results: false, items: [] } }
      expect: { outcome: empty, charge_usd: "0" }
    - title: Over the limit
      reply: { status: 403, body: { message: API rate limit exceeded } }
      expect: { outcome: error, charge_usd: "0" }
