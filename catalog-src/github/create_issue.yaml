title: Open a GitHub issue
description: >-
  Creates an issue in a repository under the connected person's name, which notifies those who watch it.
capability: issue.create
categories: [code-hosting]
tags: [ticket, bug report]
found_by: [file a bug on github]
secrets: [GITHUB_OAUTH_CLIENT_SECRET]
scopes: [repo]
input_schema:
  type: object
  required: [owner, repo, title]
  additionalProperties: false
  properties:
    owner: { type: string, pattern: "^[A-Za-z0-9_-]{1,100}$", description: The user or organisation that has the repository. }
    repo: { type: string, pattern: "^[A-Za-z0-9._-]{1,100}$", description: "The repository's name, without its owner." }
    title: { type: string, minLength: 1, maxLength: 256, description: One line. }
    body: { type: string, maxLength: 65536, description: In Markdown. }
    labels:
      type: array
      maxItems: 100
      items: { type: string, minLength: 1 }
      description: Names of labels. They are ignored unless the person can push to the repository.
    assignees:
      type: array
      maxItems: 10
      items: { type: string, minLength: 1 }
      description: Logins. They are ignored unless the person can push to the repository.
examples:
  - title: A bug
    input: { owner: example, repo: ledger, title: Totals are off by a cent, body: Each line is rounded before the sum., labels: [bug] }
output:
  description: >-
    The new issue, with its number, html_url, labels and assignees.
request: { method: POST, path: "/repos/{owner}/{repo}/issues" }
effects: write
response:
  errors:
    - when: { all: [{ status: [403, 410] }, { not: { at: /message, contains: rate limit } }] }
      origin: client
      code: PROVIDER_REJECTED_INPUT
      retryable: false
replies:
  origin: constructed
  cases:
    - title: Opened
      reply: { status: 201, body: { number: 7, state: open, html_url: "https://github.com/example/ledger/issues/7" } }
      expect: { outcome: success, charge_usd: "0" }
    - title: Issues are turned off
      reply: { status: 410, body: { message: Issues are disabled for this repo } }
      expect: { outcome: error, charge_usd: "0" }
    - title: A repository that is missing or hidden
      reply: { status: 404, body: { message: Not Found } }
      expect: { outcome: error, charge_usd: "0" }
    - title: Too much written at once
      reply: { status: 403, body: { message: You have exceeded a secondary rate limit. } }
      expect: { outcome: error, charge_usd: "0" }
    - title: No permission
      reply: { status: 403, body: { message: Forbidden } }
      expect: { outcome: error, charge_usd: "0" }
