title: List your GitHub notifications
description: >-
  Lists the connected person's unread notifications, latest first: review requests, mentions, assignments and watched threads.
capability: repository.notifications
categories: [code-hosting]
tags: [mentions, review requests]
secrets: [GITHUB_OAUTH_CLIENT_SECRET]
scopes: [notifications]
input_schema:
  type: object
  additionalProperties: false
  properties:
    all: { type: boolean, description: Include those that have been read. }
    participating: { type: boolean, description: Only threads that the person takes part in or is mentioned in. }
    since: { type: string, minLength: 20, maxLength: 40, description: "Only those changed after this time, such as 2027-01-04T09:00:00Z." }
    before: { type: string, minLength: 20, maxLength: 40, description: Only those changed before this time. }
    per_page: { type: integer, minimum: 1, maximum: 50, default: 10, description: How many to a page. }
    page: { type: integer, minimum: 1, default: 1, description: Which page. }
examples:
  - title: Threads that involve me
    input: { participating: true }
output:
  description: >-
    A list, with each one's reason, unread, updated_at, repository.full_name, and subject, which has title, type and url.
limits: { max_results: 50 }
request: { method: GET, path: /notifications }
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
      reply:
        body: [{ id: "1", reason: review_requested, unread: true, subject: { title: Round once, type: PullRequest } }]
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
