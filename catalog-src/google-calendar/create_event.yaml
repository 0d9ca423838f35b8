title: Add an event to your Google Calendar
description: >-
  Creates a meeting or an all-day event in a calendar that the connected person owns, and invites its guests.
capability: calendar.create-event
tags: [invite, appointment, book]
found_by: [schedule a meeting]
scopes: ["https://www.googleapis.com/auth/calendar.events.owned"]
input_schema:
  type: object
  required: [summary, start, end]
  additionalProperties: false
  $defs:
    time:
      type: object
      additionalProperties: false
      oneOf: [{ required: [dateTime] }, { required: [date] }]
      properties:
        dateTime: { type: string, minLength: 19, maxLength: 40, description: "Such as 2027-01-12T10:00:00+01:00. With timeZone, it needs no offset." }
        date: { type: string, pattern: "^[0-9]{4}-[0-9]{2}-[0-9]{2}$", description: For an event that lasts all day. }
        timeZone: { type: string, minLength: 1, maxLength: 64, description: Such as Europe/Berlin. An event that repeats needs it. }
  properties:
    calendarId: { type: string, minLength: 1, maxLength: 320, default: primary, description: "A calendar's id, or primary for the person's main one." }
    summary: { type: string, minLength: 1, maxLength: 1024, description: The event's title. }
    start: { $ref: "#/$defs/time", description: When it starts. }
    end: { $ref: "#/$defs/time", description: "When it ends. As a date, the day after its last." }
    description: { type: string, maxLength: 8192, description: "Notes, which can have HTML." }
    location: { type: string, maxLength: 1024, description: A place or a link. }
    attendees:
      type: array
      maxItems: 200
      description: The guests.
      items:
        type: object
        required: [email]
        additionalProperties: false
        properties:
          email: { type: string, minLength: 3, maxLength: 320, description: The guest's address. }
          optional: { type: boolean, description: The guest need not come. }
    recurrence:
      type: array
      maxItems: 10
      items: { type: string, minLength: 1, maxLength: 1000 }
      description: How it repeats, in RFC 5545 lines such as RRULE:FREQ=WEEKLY;COUNT=4.
    sendUpdates:
      enum: [all, externalOnly, none]
      default: all
      description: Which guests get an invitation by email. externalOnly means those who do not use Google Calendar.
examples:
  - title: Half an hour with a guest
    input:
      summary: Planning
      start: { dateTime: "2027-01-12T10:00:00+01:00" }
      end: { dateTime: "2027-01-12T10:30:00+01:00" }
      attendees: [{ email: someone@example.com }]
  - title: A day off
    input: { summary: Away, start: { date: "2027-01-15" }, end: { date: "2027-01-16" } }
output:
  description: >-
    The new event, with its id, htmlLink, start, end and attendees.
request: { method: POST, path: "/calendars/{calendarId}/events", parameters: { sendUpdates: { in: query } } }
effects: write
replies:
  origin: constructed
  cases:
    - title: Created
      reply: { body: { id: e1a2b3c4, status: confirmed, summary: Planning } }
      expect: { outcome: success, charge_usd: "0" }
    - title: A calendar that the person cannot change
      reply: { status: 403, body: { error: { code: 403, errors: [{ reason: requiredAccessLevel }] } } }
      expect: { outcome: error, charge_usd: "0" }
    - title: Past the limits on use
      reply: { status: 403, body: { error: { code: 403, errors: [{ reason: quotaExceeded }] } } }
      expect: { outcome: error, charge_usd: "0" }
    - title: A missing scope
      reply: { status: 403, body: { error: { code: 403, errors: [{ reason: insufficientPermissions }] } } }
      expect: { outcome: error, charge_usd: "0" }
