title: See when people are busy in Google Calendar
description: >-
  Gives the busy times of the connected person, and of colleagues or rooms that share theirs, so that a free slot can be picked.
  It does not say what the events are.
capability: calendar.availability
tags: [availability, free time]
found_by: [when is everyone free to meet]
# calendar.freebusy is for the person's own calendars only.
scopes: ["https://www.googleapis.com/auth/calendar.events.freebusy"]
input_schema:
  type: object
  required: [timeMin, timeMax]
  additionalProperties: false
  $defs:
    instant: { type: string, pattern: "^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(\\.[0-9]+)?(Z|[+-][0-9]{2}:[0-9]{2})$" }
  properties:
    timeMin: { $ref: "#/$defs/instant", description: "The start of the span, such as 2027-01-12T09:00:00+01:00." }
    timeMax: { $ref: "#/$defs/instant", description: The end of the span. }
    items:
      type: array
      minItems: 1
      maxItems: 50
      default: [{ id: primary }]
      description: The calendars to look at.
      items:
        type: object
        required: [id]
        additionalProperties: false
        properties:
          id: { type: string, minLength: 1, maxLength: 320, description: "A calendar's id, a colleague's email address, or primary." }
    timeZone: { type: string, minLength: 1, maxLength: 64, description: The zone of the times in the reply. The default is UTC. }
examples:
  - title: Me and a colleague
    input:
      timeMin: "2027-01-12T09:00:00+01:00"
      timeMax: "2027-01-12T17:00:00+01:00"
      items: [{ id: primary }, { id: someone@example.com }]
output:
  description: >-
    calendars, by id, each with busy, a list of start and end. One that has errors could not be read, so do not take it as free.
limits: { max_calendars: 50 }
request: { method: POST, path: /freeBusy }
effects: read
replies:
  origin: constructed
  cases:
    - title: One is busy, and one cannot be read
      reply:
        body:
          calendars:
            primary: { busy: [{ start: "2027-01-12T09:00:00Z", end: "2027-01-12T10:00:00Z" }] }
            someone@example.com: { busy: [], errors: [{ domain: global, reason: notFound }] }
      expect: { outcome: success, charge_usd: "0" }
    - title: Free all day
      reply: { body: { calendars: { primary: { busy: [] } } } }
      expect: { outcome: success, charge_usd: "0" }
    - title: A missing scope
      reply: { status: 403, body: { error: { code: 403, errors: [{ reason: insufficientPermissions }] } } }
      expect: { outcome: error, charge_usd: "0" }
