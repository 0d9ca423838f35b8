title: Send an email from your Gmail
description: >-
  Sends a real email at once from the connected person's own address. It cannot be called back.
capability: mailbox.send
tags: [email, mail]
found_by: [send a gmail message]
scopes: ["https://www.googleapis.com/auth/gmail.send"]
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
        The whole email in RFC 2822 form, not in base64: headers, a blank line, then the body. It goes to all in To, Cc and Bcc.
        Add "Content-Type: text/plain; charset=UTF-8", or text/html. Headers are ASCII, so write other text in them as RFC 2047 says.
examples:
  - title: Plain text
    input:
      message: "To: someone@example.com\r\nSubject: Weekly report\r\nContent-Type: text/plain; charset=UTF-8\r\n\r\nAll is well."
output:
  description: >-
    id and threadId of the sent message.
# The upload address takes the message as it is. The usual one wants it in base64url.
request:
  method: POST
  path: /upload/gmail/v1/users/me/messages/send
  body: { format: text, from: message, content_type: message/rfc822 }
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
