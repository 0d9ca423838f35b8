//! What a test decides: how the world answers, and what goes wrong. By default nothing does.

use std::rc::Rc;

use toolbooth_objects::{AccountObject, Object};
use toolbooth_platform::{
    Env, Exchange, Outgoing, Pending,
    runtime::{Address, ObjectState, Unanswered},
};
use toolbooth_sql::{Sql, native::NativeSql};

/// What becomes of one message to an object.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Fate {
    #[default]
    Answered,
    Lost,
    /// The object gets it, and its caller only an error.
    AnswerLost,
    /// The answer's headers come, and its body breaks off.
    AnswerCut,
    /// It comes from another release than the object's.
    OtherRelease,
}

#[derive(Clone, Copy, Default)]
pub struct Link {
    /// Each way.
    pub delay_ms: i64,
    pub fate: Fate,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BlobUse {
    Put,
    Read,
    Delete,
}

pub trait Outside {
    fn answer(self: Rc<Self>, _request: Outgoing) -> Pending<'static, Result<Exchange, Unanswered>> {
        Box::pin(async { Err(Unanswered::NeverConnected) })
    }

    fn is_listening(&self) -> bool {
        true
    }

    fn link(&self, _to: &Address, _message: &str) -> Link {
        Link::default()
    }

    /// How long it takes, and whether it works.
    fn use_blob(&self, _use: BlobUse, _key: &str) -> (i64, bool) {
        (0, true)
    }

    /// How late an alarm is that is due now. `None` loses it.
    fn alarm_delay_ms(&self, _object: &str) -> Option<i64> {
        Some(0)
    }

    /// How long a sleep of no time takes, because other requests run meanwhile.
    fn lag_ms(&self) -> i64 {
        0
    }

    /// `None` is a limiter that fails.
    fn is_within_rate(&self, _limiter: &str, _key: &dyn Fn() -> String) -> Option<bool> {
        Some(true)
    }

    fn storage(&self, _of: &Address) -> Rc<dyn Sql> {
        Rc::new(NativeSql::new().expect("SQLite opens"))
    }

    /// An account's object, for a test that watches its steps.
    fn watch(self: Rc<Self>, _account_id: &str, _env: &Env, _state: &Rc<dyn ObjectState>) -> Option<Rc<AccountObject>> {
        None
    }

    fn log(&self, _line: &str) {}
}

impl Outside for () {}

#[derive(Clone)]
pub enum Instance {
    Watched(Rc<AccountObject>),
    Plain(Rc<Object>),
}
