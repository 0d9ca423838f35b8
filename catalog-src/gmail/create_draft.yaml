title: Save a draft in your Gmail
description: >-
  Puts an email among the connected person's drafts, for them to look over. Nobody receives it.
capability: mailbox.draft
tags: [email, compose]
# Unlike gmail.compose, this scope cannot send.
scopes: ["https://www.googleapis.com/auth/gmail.drafts.create"]
input_schema:
  type: object
  required: [subject]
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
    input: { to: [someone@example.com], subject: Our offer, text: Here is what we can do. }
output:
  description: >-
    The draft's id, and message, with its own id and threadId.
# The upload address takes the message as it is. The usual one wants it in base64url.
request:
  method: POST
  path: /upload/gmail/v1/users/me/drafts
  body: { format: email }
  set: { query: { uploadType: media } }
effects: write
replies:
  origin: constructed
  cases:
    - title: Saved
      reply: { body: { id: r123, message: { id: 19a0b1c2d3e4f508, threadId: 19a0b1c2d3e4f508, labelIds: [DRAFT] } } }
      expect: { outcome: success, charge_usd: "0" }
    - title: Over the limit
      reply: { status: 403, body: { error: { code: 403, errors: [{ reason: userRateLimitExceeded }] } } }
      expect: { outcome: error, charge_usd: "0" }
    - title: A missing scope
      reply: { status: 403, body: { error: { code: 403, errors: [{ reason: insufficientPermissions }] } } }
      expect: { outcome: error, charge_usd: "0" }
