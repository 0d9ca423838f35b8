//! The specification's functions, and how many arguments each takes.

use std::ops::RangeInclusive;

use toolbooth_wire::text::shorten;

use crate::fault::{Fault, FaultKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq, derive_more::Display, derive_more::FromStr)]
#[display(rename_all = "snake_case")]
#[from_str(rename_all = "snake_case")]
pub enum Function {
    Abs,
    Avg,
    Ceil,
    Contains,
    EndsWith,
    Floor,
    Join,
    Keys,
    Length,
    Max,
    Merge,
    Min,
    NotNull,
    Reverse,
    Sort,
    StartsWith,
    Sum,
    ToArray,
    ToNumber,
    ToString,
    Type,
    Values,
}

/// Those that take a list, and an `&expression` for each of its items.
#[derive(Clone, Copy, Debug, PartialEq, Eq, derive_more::Display, derive_more::FromStr)]
#[display(rename_all = "snake_case")]
#[from_str(rename_all = "snake_case")]
pub enum ListFunction {
    Map,
    MaxBy,
    MinBy,
    SortBy,
}

const NAMES: &str = "abs, avg, ceil, contains, ends_with, floor, join, keys, length, map, max, max_by, merge, min, \
    min_by, not_null, reverse, sort, sort_by, starts_with, sum, to_array, to_number, to_string, type and values";

impl Function {
    pub fn named(name: &str) -> Result<Self, Fault> {
        name.parse().map_err(|_| {
            let problem = format!("calls `{}`, which is not a function. There are {NAMES}", shorten(name, 40));
            Fault::new(FaultKind::UnknownFunction, problem)
        })
    }

    pub fn arity(self) -> RangeInclusive<usize> {
        match self {
            Self::Contains | Self::EndsWith | Self::Join | Self::StartsWith => 2..=2,
            Self::Merge => 0..=usize::MAX,
            Self::NotNull => 1..=usize::MAX,
            _ => 1..=1,
        }
    }
}
