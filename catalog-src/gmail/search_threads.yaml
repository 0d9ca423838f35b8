title: Search your Gmail
description: >-
  Finds conversations in the connected person's mail by sender, subject, words, date or label, with a snippet of each.
capability: mailbox.search
tags: [email, unread]
found_by: [unread mail in my inbox]
scopes: ["https://www.googleapis.com/auth/gmail.messages.readonly"]
input_schema:
  type: object
  additionalProperties: false
  properties:
    q: { type: string, minLength: 1, maxLength: 1000, description: "As in Gmail's search box, such as from:someone@example.com is:unread newer_than:7d." }
    labelIds:
      type: array
      minItems: 1
      maxItems: 20
      items: { type: string, minLength: 1, maxLength: 100 }
      description: Only conversations that have all of these labels, by id, such as INBOX.
    includeSpamTrash: { type: boolean, description: Look in spam and trash too. }
    maxResults: { type: integer, minimum: 1, maximum: 500, default: 20, description: The most conversations on a page. }
    pageToken: { type: string, minLength: 1, maxLength: 2000, description: The next_cursor of the page before. }
examples:
  - title: Unread this week
    input: { q: "is:unread newer_than:7d", labelIds: [INBOX] }
output:
  description: >-
    resultSizeEstimate, and threads, which lists id and snippet. gmail.read_thread gives the senders, subjects and text.
limits: { max_results: 500 }
request: { method: GET, path: /gmail/v1/users/me/threads }
response:
  # A page can be empty though more follow.
  empty_when: [{ all: [{ at: /threads, is: empty }, { at: /nextPageToken, is: empty }] }]
pagination: { style: cursor, input: pageToken, next: /nextPageToken }
replies:
  origin: constructed
  cases:
    - title: A hit
      reply: { body: { threads: [{ id: 19a0b1c2d3e4f506, snippet: The invoice is attached. }], resultSizeEstimate: 1 } }
      expect: { outcome: success, charge_usd: "0" }
    - title: A miss
      reply: { body: { resultSizeEstimate: 0 } }
      expect: { outcome: empty, charge_usd: "0" }
    - title: Over the limit
      reply: { status: 403, body: { error: { code: 403, errors: [{ reason: userRateLimitExceeded }] } } }
      expect: { outcome: error, charge_usd: "0" }
    - title: A missing scope
      reply: { status: 403, body: { error: { code: 403, errors: [{ reason: insufficientPermissions }] } } }
      expect: { outcome: error, charge_usd: "0" }
    - title: An administrator has blocked the app
      reply: { status: 403, body: { error: { code: 403, errors: [{ reason: domainPolicy }] } } }
      expect: { outcome: error, charge_usd: "0" }
    - title: The API is not enabled
      reply: { status: 403, body: { error: { code: 403, errors: [{ reason: accessNotConfigured }] } } }
      expect: { outcome: error, charge_usd: "0" }
