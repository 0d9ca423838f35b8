title: Send an email from your Gmail
description: >-
  Sends a real email at once from the connected person's own address. It cannot be called back.
capability: mailbox.send
tags: [email, mail]
found_by: [send a gmail message]
scopes: ["https://www.googleapis.com/auth/gmail.send"]
input_schema:
  type: object
  required: [to, subject]
  additionalProperties: false
  properties:
    to: { type: array, minItems: 1, maxItems: 100, items: { type: string, maxLength: 254 }, description: "Plain addresses, with no names." }
    cc: { type: array, maxItems: 100, items: { type: string, maxLength: 254 }, description: Addresses that get a copy. }
    bcc: { type: array, maxItems: 100, items: { type: string, maxLength: 254 }, description: Addresses that get a hidden copy. }
    subject: { type: string, maxLength: 500, description: One line. }
    text: { type: string, maxLength: 500000, description: The message as plain text. }
    html: { type: string, maxLength: 500000, description: "The message as HTML, in place of text." }
    in_reply_to: { type: string, maxLength: 500, description: The Message-ID header of the email that this one answers. }
examples:
  - title: Plain text
    input: { to: [someone@example.com], subject: Weekly report, text: All is well. }
output:
  description: >-
    id and threadId of the sent message.
# The upload address takes the message as it is. The usual one wants it in base64url.
request:
  method: POST
  path: /upload/gmail/v1/users/me/messages/send
  body: { format: email }
  set: { query: { uploadType: media } }
effects: write
replies:
  origin: constructed
  cases:
    - title: Sent
      reply: { body: { id: 19a0b1c2d3e4f507, threadId: 19a0b1c2d3e4f507, labelIds: [SENT] } }
      expect: { outcome: success, charge_usd: "0" }
    - title: No recipient
      reply: { status: 400, body: { error: { code: 400, errors: [{ reason: invalidArgument }] } } }
      expect: { outcome: error, charge_usd: "0" }
    - title: Past the day's limit on sending
      reply: { status: 429, body: { error: { code: 429, errors: [{ reason: rateLimitExceeded }] } } }
      expect: { outcome: error, charge_usd: "0" }
    - title: A missing scope
      reply: { status: 403, body: { error: { code: 403, errors: [{ reason: insufficientPermissions }] } } }
      expect: { outcome: error, charge_usd: "0" }
