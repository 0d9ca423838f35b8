//! Requests that tidy up after a call, however it ended. They wait until its report has been given, and go one at a
//! time, so that a call never has more than one connection.

use std::cell::RefCell;

use toolbooth_platform::{Env, Pending};
use toolbooth_wire::SECOND_MS;

const EACH_MS: i64 = 5 * SECOND_MS;

#[derive(Default)]
pub struct Tidying(RefCell<Vec<Pending<'static, ()>>>);

impl Tidying {
    pub fn add(&self, request: impl Future<Output = ()> + 'static) {
        self.0.borrow_mut().push(Box::pin(request));
    }

    pub fn is_empty(&self) -> bool {
        self.0.borrow().is_empty()
    }

    pub async fn carry_out(self, env: &Env) {
        for request in self.0.into_inner() {
            env.within(EACH_MS, request).await;
        }
    }
}
