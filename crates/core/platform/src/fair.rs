//! The one way in which anything is shared, be it memory, connections or a pace.
//!
//! Two rules do it. Each party leaves a fifth of what the others have left it, so a newcomer finds room at once.
//! And of those who must wait, the one whose last turn is the oldest goes first.

use std::{
    collections::BTreeMap,
    hash::{DefaultHasher, Hash, Hasher},
};

/// A party leaves one part in this many.
const PARTS: usize = 5;
/// Past this all turns are forgotten, which costs each party one turn at most.
const TURNS_KEPT_MAX: usize = 4_096;

/// Who uses something: an account and one of its keys or, within an account, a key and one of its batches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Party {
    group: u64,
    member: Option<u64>,
}

fn number_for(name: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    name.hash(&mut hasher);
    hasher.finish()
}

impl Party {
    pub fn of(group: &str) -> Self {
        Self { group: number_for(group), member: None }
    }

    pub fn member(self, name: impl Hash) -> Self {
        Self { member: Some(number_for(name)), ..self }
    }

    fn whole_group(self) -> Self {
        Self { member: None, ..self }
    }

    /// Its group, and then itself if it is a member.
    fn levels(self) -> impl Iterator<Item = Self> {
        [self.whole_group()].into_iter().chain(self.member.map(|_| self))
    }
}

/// Who holds how much of something.
pub struct Shares {
    size: usize,
    taken: usize,
    /// A group's includes its members'.
    held: BTreeMap<Party, usize>,
}

impl Shares {
    pub fn new(size: usize) -> Self {
        Self { size, taken: 0, held: BTreeMap::new() }
    }

    /// Just large enough for a group to hold `most` while it is alone.
    pub fn leaving_one(most: usize) -> Self {
        Self::new(most.saturating_add(most / (PARTS - 1)))
    }

    pub fn free(&self) -> usize {
        self.size.saturating_sub(self.taken)
    }

    pub fn held_by_group(&self, party: Party) -> usize {
        self.held.get(&party.whole_group()).copied().unwrap_or(0)
    }

    /// How much more the party may take. Its first claim may have all that is free, so that a large one fits.
    pub fn room_for(&self, party: Party) -> usize {
        party.levels().fold(self.free(), |free, level| match self.held.get(&level) {
            Some(held) => free.saturating_sub(free.saturating_add(*held) / PARTS),
            None => free,
        })
    }

    pub fn take(&mut self, party: Party, amount: usize) {
        self.taken = self.taken.saturating_add(amount);
        for level in party.levels().filter(|_| amount > 0) {
            let held = self.held.entry(level).or_default();
            *held = held.saturating_add(amount);
        }
    }

    pub fn give_back(&mut self, party: Party, amount: usize) {
        self.taken = self.taken.saturating_sub(amount);
        for level in party.levels() {
            let left = self.held.remove(&level).unwrap_or(0).saturating_sub(amount);
            if left > 0 {
                self.held.insert(level, left);
            }
        }
    }
}

/// A party's place in line. The lowest goes first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    group_turn: u64,
    own_turn: u64,
}

impl Rank {
    pub const LAST: Self = Self { group_turn: u64::MAX, own_turn: u64::MAX };
}

#[derive(Default)]
pub struct Turns {
    count: u64,
    of_groups: BTreeMap<u64, u64>,
    of_parties: BTreeMap<Party, u64>,
}

impl Turns {
    pub fn note(&mut self, party: Party) {
        if self.of_parties.len() >= TURNS_KEPT_MAX {
            *self = Self::default();
        }
        self.count = self.count.saturating_add(1);
        self.of_groups.insert(party.group, self.count);
        self.of_parties.insert(party, self.count);
    }

    pub fn rank(&self, party: Party) -> Rank {
        let group_turn = self.of_groups.get(&party.group).copied().unwrap_or(0);
        Rank { group_turn, own_turn: self.of_parties.get(&party).copied().unwrap_or(0) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fill(shares: &mut Shares, party: Party) -> usize {
        std::iter::from_fn(|| (shares.room_for(party) > 0).then(|| shares.take(party, 1))).count()
    }

    #[test]
    fn a_group_on_its_own_gets_exactly_what_it_was_promised() {
        for most in 1..300 {
            assert_eq!(fill(&mut Shares::leaving_one(most), Party::of("a")), most);
        }
    }

    #[test]
    fn greedy_parties_leave_room_and_even_out_as_they_give_back() {
        for seed in 0..20 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut shares = Shares::new(1_000);
            let keys = (0..random.u32(1..4)).map(|key| Party::of("greedy").member(key));
            let parties: Vec<Party> = keys.chain([Party::of("other")]).collect();
            let mut held = Vec::new();
            for _ in 0..5_000 {
                for party in &parties {
                    held.extend(std::iter::repeat_n(*party, fill(&mut shares, *party)));
                }
                assert!(shares.room_for(Party::of("new")) > 0);
                assert_eq!(shares.free() + held.len(), 1_000);
                shares.give_back(held.swap_remove(random.usize(..held.len())), 1);
            }
            assert!(shares.held_by_group(Party::of("other")) > 400, "however many keys the first has");
            assert!(parties.iter().all(|party| held.iter().filter(|own| *own == party).count() > 100));
        }
    }

    #[test]
    fn groups_alternate_and_so_do_the_members_of_each() {
        let parties = [Party::of("a").member(1), Party::of("a").member(2), Party::of("b")];
        let mut turns = Turns::default();
        let next = |_| {
            let first = (0..3).min_by_key(|index| turns.rank(parties[*index])).unwrap();
            turns.note(parties[first]);
            first
        };
        assert_eq!((0..8).map(next).collect::<Vec<_>>(), [0, 2, 1, 2, 0, 2, 1, 2]);
    }
}
