title: Change an event in your Google Calendar
description: >-
  Moves or edits an event in a calendar that the connected person owns. What is not given stays as it is.
capability: calendar.update-event
tags: [reschedule, move]
scopes: ["https://www.googleapis.com/auth/calendar.events.owned"]
input_schema:
  type: object
  required: [eventId]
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
    eventId: { type: string, minLength: 1, maxLength: 1100, description: "From google-calendar.list_events. For a whole series, its recurringEventId." }
    summary: { type: string, minLength: 1, maxLength: 1024, description: The event's title. }
    start: { $ref: "#/$defs/time", description: When it starts. }
    end: { $ref: "#/$defs/time", description: "When it ends. As a date, the day after its last." }
    description: { type: string, maxLength: 8192, description: "Notes, which can have HTML." }
    location: { type: string, maxLength: 1024, description: A place or a link. }
    attendees:
      type: array
      maxItems: 200
      description: The whole list of guests. Anyone left out is taken off the event.
      items:
        type: object
        required: [email]
        additionalProperties: false
        properties:
          email: { type: string, minLength: 3, maxLength: 320, description: The guest's address. }
          optional: { type: boolean, description: The guest need not come. }
    sendUpdates:
      enum: [all, externalOnly, none]
      default: all
      description: Which guests get word of the change by email. externalOnly means those who do not use Google Calendar.
examples:
  - title: An hour later
    input:
      eventId: e1a2b3c4
      start: { dateTime: "2027-01-12T11:00:00+01:00" }
      end: { dateTime: "2027-01-12T11:30:00+01:00" }
output:
  description: >-
    The event as it now is, with its id, htmlLink, start, end and attendees.
request: { method: PATCH, path: "/calendars/{calendarId}/events/{eventId}", parameters: { sendUpdates: { in: query } } }
effects: write
replies:
  origin: constructed
  cases:
    - title: Moved
      reply: { body: { id: e1a2b3c4, status: confirmed, start: { dateTime: "2027-01-12T11:00:00+01:00" } } }
      expect: { outcome: success, charge_usd: "0" }
    - title: Someone else organises it
      reply: { status: 403, body: { error: { code: 403, errors: [{ reason: forbiddenForNonOrganizer }] } } }
      expect: { outcome: error, charge_usd: "0" }
    - title: No such event
      reply: { status: 404, body: { error: { code: 404, errors: [{ reason: notFound }] } } }
      expect: { outcome: error, charge_usd: "0" }
