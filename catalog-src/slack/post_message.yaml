title: Post a Slack message
description: >-
  Sends a message as the connected person to a channel or a direct conversation, or as a reply in a thread.
capability: chat.post
tags: [notify, reply, dm]
found_by: [tell the team on slack]
scopes: ["chat:write"]
input_schema:
  type: object
  required: [channel, text]
  additionalProperties: false
  properties:
    # Slack also takes names, which a rule about a channel's id would miss.
    channel:
      type: string
      pattern: "^[CDGUW][A-Z0-9]{2,30}$"
      description: The id of a channel or direct conversation, or a member's id to write to them directly. Not a name.
    text: { type: string, minLength: 1, maxLength: 40000, description: "In Slack's markup: *bold*, <https://example.com|a link>, <@U0123ABCD>." }
    thread_ts: { type: string, pattern: "^[0-9]{1,12}(\\.[0-9]{1,6})?$", description: "To reply in a thread, the ts of its first message." }
    reply_broadcast: { type: boolean, description: Show the reply in the channel too. }
    unfurl_links: { type: boolean, description: Show previews of linked pages. }
examples:
  - title: To a channel
    input: { channel: C0123ABCD, text: The release is live. }
output:
  description: >-
    channel and ts, which together name the new message, and message as Slack stored it.
request: { method: POST, path: /chat.postMessage, body: { format: form } }
effects: write
replies:
  origin: constructed
  cases:
    - title: Posted
      reply: { body: { ok: true, channel: C0123ABCD, ts: "1799053200.000100", message: { text: The release is live. } } }
      expect: { outcome: success, charge_usd: "0" }
    - title: Not a member
      reply: { body: { ok: false, error: not_in_channel } }
      expect: { outcome: error, charge_usd: "0" }
    - title: A missing scope
      reply: { body: { ok: false, error: missing_scope } }
      expect: { outcome: error, charge_usd: "0" }
    - title: Too many messages
      reply: { body: { ok: false, error: rate_limited } }
      expect: { outcome: error, charge_usd: "0" }
