# Written by a language model. An entry with no digest is kept as it is.
tools:
  create_comment:
    written_by: Claude
    use_cases:
      - Answer someone on an issue
      - Leave a note on a pull request
      - Post a progress update on a ticket
  create_issue:
    written_by: Claude
    use_cases:
      - File a bug in our repo
      - Turn a feature request into a ticket
      - Record a task and assign it to a teammate
  list_issues:
    written_by: Claude
    use_cases:
      - Triage the backlog of our repo
      - See which tickets are assigned to a teammate
      - Show the pull requests that are open in a private repo
  list_my_repositories:
    written_by: Claude
    use_cases:
      - Show my private repos
      - See which of my projects were pushed to lately
  list_notifications:
    written_by: Claude
    use_cases:
      - See who is waiting for my review
      - Catch up on my GitHub mentions
  read_file:
    written_by: Claude
    use_cases:
      - Show the README of a private repo
      - Look at source code on a branch
      - Browse a folder of a repo
  search_issues:
    written_by: Claude
    use_cases:
      - See whether an error is a known bug
      - Find the pull request that fixed a problem
      - List a project's open feature requests
  search_repositories:
    written_by: Claude
    use_cases:
      - Find an open source library for a task
      - Compare projects by their stars
      - List an organisation's public repos
