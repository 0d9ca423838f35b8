title: Read a Slack channel's messages
description: >-
  Gets the latest messages of a channel or direct conversation that the connected person can see, or those between two times.
  Replies in threads are left out.
capability: chat.history
tags: [history, conversation, dm]
found_by: [catch up on a slack channel]
# Slack checks the scope for the kind of conversation, which an id does not always tell.
scopes: ["channels:history", "groups:history", "im:history", "mpim:history"]
input_schema:
  type: object
  required: [channel]
  additionalProperties: false
  properties:
    channel: { type: string, pattern: "^[CDG][A-Z0-9]{2,30}$", description: "The id of a channel or direct conversation, not its name." }
    oldest: { type: string, pattern: "^[0-9]{1,12}(\\.[0-9]{1,6})?$", description: "Only after this time, in Unix seconds or as a message's ts." }
    latest: { type: string, pattern: "^[0-9]{1,12}(\\.[0-9]{1,6})?$", description: Only before this time. }
    inclusive: { type: boolean, description: Include a message at exactly oldest or latest. }
    limit:
      type: integer
      minimum: 1
      maximum: 200
      default: 15
      description: The most messages on a page. An app that is sold outside Slack's Marketplace gets 15, once a minute.
    cursor: { type: string, minLength: 1, maxLength: 1000, description: The next_cursor of the page before. }
examples:
  - title: Since a time
    input: { channel: C0123ABCD, oldest: "1799020800" }
output:
  description: >-
    has_more, and messages, which lists ts, user and text. One that starts a thread also has thread_ts and reply_count.
limits: { max_results: 200 }
request: { method: GET, path: /conversations.history }
response:
  # A page can be empty though more follow.
  empty_when: [{ all: [{ at: /messages, is: empty }, { at: /response_metadata/next_cursor, is: empty }] }]
pagination: { style: cursor, input: cursor, next: /response_metadata/next_cursor }
replies:
  origin: constructed
  cases:
    - title: A hit
      reply:
        body: { ok: true, messages: [{ user: U0123ABCD, text: It is live., ts: "1799053200.000100" }], has_more: false }
      expect: { outcome: success, charge_usd: "0" }
    - title: A miss
      reply: { body: { ok: true, messages: [], has_more: false } }
      expect: { outcome: empty, charge_usd: "0" }
    - title: No such channel
      reply: { body: { ok: false, error: channel_not_found } }
      expect: { outcome: error, charge_usd: "0" }
    - title: A missing scope
      reply: { body: { ok: false, error: missing_scope } }
      expect: { outcome: error, charge_usd: "0" }
