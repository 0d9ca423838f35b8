title: Read a file in a GitHub repository
description: >-
  Gets one file's contents at a branch, tag or commit, from a repository that the connected person can see. A folder's path
  lists what is in it.
capability: repository.read-file
categories: [code-hosting]
tags: [source code, readme]
secrets: [GITHUB_OAUTH_CLIENT_SECRET]
scopes: [repo]
input_schema:
  type: object
  required: [owner, repo, path]
  additionalProperties: false
  properties:
    owner: { type: string, pattern: "^[A-Za-z0-9_-]{1,100}$", description: The user or organisation that has the repository. }
    repo: { type: string, pattern: "^[A-Za-z0-9._-]{1,100}$", description: "The repository's name, without its owner." }
    path: { type: string, minLength: 1, maxLength: 1000, description: "From the repository's root, with no leading slash, such as src/main.rs." }
    ref: { type: string, minLength: 1, maxLength: 255, description: "A branch, tag or commit. Without it, the default branch." }
examples:
  - title: A page on a branch
    input: { owner: example, repo: ledger, path: docs/setup.md, ref: main }
output:
  description: >-
    name, sha, size, and content in base64, which is empty above 1 MB. A folder has up to 1,000 entries instead, each with
    name, path, type and size.
# Not the raw media type, whose replies are labelled as JSON whatever the file holds.
request:
  method: GET
  path: "/repos/{owner}/{repo}/contents/{path}"
  parameters: { path: { style: segments } }
  set: { headers: { Accept: application/vnd.github.object+json } }
response:
  errors:
    - when: { all: [{ status: [403] }, { not: { at: /message, contains: rate limit } }] }
      origin: client
      code: PROVIDER_REJECTED_INPUT
      retryable: false
replies:
  origin: constructed
  cases:
    - title: A file
      reply: { body: { type: file, path: docs/setup.md, size: 8, encoding: base64, content: IyBTZXR1cAo= } }
      expect: { outcome: success, charge_usd: "0" }
    - title: A folder
      reply: { body: { type: dir, path: docs, entries: [{ name: setup.md, path: docs/setup.md, type: file, size: 8 }] } }
      expect: { outcome: success, charge_usd: "0" }
    - title: No such file
      reply: { status: 404, body: { message: Not Found } }
      expect: { outcome: error, charge_usd: "0" }
    - title: Over the limit
      reply: { status: 403, body: { message: API rate limit exceeded for user ID 1. } }
      expect: { outcome: error, charge_usd: "0" }
    - title: No permission
      reply: { status: 403, body: { message: Forbidden } }
      expect: { outcome: error, charge_usd: "0" }
