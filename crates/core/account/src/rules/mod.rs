//! What involves several of the account's subjects. Each is filed under the one that it is about.

pub mod access {
    pub mod call_rules;
    pub mod callers;
    pub mod connections;
    pub mod keys;
    pub mod members;
}

pub mod books {
    pub mod archiving;
    pub mod changes;
    pub mod notices;
    pub mod pages;
    pub mod reopening;
}

pub mod money {
    pub mod budgets;
    pub mod losses;
    pub mod operator;
    pub mod spend;
}

pub mod purchases {
    pub mod accept;
    pub mod approve;
    pub mod batch_accept;
    pub mod batch_drive;
    pub mod connect;
    pub mod drive;
    pub mod files;
    mod new_run;
    pub mod permit;
    mod recheck;
    pub mod retries;
    mod settle;
    pub mod tokens;
}
