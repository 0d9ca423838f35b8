//! The calls that the owner has been asked about. Each is of one request from one credential, and lapses after a day.

use std::rc::Rc;

use serde_json::value::RawValue;
use toolbooth_run::Run;
use toolbooth_sql::{Cell, Paging, SqlError, TransactionError};
use toolbooth_terms::Terms;
use toolbooth_wire::{
    ApiError, Code, DAY_MS, Hint, HintCode, Millis,
    account::PageQuery,
    approval::{Approval, ApprovalPage, ApprovalStatus, Decision, Verdict},
    json,
    limits::{
        LIST_PAGE_BYTES, LIST_PAGE_MAX, PENDING_APPROVALS_KEPT_FOR_PERSON, PENDING_APPROVALS_MAX,
        PENDING_APPROVALS_PER_KEY_MAX, REASON_CHARS_MAX,
    },
    run::Caller,
};

use super::who::Who;
use crate::store::Store;

const LIFE_MS: i64 = DAY_MS;

/// Those that could still be used. Its parameter is the time.
const PENDING: &str = "FROM approvals WHERE status = 'pending' AND ends_at > ?1
    AND EXISTS (SELECT 1 FROM keys WHERE keys.id = approvals.key_id AND coalesce(keys.ends_at > ?1, 1))
    AND (app_id IS NULL OR EXISTS (SELECT 1 FROM passes WHERE passes.id = approvals.app_id))";

/// An [`Approval`] is stored without its input, which has a column of its own.
pub struct Approvals {
    store: Rc<Store>,
    first_end: Option<Millis>,
}

fn first_end(store: &Store) -> Result<Option<Millis>, SqlError> {
    store.time("SELECT min(ends_at) FROM approvals", &[])
}

/// Where the owner decides it.
pub fn link_to(approval_id: &str, origin: &str) -> String {
    format!("{origin}/#/approvals/{approval_id}")
}

fn not_found() -> ApiError {
    let hint = Hint::new(HintCode::FixRequest, "The agent can send its call again, which asks anew.");
    ApiError::new(Code::ApprovalNotFound, "There is no such approval. They lapse after a day.", hint)
}

impl Approvals {
    pub fn read(store: &Rc<Store>) -> Result<Self, SqlError> {
        Ok(Self { store: store.clone(), first_end: first_end(store)? })
    }

    pub fn by_id(&self, id: &str, now: Millis) -> Result<Option<Approval>, SqlError> {
        self.store.record("SELECT record FROM approvals WHERE id = ? AND ends_at > ?", &[id.into(), now.into()])
    }

    /// One that may not be read looks like one that does not exist.
    pub fn readable(&self, who: &Who, id: &str, now: Millis) -> Result<Approval, TransactionError> {
        let found = self.by_id(id, now)?.filter(|found| who.may_see(&found.caller.key_id, found.app_id.as_deref()));
        Ok(found.ok_or_else(not_found)?)
    }

    /// The newest unused one for the run's request and credential.
    pub fn of_request(&self, run: &Run, now: Millis) -> Result<Option<Approval>, SqlError> {
        let select = "SELECT record FROM approvals WHERE fingerprint = ? AND key_id = ? AND app_id IS ?
            AND status != 'used' AND ends_at > ? ORDER BY seq DESC LIMIT 1";
        let params = [(&run.fingerprint).into(), (&run.caller.key_id).into(), run.app_id.as_ref().into(), now.into()];
        self.store.record(select, &params)
    }

    pub fn with_input(&self, approval: Approval) -> Result<Approval, SqlError> {
        let text =
            self.store.texts("SELECT input FROM approvals WHERE id = ?", &[(&approval.approval_id).into()])?.pop();
        Ok(Approval { input: text.and_then(|text| RawValue::from_string(text).ok()), ..approval })
    }

    /// An input can be 1 MiB, so they are read one at a time.
    pub fn list_pending(&self, query: &PageQuery, now: Millis) -> Result<ApprovalPage, TransactionError> {
        let paging = Paging::new(query.limit.or(Some(LIST_PAGE_MAX)), query.cursor.as_deref())?;
        let select = format!("SELECT record, seq {PENDING} AND seq < ?2 ORDER BY seq DESC LIMIT ?3");
        let (rows, mut next_cursor) = paging.rows(self.store.sql(), &select, &[now.into()])?;
        let mut approvals = Vec::new();
        let mut bytes = 0usize;
        for row in &rows {
            let approval = self.with_input(row.json(0)?)?;
            bytes = bytes.saturating_add(approval.input.as_ref().map_or(0, |input| input.get().len()));
            approvals.push(approval);
            if bytes >= LIST_PAGE_BYTES && approvals.len() < rows.len() {
                next_cursor = row.int(1).map(|seq| seq.to_string());
                break;
            }
        }
        Ok(ApprovalPage { approvals, next_cursor })
    }

    /// The limit that one more from this caller would pass, if any.
    pub fn reached_limit(&self, caller: &Caller, now: Millis) -> Result<Option<i64>, SqlError> {
        // Those of its disconnected apps count too, as a key can connect and disconnect apps at will.
        let count = "SELECT count(*) FROM approvals WHERE status = 'pending' AND ends_at > ? AND key_id = ?";
        let of_key = self.store.number(count, &[now.into(), (&caller.key_id).into()])?;
        if of_key >= PENDING_APPROVALS_PER_KEY_MAX {
            return Ok(Some(PENDING_APPROVALS_PER_KEY_MAX));
        }
        let of_account = self.store.number(&format!("SELECT count(*) {PENDING}"), &[now.into()])?;
        if of_account < PENDING_APPROVALS_MAX {
            return Ok(None);
        }

        // Those of revoked keys count too, so that a person cannot keep more by making new ones.
        let count = "SELECT count(*) FROM approvals WHERE status = 'pending' AND ends_at > ?
            AND json_extract(record, '$.caller.person_id') = ?";
        let of_person = self.store.number(count, &[now.into(), caller.person_id.as_ref().into()])?;
        let has_own_room = caller.person_id.is_some() && of_person < PENDING_APPROVALS_KEPT_FOR_PERSON;
        Ok((!has_own_room).then_some(PENDING_APPROVALS_MAX))
    }

    /// `run` is the one that is being blocked.
    pub fn ask(
        &mut self,
        run: &Run,
        terms: &Terms,
        input: &str,
        rule_message: Option<&str>,
        now: Millis,
    ) -> Result<Approval, SqlError> {
        let approval = Approval {
            approval_id: run.id.replacen("run_", "apr_", 1),
            status: ApprovalStatus::Pending,
            tool_id: terms.tool_id.clone(),
            effects: terms.connector.effects,
            input: None,
            maximum_usd: run.hold.amount,
            caller: run.caller.clone(),
            app_id: run.app_id.clone(),
            session_id: run.session_id.clone(),
            connection: run.connection.as_ref().map(|connection| connection.used.clone()),
            rule_message: rule_message.map(String::from),
            created_at: now,
            expires_at: now.plus(LIFE_MS),
            reason: None,
            run_id: None,
        };
        let row = [
            (&approval.approval_id).into(),
            (&run.caller.key_id).into(),
            run.app_id.as_ref().into(),
            (&run.fingerprint).into(),
            approval.expires_at.into(),
            Cell::json(&approval),
            input.into(),
        ];
        self.store.run("INSERT INTO approvals VALUES (NULL, ?, 'pending', ?, ?, ?, ?, ?, ?)", &row)?;
        self.first_end.get_or_insert(approval.expires_at);
        Ok(approval)
    }

    /// The first decision stands. Repeating it changes nothing.
    pub fn decide(
        &mut self,
        mut approval: Approval,
        decision: Decision,
        now: Millis,
    ) -> Result<Approval, TransactionError> {
        let reason = decision.reason.filter(|reason| !reason.trim().is_empty());
        if reason.as_ref().is_some_and(|reason| reason.chars().count() > REASON_CHARS_MAX) {
            return Err(ApiError::invalid("reason", format!("may have at most {REASON_CHARS_MAX} characters")).into());
        }
        approval.status = match (approval.status, decision.decision) {
            (ApprovalStatus::Pending, Verdict::Approve) => ApprovalStatus::Approved,
            (ApprovalStatus::Pending, Verdict::Deny) => ApprovalStatus::Denied,
            (ApprovalStatus::Approved | ApprovalStatus::Used, Verdict::Approve)
            | (ApprovalStatus::Denied, Verdict::Deny) => return Ok(approval),
            (status, _) => {
                let hint = Hint::new(HintCode::FixRequest, "The first decision stands.");
                let message = format!("The approval is already {}.", json::name(&status));
                return Err(ApiError::new(Code::AlreadyDecided, message, hint).with("status", status).into());
            }
        };
        approval.reason = reason;
        approval.expires_at = now.plus(LIFE_MS);
        self.save(&approval)?;
        Ok(approval)
    }

    pub fn use_up(&mut self, approval: Approval, run: &Run) -> Result<(), SqlError> {
        self.save(&Approval { status: ApprovalStatus::Used, run_id: Some(run.id.clone()), ..approval })
    }

    fn save(&mut self, approval: &Approval) -> Result<(), SqlError> {
        let update =
            "UPDATE approvals SET status = ?1, ends_at = ?2, record = ?3, input = iif(?1 = 'used', NULL, input)
            WHERE id = ?4";
        let row = [
            (&json::name(&approval.status)).into(),
            approval.expires_at.into(),
            Cell::json(approval),
            (&approval.approval_id).into(),
        ];
        self.store.run(update, &row)
    }

    pub fn sweep_at(&self) -> Option<Millis> {
        self.first_end
    }

    pub fn sweep(&mut self, now: Millis) -> Result<(), SqlError> {
        self.store.run("DELETE FROM approvals WHERE ends_at <= ?", &[now.into()])?;
        self.first_end = first_end(&self.store)?;
        Ok(())
    }
}
