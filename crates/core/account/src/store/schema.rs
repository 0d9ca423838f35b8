//! The account's tables.

/// Ordered. Records are JSON, whose new fields take defaults. A new field needs a migration too, if only an empty one,
/// so that older code refuses the account.
pub const MIGRATIONS: &[&[&str]] = &[
    &[
        "CREATE TABLE account (id INTEGER PRIMARY KEY, record TEXT NOT NULL)",
        "CREATE TABLE keys (seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, ends_at INTEGER, record TEXT NOT NULL)",
        "CREATE TABLE credentials (provider TEXT PRIMARY KEY, updated_at INTEGER NOT NULL, sealed TEXT NOT NULL) WITHOUT ROWID",
        "CREATE TABLE terms (id TEXT PRIMARY KEY, record TEXT NOT NULL)",
        "CREATE TABLE runs (
        seq INTEGER PRIMARY KEY, active INTEGER NOT NULL, blocked INTEGER NOT NULL, status TEXT NOT NULL,
        tool_id TEXT NOT NULL, key_id TEXT NOT NULL, session_id TEXT, idempotency_key TEXT NOT NULL,
        record TEXT NOT NULL, input TEXT, output TEXT)",
        "CREATE UNIQUE INDEX runs_by_key ON runs (idempotency_key) WHERE blocked = 0",
        "CREATE INDEX runs_active ON runs (seq) WHERE active = 1",
        "CREATE INDEX runs_blocked ON runs (seq) WHERE blocked = 1",
        "CREATE INDEX runs_by_session ON runs (session_id, seq) WHERE session_id IS NOT NULL",
        "CREATE TABLE ledger (seq INTEGER PRIMARY KEY, reference TEXT, record TEXT NOT NULL)",
        "CREATE UNIQUE INDEX ledger_by_reference ON ledger (reference) WHERE reference IS NOT NULL",
        "CREATE TABLE session_budgets (id TEXT PRIMARY KEY, record TEXT NOT NULL) WITHOUT ROWID",
        "CREATE TABLE session_spend (id TEXT PRIMARY KEY, record TEXT NOT NULL) WITHOUT ROWID",
        "CREATE TABLE usage (day INTEGER, tool_id TEXT, key_id TEXT, session_id TEXT, record TEXT NOT NULL,
        PRIMARY KEY (day, tool_id, key_id, session_id)) WITHOUT ROWID",
        "CREATE TABLE outbox (seq INTEGER PRIMARY KEY, record TEXT NOT NULL)",
        "CREATE TABLE trash (blob TEXT PRIMARY KEY) WITHOUT ROWID",
    ],
    &[
        "CREATE TABLE passes (id TEXT PRIMARY KEY, key_id TEXT NOT NULL, is_app INTEGER NOT NULL, ends_at INTEGER NOT NULL, record TEXT NOT NULL) WITHOUT ROWID",
    ],
    &["CREATE TABLE session_caps (session_id TEXT, key_id TEXT, client TEXT, total TEXT NOT NULL,
        PRIMARY KEY (session_id, key_id, client)) WITHOUT ROWID"],
    &[
        "CREATE TABLE approvals (seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, status TEXT NOT NULL,
        key_id TEXT NOT NULL, app_id TEXT, fingerprint TEXT NOT NULL, ends_at INTEGER NOT NULL, record TEXT NOT NULL,
        input TEXT)",
        "CREATE INDEX approvals_by_request ON approvals (fingerprint)",
        "CREATE INDEX approvals_by_end ON approvals (ends_at)",
        "CREATE INDEX approvals_pending ON approvals (seq) WHERE status = 'pending'",
    ],
    &[
        "CREATE TABLE batches (seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, idempotency_key TEXT NOT NULL,
        is_open INTEGER NOT NULL, record TEXT NOT NULL)",
        "CREATE INDEX batches_by_key ON batches (idempotency_key)",
        "CREATE INDEX batches_open ON batches (seq) WHERE is_open = 1",
        "CREATE TABLE batch_calls (batch INTEGER, position INTEGER, run INTEGER, record TEXT NOT NULL, input TEXT,
        PRIMARY KEY (batch, position)) WITHOUT ROWID",
    ],
    &[
        "CREATE TABLE files (id TEXT PRIMARY KEY, bytes INTEGER NOT NULL, ends_at INTEGER NOT NULL, record TEXT NOT NULL) WITHOUT ROWID",
    ],
    &["CREATE INDEX ledger_transfers ON ledger (seq) WHERE reference IS NOT NULL"],
    &[
        "CREATE TABLE top_ups (seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, ask_at INTEGER, record TEXT NOT NULL)",
        "CREATE INDEX top_ups_to_ask ON top_ups (ask_at) WHERE ask_at IS NOT NULL",
    ],
    &[
        "CREATE TABLE members (seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, person_id TEXT UNIQUE, email TEXT,
            record TEXT NOT NULL)",
        "ALTER TABLE keys ADD COLUMN person_id TEXT",
        "CREATE INDEX keys_by_person ON keys (person_id) WHERE person_id IS NOT NULL",
    ],
    &["CREATE TABLE changes (seq INTEGER PRIMARY KEY, record TEXT NOT NULL)"],
    &[
        "CREATE TABLE segments (series TEXT, last INTEGER, ends_at INTEGER NOT NULL, blob TEXT NOT NULL,
            PRIMARY KEY (series, last)) WITHOUT ROWID",
        "CREATE TABLE archived_names (hash INTEGER, segment INTEGER, maker INTEGER, request INTEGER,
            PRIMARY KEY (hash, segment, maker, request)) WITHOUT ROWID",
    ],
    &[
        "CREATE TABLE exporting (id INTEGER PRIMARY KEY, began_at INTEGER NOT NULL, ends_at INTEGER NOT NULL)",
        "CREATE TABLE export_log (seq INTEGER PRIMARY KEY, name TEXT NOT NULL, key TEXT NOT NULL)",
        "CREATE TABLE restoring (id INTEGER PRIMARY KEY, export_id TEXT NOT NULL, parts INTEGER NOT NULL, record TEXT)",
    ],
    // The account's row takes over from an index that cost each call a row.
    &[
        "UPDATE account SET record = json_set(record, '$.active_runs', json_object(
            'through', (SELECT coalesce(max(seq), 0) FROM runs),
            'numbers', json((SELECT json_group_array(seq) FROM runs WHERE active = 1))))",
        "DROP INDEX runs_active",
    ],
    &[
        "CREATE TABLE undelivered (fingerprint TEXT, key_id TEXT, client TEXT, is_batch INTEGER, seq INTEGER,
        asked_at INTEGER NOT NULL, PRIMARY KEY (fingerprint, key_id, client, is_batch, seq)) WITHOUT ROWID",
        "CREATE TABLE app_spend (key_id TEXT, client TEXT, record TEXT NOT NULL, PRIMARY KEY (key_id, client)) WITHOUT ROWID",
        "CREATE INDEX passes_by_key ON passes (key_id)",
        "CREATE TABLE unused_caps (key_id TEXT, session_id TEXT, client TEXT, set_at INTEGER NOT NULL,
        PRIMARY KEY (key_id, session_id, client)) WITHOUT ROWID",
        "CREATE TABLE unrun_calls (batch INTEGER PRIMARY KEY, count INTEGER NOT NULL, has_runs INTEGER NOT NULL, folded TEXT)",
        "CREATE INDEX unrun_calls_whole ON unrun_calls (batch) WHERE folded IS NULL",
        "CREATE INDEX unrun_batches ON unrun_calls (batch) WHERE has_runs = 0",
    ],
    // From here on, charges share rows of the ledger.
    &["CREATE INDEX files_by_end ON files (ends_at)"],
    &[
        "CREATE TABLE job_parts (batch INTEGER, name TEXT, piece INTEGER, text TEXT NOT NULL,
        PRIMARY KEY (batch, name, piece))",
        "CREATE TABLE batch_expiry (batch INTEGER PRIMARY KEY, ends_at INTEGER NOT NULL, blob TEXT)",
        "CREATE INDEX batch_expiry_by_end ON batch_expiry (ends_at)",
    ],
    // The rows of `credentials` move to `connections` when the account opens.
    &[
        "CREATE TABLE connections (seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, owner TEXT NOT NULL,
            provider TEXT NOT NULL, record TEXT NOT NULL, sealed TEXT NOT NULL)",
        "CREATE INDEX connections_by_owner ON connections (owner, provider)",
        "CREATE TABLE connection_attempts (id TEXT PRIMARY KEY, owner TEXT NOT NULL, provider TEXT NOT NULL,
            ends_at INTEGER NOT NULL, record TEXT NOT NULL)",
        "CREATE TABLE connection_wishes (owner TEXT, provider TEXT, record TEXT NOT NULL, PRIMARY KEY (owner, provider))",
        "CREATE TABLE revocations (seq INTEGER PRIMARY KEY, due_at INTEGER NOT NULL, tries INTEGER NOT NULL,
            provider TEXT NOT NULL, sealed TEXT NOT NULL)",
        "CREATE TABLE call_rules (name TEXT PRIMARY KEY, version INTEGER NOT NULL, bytes INTEGER NOT NULL, record TEXT NOT NULL)",
        "CREATE TABLE reusable (reuse_key TEXT, key_id TEXT, app_id TEXT, seq INTEGER NOT NULL, ended_at INTEGER NOT NULL,
            PRIMARY KEY (reuse_key, key_id, app_id)) WITHOUT ROWID",
        "CREATE TABLE webhooks (seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, record TEXT NOT NULL, sealed TEXT NOT NULL)",
        "CREATE TABLE deliveries (seq INTEGER PRIMARY KEY, webhook_id TEXT NOT NULL, due_at INTEGER, is_bulk INTEGER NOT NULL,
            record TEXT NOT NULL, body TEXT)",
        "CREATE INDEX deliveries_by_webhook ON deliveries (webhook_id, due_at)",
    ],
];
