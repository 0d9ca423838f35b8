//! Shows how far a download or an embedding has come.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Where no terminal shows the bar, the message is still printed.
pub fn progress_bar(message: String, length: u64) -> ProgressBar {
    eprintln!("==> {message}");
    let style = ProgressStyle::with_template("{wide_bar} {percent}%, {eta} left").expect("the template is valid");
    ProgressBar::new(length).with_style(style).with_finish(ProgressFinish::AndClear)
}
