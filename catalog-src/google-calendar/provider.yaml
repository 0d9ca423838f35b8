name: Google Calendar
homepage: https://calendar.google.com
docs_url: https://developers.google.com/workspace/calendar/api/v3/reference
base_url: https://www.googleapis.com/calendar/v3
auth:
  secret: GOOGLE_OAUTH_CLIENT_SECRET
  oauth2:
    client_id: GOOGLE_OAUTH_CLIENT_ID
    authorization_url: https://accounts.google.com/o/oauth2/v2/auth
    token_url: https://oauth2.googleapis.com/token
    # The first two bring an ID token, which names the account.
    scopes:
      - openid
      - https://www.googleapis.com/auth/userinfo.email
      - https://www.googleapis.com/auth/calendar.calendarlist.readonly
      - https://www.googleapis.com/auth/calendar.events.readonly
      - https://www.googleapis.com/auth/calendar.events.freebusy
    client_auth: body
    # Without both, a person who connects again gets no refresh token.
    authorization_parameters: { access_type: offline, prompt: consent }
    # This ends all that the person has granted to the Google Cloud project, so Gmail and Google Calendar end together.
    revocation_url: https://oauth2.googleapis.com/revoke
defaults:
  categories: [calendar]
  pricing: free
  response:
    errors:
      - when:
          - { at: /error/errors/0/reason, in: [insufficientPermissions] }
          - { at: /error/details/0/reason, in: [ACCESS_TOKEN_SCOPE_INSUFFICIENT] }
        origin: client
        code: CONNECTION_REQUIRED
        retryable: false
      - when: { at: /error/errors/0/reason, in: [rateLimitExceeded, userRateLimitExceeded, dailyLimitExceeded, quotaExceeded] }
        origin: provider
        code: PROVIDER_RATE_LIMITED
        retryable: true
      # The API is not enabled in the Google Cloud project, which neither other input nor a new token would mend.
      - { when: { at: /error/errors/0/reason, in: [accessNotConfigured] }, origin: provider, code: PROVIDER_ERROR, retryable: false }
      - { when: { status: [403, 410] }, origin: client, code: PROVIDER_REJECTED_INPUT, retryable: false }
