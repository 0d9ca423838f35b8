title: List a GitHub repository's issues
description: >-
  Lists the issues and pull requests of one repository that the connected person can see, by state, label or assignee.
capability: issue.list
categories: [code-hosting]
tags: [tickets, backlog, pull requests]
secrets: [GITHUB_OAUTH_CLIENT_SECRET]
scopes: [repo]
input_schema:
  type: object
  required: [owner, repo]
  additionalProperties: false
  properties:
    owner: { type: string, pattern: "^[A-Za-z0-9_-]{1,100}$", description: The user or organisation that has the repository. }
    repo: { type: string, pattern: "^[A-Za-z0-9._-]{1,100}$", description: "The repository's name, without its owner." }
    state: { enum: [open, closed, all], description: The default is open. }
    labels: { type: string, minLength: 1, maxLength: 500, description: "Names of labels, with commas between them." }
    assignee: { type: string, minLength: 1, maxLength: 100, description: "A login, * for anyone, or none for nobody." }
    creator: { type: string, minLength: 1, maxLength: 100, description: The login of whoever opened it. }
    since: { type: string, minLength: 20, maxLength: 40, description: "Only those changed after this time, such as 2027-01-04T09:00:00Z." }
    sort: { enum: [created, updated, comments], description: The default is created. }
    direction: { enum: [asc, desc], description: The default is desc. }
    per_page: { type: integer, minimum: 1, maximum: 100, default: 10, description: How many to a page. }
    page: { type: integer, minimum: 1, default: 1, description: Which page. }
examples:
  - title: Open bugs that nobody has taken
    input: { owner: example, repo: ledger, labels: bug, assignee: none }
output:
  description: >-
    A list, with each one's number, title, state, body, labels, assignees and html_url. A pull request also has pull_request.
limits: { max_results: 100 }
request: { method: GET, path: "/repos/{owner}/{repo}/issues" }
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
      reply: { body: [{ number: 7, title: Totals are off by a cent, state: open }] }
      expect: { outcome: success, charge_usd: "0" }
    - title: A miss
      reply: { body: [] }
      expect: { outcome: empty, charge_usd: "0" }
    - title: A repository that is missing or hidden
      reply: { status: 404, body: { message: Not Found } }
      expect: { outcome: error, charge_usd: "0" }
    - title: Over the limit
      reply: { status: 403, body: { message: API rate limit exceeded for user ID 1. } }
      expect: { outcome: error, charge_usd: "0" }
    - title: No permission
      reply: { status: 403, body: { message: Forbidden } }
      expect: { outcome: error, charge_usd: "0" }
