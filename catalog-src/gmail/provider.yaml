name: Gmail
homepage: https://mail.google.com
docs_url: https://developers.google.com/workspace/gmail/api/reference/rest
base_url: https://gmail.googleapis.com
auth:
  secret: GOOGLE_OAUTH_CLIENT_SECRET
  oauth2:
    client_id: GOOGLE_OAUTH_CLIENT_ID
    authorization_url: https://accounts.google.com/o/oauth2/v2/auth
    token_url: https://oauth2.googleapis.com/token
    # The first two bring an ID token, which names the account. The scopes of Gmail here and in its tools are the
    # narrowest in revision 20261201 of its discovery document.
    scopes:
      - openid
      - https://www.googleapis.com/auth/userinfo.email
      - https://www.googleapis.com/auth/gmail.messages.readonly
      - https://www.googleapis.com/auth/gmail.labels.readonly
    client_auth: body
    # Without both, a person who connects again gets no refresh token.
    authorization_parameters: { access_type: offline, prompt: consent }
    # This ends all that the person has granted to the Google Cloud project, so Gmail and Google Calendar end together.
    revocation_url: https://oauth2.googleapis.com/revoke
defaults:
  categories: [mailbox]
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
      - { when: { status: [403] }, origin: client, code: PROVIDER_REJECTED_INPUT, retryable: false }
