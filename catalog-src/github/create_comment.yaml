title: Comment on a GitHub issue or pull request
description: >-
  Adds a comment to the discussion of an issue or pull request, under the connected person's name. It is not a review.
capability: issue.comment
categories: [code-hosting]
tags: [reply, pull requests]
secrets: [GITHUB_OAUTH_CLIENT_SECRET]
scopes: [repo]
input_schema:
  type: object
  required: [owner, repo, issue_number, body]
  additionalProperties: false
  properties:
    owner: { type: string, pattern: "^[A-Za-z0-9_-]{1,100}$", description: The user or organisation that has the repository. }
    repo: { type: string, pattern: "^[A-Za-z0-9._-]{1,100}$", description: "The repository's name, without its owner." }
    issue_number: { type: integer, minimum: 1, description: The number of the issue or pull request. }
    body: { type: string, minLength: 1, maxLength: 65536, description: In Markdown. }
examples:
  - title: A short update
    input: { owner: example, repo: ledger, issue_number: 7, body: This is fixed on main. }
output:
  description: >-
    The new comment, with its id and html_url.
request: { method: POST, path: "/repos/{owner}/{repo}/issues/{issue_number}/comments" }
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
    - title: Added
      reply: { status: 201, body: { id: 11, body: This is fixed on main. } }
      expect: { outcome: success, charge_usd: "0" }
    - title: A repository that is missing or hidden
      reply: { status: 404, body: { message: Not Found } }
      expect: { outcome: error, charge_usd: "0" }
    - title: Too much written at once
      reply: { status: 403, body: { message: You have exceeded a secondary rate limit. } }
      expect: { outcome: error, charge_usd: "0" }
    - title: No permission
      reply: { status: 403, body: { message: Forbidden } }
      expect: { outcome: error, charge_usd: "0" }
