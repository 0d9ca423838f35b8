title: List Slack channels
description: >-
  Lists the public channels of the connected person's workspace, and the private ones that they are in, with the ids that
  other Slack tools take.
capability: chat.list-channels
tags: [channels, workspace]
scopes: ["channels:read", "groups:read"]
input_schema:
  type: object
  additionalProperties: false
  properties:
    types:
      type: array
      minItems: 1
      uniqueItems: true
      items: { enum: [public_channel, private_channel] }
      default: [public_channel, private_channel]
      description: Which kinds to list.
    exclude_archived: { type: boolean, default: true, description: Leave out archived channels. }
    limit: { type: integer, minimum: 1, maximum: 999, default: 100, description: The most channels on a page. }
    cursor: { type: string, minLength: 1, maxLength: 1000, description: The next_cursor of the page before. }
examples:
  - title: Public channels
    input: { types: [public_channel], limit: 50 }
output:
  description: >-
    channels, which lists id, name, is_private, is_member, topic.value, purpose.value and num_members.
limits: { max_results: 999 }
request: { method: GET, path: /conversations.list, parameters: { types: { style: comma } } }
response:
  # A page can be empty though more follow.
  empty_when: [{ all: [{ at: /channels, is: empty }, { at: /response_metadata/next_cursor, is: empty }] }]
pagination: { style: cursor, input: cursor, next: /response_metadata/next_cursor }
replies:
  origin: constructed
  cases:
    - title: A hit
      reply: { body: { ok: true, channels: [{ id: C0123ABCD, name: releases }], response_metadata: { next_cursor: "" } } }
      expect: { outcome: success, charge_usd: "0" }
    - title: A miss
      reply: { body: { ok: true, channels: [], response_metadata: { next_cursor: "" } } }
      expect: { outcome: empty, charge_usd: "0" }
    - title: An empty page before others
      reply: { body: { ok: true, channels: [], response_metadata: { next_cursor: bmV4dA== } } }
      expect: { outcome: success, charge_usd: "0" }
    - title: A revoked token
      reply: { body: { ok: false, error: token_revoked } }
      expect: { outcome: error, charge_usd: "0" }
    - title: Over the limit
      reply: { status: 429, headers: { retry-after: "30" }, body: { ok: false, error: ratelimited } }
      expect: { outcome: error, charge_usd: "0" }
