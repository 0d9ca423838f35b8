name: Slack
homepage: https://slack.com
docs_url: https://docs.slack.dev/reference/methods
base_url: https://slack.com/api
# A user token, so each tool acts as the person and not as a bot. Slack takes PKCE only from an app that has turned it on
# in its settings, which cannot be undone there, so the client secret alone proves the gateway.
auth:
  secret: SLACK_CLIENT_SECRET
  oauth2:
    client_id: SLACK_CLIENT_ID
    authorization_url: https://slack.com/oauth/v2/authorize
    token_url: https://slack.com/api/oauth.v2.access
    scopes: ["channels:read", "groups:read", "users:read"]
    # auth.revoke would read an Authorization header as the token to revoke.
    client_auth: body
    scope_parameter: user_scope
    scope_separator: ","
    token_at: /authed_user
    pkce: false
    revocation_url: https://slack.com/api/auth.revoke
    identity: { path: /auth.test, at: /user }
defaults:
  categories: [team-chat]
  pricing: free
  response:
    # Nearly every failure is HTTP 200.
    error_when: [{ at: /ok, in: [false] }]
    errors:
      - when: { at: /error, in: [invalid_auth, not_authed, token_expired, token_revoked, account_inactive] }
        origin: client
        code: PROVIDER_CREDENTIAL_REFUSED
        retryable: false
      - { when: { at: /error, in: [missing_scope] }, origin: client, code: CONNECTION_REQUIRED, retryable: false }
      - { when: { at: /error, in: [ratelimited, rate_limited] }, origin: provider, code: PROVIDER_RATE_LIMITED, retryable: true }
      - { when: { at: /error, in: [service_unavailable] }, origin: provider, code: PROVIDER_ERROR, retryable: true }
      # Part of a write may have happened, so these are not called retryable.
      - { when: { at: /error, in: [internal_error, fatal_error, request_timeout] }, origin: provider, code: PROVIDER_ERROR }
      # The rest are about what was asked, or what the workspace allows: channel_not_found, restricted_action and dozens more.
      - when: [{ all: [{ status: [200] }, { at: /error, is: set }] }, { status: [403] }]
        origin: client
        code: PROVIDER_REJECTED_INPUT
        retryable: false
