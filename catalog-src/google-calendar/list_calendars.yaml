title: List your Google calendars
description: >-
  Lists the calendars that the connected person owns or subscribes to, with their ids and time zones.
capability: calendar.list
tags: [shared calendars]
scopes: ["https://www.googleapis.com/auth/calendar.calendarlist.readonly"]
input_schema:
  type: object
  additionalProperties: false
  properties:
    minAccessRole: { enum: [freeBusyReader, reader, writer, owner], description: Only calendars where the person has at least this role. }
    showHidden: { type: boolean, description: Include those that the person has hidden. }
    maxResults: { type: integer, minimum: 1, maximum: 250, default: 100, description: The most calendars on a page. }
    pageToken: { type: string, minLength: 1, maxLength: 2000, description: The next_cursor of the page before. }
examples:
  - title: My own
    input: { minAccessRole: owner }
output:
  description: >-
    items, which lists id, summary, timeZone and accessRole. The main calendar also has primary.
limits: { max_results: 250 }
request: { method: GET, path: /users/me/calendarList }
response:
  # A page can be empty though more follow.
  empty_when: [{ all: [{ at: /items, is: empty }, { at: /nextPageToken, is: empty }] }]
pagination: { style: cursor, input: pageToken, next: /nextPageToken }
replies:
  origin: constructed
  cases:
    - title: A hit
      reply: { body: { items: [{ id: someone@example.com, timeZone: Europe/Berlin, accessRole: owner, primary: true }] } }
      expect: { outcome: success, charge_usd: "0" }
    - title: A miss
      reply: { body: { items: [] } }
      expect: { outcome: empty, charge_usd: "0" }
    - title: A missing scope
      reply: { status: 403, body: { error: { code: 403, errors: [{ reason: insufficientPermissions }] } } }
      expect: { outcome: error, charge_usd: "0" }
    - title: The API is not enabled
      reply: { status: 403, body: { error: { code: 403, errors: [{ reason: accessNotConfigured }] } } }
      expect: { outcome: error, charge_usd: "0" }
