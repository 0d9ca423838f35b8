name: GitHub
homepage: https://github.com
docs_url: https://docs.github.com/en/rest
# The two searches send no token, so neither can reach a private repository. Its terms forbid selling users' personal
# data, and say that it may offer a subscription for access that amounts to resale.
base_url: https://api.github.com
# An OAuth app, not a GitHub App, which has no scopes. No scope reads private repositories without also writing to them,
# so `repo` is asked for only when a tool needs it.
other_auth:
  secret: GITHUB_OAUTH_CLIENT_SECRET
  oauth2:
    client_id: GITHUB_OAUTH_CLIENT_ID
    authorization_url: https://github.com/login/oauth/authorize
    token_url: https://github.com/login/oauth/access_token
    scopes: ["read:user"]
    client_auth: body
    revocation_url: https://api.github.com/applications
    revocation_style: github
    identity: { path: /user, at: /login }
# Searches without a token: its search documentation, read on 2026-12-29.
shared_pace: { per_minute: 10 }
defaults:
  pricing: free
  set: { headers: { Accept: application/vnd.github+json } }
  response:
    errors:
      # A tool that sends a token can also be denied permission, and has its own rule for that.
      - { when: { status: [403] }, origin: provider, code: PROVIDER_RATE_LIMITED, retryable: true }
