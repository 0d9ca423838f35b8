title: Save a draft in your Gmail
description: >-
  Puts an email among the connected person's drafts, for them to look over. Nobody receives it.
capability: mailbox.draft
tags: [email, compose]
# Unlike gmail.compose, this scope cannot send.
scopes: ["https://www.googleapis.com/auth/gmail.drafts.create"]
input_schema:
  type: object
  required: [message]
  additionalProperties: false
  properties:
    message:
      type: string
      maxLength: 1000000
      # It starts with a header, and has a blank line.
      pattern: "^[A-Za-z][A-Za-z0-9-]*:[\\s\\S]*\\n\\r?\\n"
      description: >-
        The whole email in RFC 2822 form, not in base64: headers, a blank line, then the body. To and Subject are headers.
        Add "Content-Type: text/plain; charset=UTF-8", or text/html. Headers are ASCII, so write other text in them as RFC 2047 says.
examples:
  - title: Plain text
    input:
      message: "To: someone@example.com\r\nSubject: Our offer\r\nContent-Type: text/plain; charset=UTF-8\r\n\r\nHere is what we can do."
output:
  description: >-
    The draft's id, and message, with its own id and threadId.
# The upload address takes the message as it is. The usual one wants it in base64url.
request:
  method: POST
  path: /upload/gmail/v1/users/me/drafts
  body: { format: text, from: message, content_type: message/rfc822 }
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
