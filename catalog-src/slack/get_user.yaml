title: Look up a Slack member
description: >-
  Gets the name, job title, status and time zone behind a member's id, such as the author of a Slack message.
capability: chat.user
tags: [teammate]
scopes: ["users:read"]
input_schema:
  type: object
  required: [user]
  additionalProperties: false
  properties:
    user: { type: string, pattern: "^[UW][A-Z0-9]{2,30}$", description: The member's id. }
examples:
  - title: A message's author
    input: { user: U0123ABCD }
output:
  description: >-
    user, with name, real_name, tz, is_bot and profile, which has display_name, title and status_text but no email address.
request: { method: GET, path: /users.info }
replies:
  origin: constructed
  cases:
    - title: A hit
      reply: { body: { ok: true, user: { id: U0123ABCD, real_name: Given Family, tz: Europe/Berlin } } }
      expect: { outcome: success, charge_usd: "0" }
    - title: No such member
      reply: { body: { ok: false, error: user_not_found } }
      expect: { outcome: error, charge_usd: "0" }
