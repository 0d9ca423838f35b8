title: List your GitHub repositories
description: >-
  Lists the repositories that the connected person owns, works on or reaches through an organisation, private ones too.
capability: repository.list
categories: [code-hosting]
tags: [repos, private]
found_by: [my private repos]
secrets: [GITHUB_OAUTH_CLIENT_SECRET]
scopes: [repo]
input_schema:
  type: object
  additionalProperties: false
  properties:
    visibility: { enum: [all, public, private], description: The default is all. }
    affiliation:
      type: array
      minItems: 1
      uniqueItems: true
      items: { enum: [owner, collaborator, organization_member] }
      description: How the person is tied to the repository. The default is any of these.
    sort: { enum: [created, updated, pushed, full_name], default: pushed, description: What to order by. }
    direction: { enum: [asc, desc], description: "The default is desc, or asc by full_name." }
    per_page: { type: integer, minimum: 1, maximum: 100, default: 10, description: How many to a page. }
    page: { type: integer, minimum: 1, default: 1, description: Which page. }
examples:
  - title: Private ones, last pushed first
    input: { visibility: private, affiliation: [owner, collaborator] }
output:
  description: >-
    A list, with each one's full_name, private, description, default_branch, html_url, pushed_at and permissions.
limits: { max_results: 100 }
request: { method: GET, path: /user/repos, parameters: { affiliation: { style: comma } } }
response:
  empty_when: [{ at: "", is: empty }]
  errors:
    - when: { all: [{ status: [403] }, { not: { at: /message, contains: rate limit } }] }
      origin: client
      code: PROVIDER_REJECTED_INPUT
      retryable: false
pagination: { style: page, input: page, items: "", next_header: Link }
replies:
  origin: constructed
  cases:
    - title: A hit
      reply: { body: [{ full_name: example/ledger, private: true, default_branch: main }] }
      expect: { outcome: success, charge_usd: "0" }
    - title: A miss
      reply: { body: [] }
      expect: { outcome: empty, charge_usd: "0" }
    - title: Over the limit
      reply: { status: 403, body: { message: API rate limit exceeded for user ID 1. } }
      expect: { outcome: error, charge_usd: "0" }
    - title: No permission
      reply: { status: 403, body: { message: Forbidden } }
      expect: { outcome: error, charge_usd: "0" }
