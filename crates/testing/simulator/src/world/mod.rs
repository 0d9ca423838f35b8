//! One seed: a deployment, its accounts, their callers, and everything that goes wrong.

mod closing;
mod connecting;
mod edge;
mod network;
mod opening;
mod requests;
mod state;
mod watch;

use std::rc::Rc;

use self::state::World;
use crate::{Checked, Tally};

/// The error is the first broken promise.
pub fn simulate(seed: u64) -> Checked<Tally> {
    let world = World::new(seed);
    let testbed = opening::deploy(&world);
    let outcome = live(&world);
    testbed.shut_down();
    world.state().edge = None;
    outcome.map(|()| std::mem::take(&mut world.state().tally))
}

fn live(world: &Rc<World>) -> Checked {
    world.scheduler.block_on(opening::open_accounts(world))?;
    requests::begin(world);
    while world.scheduler.advance() {
        world.check()?;
    }
    world.scheduler.block_on(closing::close(world))?;
    world.check()
}
