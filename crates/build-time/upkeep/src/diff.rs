//! `diff`: the catalog as it is, against the catalog in a commit or in other folders.

use std::{
    io::Write,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use toolbooth_builder::{
    Home, recipe,
    sources::{Sources, read_folder},
};
use toolbooth_compiler::{SourceFile, check, source_stem};

#[derive(clap::Args)]
pub struct Options {
    /// The commit to compare with
    #[arg(value_name = "GIT_REF", default_value = "HEAD")]
    commit: String,
    /// Compare with the sources in this folder, and not with a commit. Repeat it to join several
    #[arg(long, value_name = "DIR", conflicts_with = "commit")]
    against: Vec<PathBuf>,
    #[command(flatten)]
    sources: Sources,
}

fn git(folder: &Path, arguments: &[&str], input: String) -> Result<Vec<u8>> {
    let mut command = Command::new("git");
    let mut git = command
        .arg("-C")
        .arg(folder)
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .context("starting git; without it, compare with a copy of the sources by --against DIR")?;
    let mut pipe = git.stdin.take().context("git has no input")?;
    std::thread::spawn(move || pipe.write_all(input.as_bytes()));
    let output = git.wait_with_output()?;
    ensure!(output.status.success(), "`git {}` failed in {}", arguments.join(" "), folder.display());
    Ok(output.stdout)
}

fn sources_at(folder: &Path, commit: &str) -> Result<Vec<SourceFile>> {
    let listing = String::from_utf8(git(folder, &["ls-tree", "-r", "-z", "--end-of-options", commit], String::new())?)?;
    let entries =
        listing.split('\0').filter_map(|entry| entry.split_once('\t')).filter(|(_, path)| source_stem(path).is_some());
    let (objects, paths): (String, Vec<&str>) =
        entries.map(|(about, path)| (format!("{}\n", about.rsplit(' ').next().unwrap_or_default()), path)).unzip();
    let contents = git(folder, &["cat-file", "--batch=%(objectsize)"], objects)?;
    let mut rest = &contents[..];
    let mut next = |path: &str| {
        let (size, after) = rest.split_at_checked(rest.iter().position(|byte| *byte == b'\n')? + 1)?;
        let (bytes, after) = after.split_at_checked(str::from_utf8(size).ok()?.trim().parse().ok()?)?;
        rest = after.get(1..)?;
        Some(SourceFile::new(path, bytes).in_folder(&folder.to_string_lossy()))
    };
    paths.into_iter().map(|path| next(path).with_context(|| format!("git has no content for {path}"))).collect()
}

pub fn diff(options: &Options, home: &Home) -> Result<()> {
    let new = check(&options.sources.read(home)?, &Default::default());
    if new.has_errors() {
        return recipe::bundle_of(new.link(None), false).map(drop);
    }
    let earlier: Result<Vec<Vec<SourceFile>>> = match &options.against[..] {
        [] => options.sources.folders(home).iter().map(|folder| sources_at(folder, &options.commit)).collect(),
        folders => folders.iter().map(|folder| read_folder(folder)).collect(),
    };
    let old = check(&earlier?.into_iter().flatten().collect::<Vec<_>>(), &Default::default());
    let broken = old.errors().count();
    if broken > 0 {
        println!("The earlier catalog has errors ({broken}), so some tools may be missing from its side.\n");
    }
    print!("{}", toolbooth_compiler::diff::markdown(&old, &new, recipe::now()));
    Ok(())
}
