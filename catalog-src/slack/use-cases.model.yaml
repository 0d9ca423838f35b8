# Written by a language model. An entry with no digest is kept as it is.
tools:
  get_user:
    written_by: Claude
    use_cases:
      - See who wrote a Slack message
      - Check a teammate's Slack status and time zone
  list_channels:
    written_by: Claude
    use_cases:
      - Get the id of a Slack channel from its name
      - See which channels our workspace has
  post_message:
    written_by: Claude
    use_cases:
      - Tell the team on Slack
      - Answer in a Slack thread
      - Send a colleague a direct message
  read_channel:
    written_by: Claude
    use_cases:
      - Catch up on a Slack channel
      - See what the team said today
      - Read my direct messages with a colleague
  read_thread:
    written_by: Claude
    use_cases:
      - See the replies to a Slack message
      - Follow a threaded discussion to its decision
  search_messages:
    written_by: Claude
    use_cases:
      - Find where something was discussed in Slack
      - Dig up a link that a colleague shared in chat
