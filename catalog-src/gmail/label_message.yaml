title: Label, archive or mark a Gmail message
description: >-
  Adds labels to one of the connected person's messages, or takes them off. Taking off INBOX archives it, and taking off
  UNREAD marks it as read.
capability: mailbox.label
tags: [archive, star, triage]
scopes: ["https://www.googleapis.com/auth/gmail.messages.modify"]
input_schema:
  type: object
  required: [id]
  additionalProperties: false
  anyOf: [{ required: [addLabelIds] }, { required: [removeLabelIds] }]
  $defs:
    labels: { type: array, minItems: 1, maxItems: 100, items: { type: string, minLength: 1, maxLength: 100 } }
  properties:
    id: { type: string, pattern: "^[A-Za-z0-9_-]{1,100}$", description: "The message's id, from gmail.read_thread." }
    addLabelIds: { $ref: "#/$defs/labels", description: "Ids of labels to add, such as STARRED, or those of gmail.list_labels." }
    removeLabelIds: { $ref: "#/$defs/labels", description: Ids of labels to take off. }
examples:
  - title: Archive it as read
    input: { id: 19a0b1c2d3e4f506, removeLabelIds: [INBOX, UNREAD] }
output:
  description: >-
    The message's id and threadId, and the labelIds that it now has.
request: { method: POST, path: "/gmail/v1/users/me/messages/{id}/modify" }
effects: write
replies:
  origin: constructed
  cases:
    - title: Changed
      reply: { body: { id: 19a0b1c2d3e4f506, threadId: 19a0b1c2d3e4f506, labelIds: [IMPORTANT] } }
      expect: { outcome: success, charge_usd: "0" }
    - title: No such label
      reply: { status: 400, body: { error: { code: 400, errors: [{ reason: invalidArgument }] } } }
      expect: { outcome: error, charge_usd: "0" }
    - title: A missing scope
      reply: { status: 403, body: { error: { code: 403, errors: [{ reason: insufficientPermissions }] } } }
      expect: { outcome: error, charge_usd: "0" }
