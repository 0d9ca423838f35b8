title: Delete an event from your Google Calendar
description: >-
  Removes an event from a calendar that the connected person owns. If they organise it, it is cancelled for its guests too.
capability: calendar.delete-event
tags: [cancel]
scopes: ["https://www.googleapis.com/auth/calendar.events.owned"]
input_schema:
  type: object
  required: [eventId]
  additionalProperties: false
  properties:
    calendarId: { type: string, minLength: 1, maxLength: 320, default: primary, description: "A calendar's id, or primary for the person's main one." }
    eventId: { type: string, minLength: 1, maxLength: 1100, description: "From google-calendar.list_events. For a whole series, its recurringEventId." }
    sendUpdates:
      enum: [all, externalOnly, none]
      default: all
      description: Which guests get the cancellation by email. externalOnly means those who do not use Google Calendar.
examples:
  - title: Cancel a meeting
    input: { eventId: e1a2b3c4 }
output:
  description: >-
    Nothing. A run that completes has deleted the event.
request: { method: DELETE, path: "/calendars/{calendarId}/events/{eventId}" }
effects: write
replies:
  origin: constructed
  cases:
    - title: Deleted
      reply: { status: 204 }
      expect: { outcome: success, charge_usd: "0" }
    - title: Already deleted
      reply: { status: 410, body: { error: { code: 410, errors: [{ reason: deleted }] } } }
      expect: { outcome: error, charge_usd: "0" }
    - title: Over the limit
      reply: { status: 403, body: { error: { code: 403, errors: [{ reason: userRateLimitExceeded }] } } }
      expect: { outcome: error, charge_usd: "0" }
