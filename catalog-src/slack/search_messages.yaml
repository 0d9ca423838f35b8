title: Search Slack messages
description: >-
  Finds messages by their words, author, channel or date, in all that the connected person can see in their workspace.
capability: chat.search
tags: [conversation, dm]
scopes: ["search:read"]
input_schema:
  type: object
  required: [query]
  additionalProperties: false
  properties:
    query: { type: string, minLength: 1, maxLength: 500, description: "Words, and filters such as in:releases, from:<@U0123ABCD> or after:2027-01-01." }
    sort: { enum: [score, timestamp], description: "The default is score, the best match." }
    sort_dir: { enum: [desc, asc], description: The default is desc. }
    count: { type: integer, minimum: 1, maximum: 100, default: 10, description: How many to a page. }
    page: { type: integer, minimum: 1, maximum: 100, default: 1, description: Which page. }
examples:
  - title: The latest mentions in a channel
    input: { query: "rollback in:releases", sort: timestamp }
output:
  description: >-
    messages.total, and messages.matches, which lists text, ts, user, username, permalink, channel.id and channel.name.
limits: { max_results: 100 }
# Slack calls this method legacy, and recommends assistant.search.context.
request: { method: GET, path: /search.messages }
response:
  empty_when: [{ at: /messages/matches, is: empty }]
pagination: { style: page, input: page, items: /messages/matches, size_input: count, last: 100 }
replies:
  origin: constructed
  cases:
    - title: A hit
      reply:
        body: { ok: true, messages: { total: 1, matches: [{ text: The rollback is done., channel: { id: C0123ABCD } }] } }
      expect: { outcome: success, charge_usd: "0" }
    - title: A miss
      reply: { body: { ok: true, messages: { total: 0, matches: [] } } }
      expect: { outcome: empty, charge_usd: "0" }
    - title: An expired token
      reply: { body: { ok: false, error: token_expired } }
      expect: { outcome: error, charge_usd: "0" }
    - title: A fault at Slack
      reply: { body: { ok: false, error: internal_error } }
      expect: { outcome: error, charge_usd: "0" }
