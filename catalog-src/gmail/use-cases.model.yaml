# Written by a language model. An entry with no digest is kept as it is.
tools:
  create_draft:
    written_by: Claude
    use_cases:
      - Prepare an email for me to review
      - Draft a note to a customer without sending it
  label_message:
    written_by: Claude
    use_cases:
      - Archive an email
      - Mark an email as read
      - Star an email or file it under a label
  list_labels:
    written_by: Claude
    use_cases:
      - See how my mail is organised
      - Get the id of a Gmail label from its name
  read_thread:
    written_by: Claude
    use_cases:
      - Open an email and read it
      - Follow an email exchange from its start
  search_threads:
    written_by: Claude
    use_cases:
      - Check my inbox for unread mail
      - Find the email that someone sent me last week
      - Look for a receipt in my mail
  send_message:
    written_by: Claude
    use_cases:
      - Email someone as me
      - Write to a colleague from my own Gmail address
