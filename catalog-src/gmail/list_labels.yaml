title: List your Gmail labels
description: >-
  Lists the labels of the connected person's mail, both Gmail's and their own, with the ids that other Gmail tools take.
capability: mailbox.list-labels
tags: [folders]
scopes: ["https://www.googleapis.com/auth/gmail.labels.readonly"]
input_schema: { type: object, additionalProperties: false, properties: {} }
examples:
  - { title: All labels, input: {} }
output:
  description: >-
    labels, which lists id, name and type, which is system or user.
request: { method: GET, path: /gmail/v1/users/me/labels }
replies:
  origin: constructed
  cases:
    - title: A hit
      reply: { body: { labels: [{ id: INBOX, name: INBOX, type: system }, { id: Label_1, name: Receipts, type: user }] } }
      expect: { outcome: success, charge_usd: "0" }
    - title: A missing scope
      reply: { status: 403, body: { error: { code: 403, errors: [{ reason: insufficientPermissions }] } } }
      expect: { outcome: error, charge_usd: "0" }
