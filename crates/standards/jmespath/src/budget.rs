//! What an evaluation may spend.

use toolbooth_wire::limits::{EXPRESSION_BYTES_MAX, EXPRESSION_STEPS_MAX, EXPRESSION_VALUE_BYTES_MAX, REPLY_DEPTH_MAX};

use crate::{
    fault::{Fault, FaultKind},
    value::Value,
};

/// Text is copied, compared or searched at about this many bytes a step.
const BYTES_PER_STEP: usize = 16;
/// Room for the deepest reply inside a few rows. Writing, comparing and dropping a value all recurse.
const DEPTH_MAX: usize = REPLY_DEPTH_MAX + 100;

pub struct Budget {
    steps_left: usize,
    bytes_left: usize,
}

fn over(problem: String) -> Fault {
    Fault::new(FaultKind::OverBudget, problem)
}

impl Default for Budget {
    fn default() -> Self {
        Self { steps_left: EXPRESSION_STEPS_MAX, bytes_left: EXPRESSION_BYTES_MAX }
    }
}

impl Budget {
    /// For another evaluation while the values of this one are still in memory.
    pub fn with_new_steps(&self) -> Self {
        Self { bytes_left: self.bytes_left, ..Self::default() }
    }

    pub fn steps_spent(&self) -> usize {
        EXPRESSION_STEPS_MAX.saturating_sub(self.steps_left)
    }

    pub(crate) fn spend(&mut self, steps: usize) -> Result<(), Fault> {
        self.steps_left = self.steps_left.saturating_sub(steps);
        if self.steps_left == 0 {
            return Err(over(format!("takes more than the limit of {EXPRESSION_STEPS_MAX} steps")));
        }
        Ok(())
    }

    /// For going through this many bytes of text or of values.
    pub(crate) fn spend_on(&mut self, bytes: usize) -> Result<(), Fault> {
        self.spend(bytes / BYTES_PER_STEP)
    }

    pub(crate) fn bytes_left(&self) -> usize {
        self.bytes_left
    }

    pub(crate) fn out_of_memory() -> Fault {
        over(format!("takes more than the limit of {EXPRESSION_BYTES_MAX} bytes of memory"))
    }

    /// Before this much memory is taken.
    pub(crate) fn check_room(&self, bytes: usize) -> Result<(), Fault> {
        if bytes > self.bytes_left { Err(Self::out_of_memory()) } else { Ok(()) }
    }

    /// Pays for a new value, but not for those in it.
    pub(crate) fn made(&mut self, value: Value) -> Result<Value, Fault> {
        self.bytes_left = self.bytes_left.checked_sub(value.own_size()).ok_or_else(Self::out_of_memory)?;
        self.spend_on(value.own_size())?;
        if value.size() > EXPRESSION_VALUE_BYTES_MAX {
            return Err(over(format!("makes a value over the limit of {EXPRESSION_VALUE_BYTES_MAX} bytes")));
        }
        if value.depth() > DEPTH_MAX {
            return Err(over(format!("makes a value that is nested deeper than the limit of {DEPTH_MAX}")));
        }
        Ok(value)
    }
}
