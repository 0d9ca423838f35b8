title: Read a Gmail conversation
description: >-
  Gets every message of one conversation in the connected person's mail, with its headers and body. It marks none as read.
capability: mailbox.read
tags: [email, thread]
scopes: ["https://www.googleapis.com/auth/gmail.messages.readonly"]
input_schema:
  type: object
  required: [id]
  additionalProperties: false
  properties:
    id: { type: string, pattern: "^[A-Za-z0-9_-]{1,100}$", description: "The conversation's id, from gmail.search_threads." }
    format: { enum: [full, metadata, minimal], description: "The default is full. metadata has no bodies, and minimal has no headers either." }
    metadataHeaders:
      type: array
      minItems: 1
      maxItems: 30
      items: { type: string, minLength: 1, maxLength: 100 }
      description: With the format metadata, the only headers to give.
examples:
  - title: In full
    input: { id: 19a0b1c2d3e4f506 }
  - title: Who wrote, and about what
    input: { id: 19a0b1c2d3e4f506, format: metadata, metadataHeaders: [From, Subject, Date] }
output:
  description: >-
    messages, which lists id, labelIds, snippet and payload. payload has headers, and the text in base64url, in body.data or
    in that of one of its parts.
request: { method: GET, path: "/gmail/v1/users/me/threads/{id}" }
replies:
  origin: constructed
  cases:
    - title: A hit
      reply:
        body:
          id: 19a0b1c2d3e4f506
          messages:
            - id: 19a0b1c2d3e4f506
              snippet: Hello.
              payload: { mimeType: text/plain, headers: [{ name: Subject, value: Invoice }], body: { size: 6, data: SGVsbG8u } }
      expect: { outcome: success, charge_usd: "0" }
    - title: No such conversation
      reply: { status: 404, body: { error: { code: 404, errors: [{ reason: notFound }] } } }
      expect: { outcome: error, charge_usd: "0" }
