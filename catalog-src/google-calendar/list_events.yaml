title: List events in your Google Calendar
description: >-
  Lists the meetings and other events of a calendar that the connected person can see, earliest first, by time or by words.
  One that repeats is listed for each time.
capability: calendar.list-events
tags: [agenda, appointments]
found_by: [what meetings do i have tomorrow]
scopes: ["https://www.googleapis.com/auth/calendar.events.readonly"]
input_schema:
  type: object
  required: [timeMin]
  additionalProperties: false
  $defs:
    instant: { type: string, pattern: "^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(\\.[0-9]+)?(Z|[+-][0-9]{2}:[0-9]{2})$" }
  properties:
    calendarId: { type: string, minLength: 1, maxLength: 320, default: primary, description: "A calendar's id, or primary for the person's main one." }
    timeMin: { $ref: "#/$defs/instant", description: "Only events that end after this, such as 2027-01-12T00:00:00+01:00." }
    timeMax: { $ref: "#/$defs/instant", description: Only events that start before this. }
    q: { type: string, minLength: 1, maxLength: 500, description: "Words in the title, notes, place, organiser or guests." }
    timeZone: { type: string, minLength: 1, maxLength: 64, description: The zone of the times in the reply. The default is the calendar's. }
    maxResults: { type: integer, minimum: 1, maximum: 2500, default: 25, description: The most events on a page. }
    pageToken: { type: string, minLength: 1, maxLength: 2000, description: The next_cursor of the page before. }
examples:
  - title: One day
    input: { timeMin: "2027-01-12T00:00:00+01:00", timeMax: "2027-01-13T00:00:00+01:00" }
output:
  description: >-
    timeZone, and items, which lists id, summary, start, end, location, attendees, htmlLink and, in a series, recurringEventId.
limits: { max_results: 2500 }
request:
  method: GET
  path: "/calendars/{calendarId}/events"
  set: { query: { singleEvents: true, orderBy: startTime } }
response:
  # A page can be empty though more follow.
  empty_when: [{ all: [{ at: /items, is: empty }, { at: /nextPageToken, is: empty }] }]
pagination: { style: cursor, input: pageToken, next: /nextPageToken }
replies:
  origin: constructed
  cases:
    - title: A hit
      reply: { body: { items: [{ id: e1a2b3c4, summary: Planning, start: { dateTime: "2027-01-12T10:00:00+01:00" } }] } }
      expect: { outcome: success, charge_usd: "0" }
    - title: A miss
      reply: { body: { timeZone: Europe/Berlin, items: [] } }
      expect: { outcome: empty, charge_usd: "0" }
    - title: An empty page before others
      reply: { body: { items: [], nextPageToken: bmV4dA } }
      expect: { outcome: success, charge_usd: "0" }
    - title: It ends before it starts
      reply: { status: 400, body: { error: { code: 400, errors: [{ reason: timeRangeEmpty }] } } }
      expect: { outcome: error, charge_usd: "0" }
    - title: Over the limit
      reply: { status: 403, body: { error: { code: 403, errors: [{ reason: userRateLimitExceeded }] } } }
      expect: { outcome: error, charge_usd: "0" }
