# Written by a language model. An entry with no digest is kept as it is.
tools:
  create_event:
    written_by: Claude
    use_cases:
      - Schedule a meeting and invite people
      - Block time on my calendar
      - Set up a weekly call
  delete_event:
    written_by: Claude
    use_cases:
      - Cancel a meeting
      - Take an appointment off my calendar
  free_busy:
    written_by: Claude
    use_cases:
      - Find a time when everyone is free to meet
      - Check whether a colleague is available this afternoon
  list_calendars:
    written_by: Claude
    use_cases:
      - See which calendars are shared with me
      - Get the id of our team's calendar
  list_events:
    written_by: Claude
    use_cases:
      - See what meetings I have tomorrow
      - Find my next appointment with someone
      - Go through my agenda for the week
  update_event:
    written_by: Claude
    use_cases:
      - Reschedule a meeting
      - Add a guest to a meeting
      - Change a meeting's room or title
