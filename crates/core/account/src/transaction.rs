//! What a rule needs if it moves a run along. The others take only the state.

use crate::{
    event::Effect,
    purchases::{Flight, Traffic},
    state::State,
};

/// One event's part of a step. It is a savepoint, so it can fail alone.
pub struct Transaction<'a> {
    pub state: &'a mut State,
    pub traffic: &'a mut Traffic,
    /// These two count only if it succeeds.
    effects: Vec<Effect>,
    flights: Vec<Flight>,
}

impl<'a> Transaction<'a> {
    pub fn new(state: &'a mut State, traffic: &'a mut Traffic) -> Self {
        Self { state, traffic, effects: Vec::new(), flights: Vec::new() }
    }

    pub fn emit(&mut self, effect: Effect) {
        self.effects.push(effect);
    }

    pub fn begin_flight(&mut self, flight: Flight) {
        self.flights.push(flight);
    }

    pub fn succeed(self) -> Vec<Effect> {
        for flight in self.flights {
            self.traffic.add_flight(flight);
        }
        self.effects
    }
}
