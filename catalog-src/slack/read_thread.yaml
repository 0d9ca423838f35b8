title: Read a Slack thread
description: >-
  Gets a message and the replies to it, from a channel or direct conversation that the connected person can see.
capability: chat.thread
tags: [replies, conversation]
# Slack checks the scope for the kind of conversation, which an id does not always tell.
scopes: ["channels:history", "groups:history", "im:history", "mpim:history"]
input_schema:
  type: object
  required: [channel, ts]
  additionalProperties: false
  properties:
    channel: { type: string, pattern: "^[CDG][A-Z0-9]{2,30}$", description: "The id of a channel or direct conversation, not its name." }
    ts: { type: string, pattern: "^[0-9]{1,12}(\\.[0-9]{1,6})?$", description: The ts of the message that starts the thread. }
    limit:
      type: integer
      minimum: 1
      maximum: 200
      default: 15
      description: The most messages on a page. An app that is sold outside Slack's Marketplace gets 15, once a minute.
    cursor: { type: string, minLength: 1, maxLength: 1000, description: The next_cursor of the page before. }
examples:
  - title: One thread
    input: { channel: C0123ABCD, ts: "1799053200.000100" }
output:
  description: >-
    has_more, and messages, which lists ts, thread_ts, user and text. A message with no replies comes alone.
limits: { max_results: 200 }
request: { method: GET, path: /conversations.replies }
pagination: { style: cursor, input: cursor, next: /response_metadata/next_cursor }
replies:
  origin: constructed
  cases:
    - title: A message and its reply
      reply:
        body:
          ok: true
          has_more: false
          messages:
            - { user: U0123ABCD, text: It is live., ts: "1799053200.000100", thread_ts: "1799053200.000100", reply_count: 1 }
            - { user: U0456EFGH, text: Thanks., ts: "1799053260.000200", thread_ts: "1799053200.000100" }
      expect: { outcome: success, charge_usd: "0" }
    - title: No such thread
      reply: { body: { ok: false, error: thread_not_found } }
      expect: { outcome: error, charge_usd: "0" }
