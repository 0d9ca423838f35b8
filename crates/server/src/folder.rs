//! The data folder: who may open it, and the secrets that it keeps.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use rustix::fs::Mode;
use serde::{Deserialize, Serialize};
use toolbooth_builder::{
    files::write_if_changed,
    loopback::random_text,
    release::Release,
    variables::{ADMIN_TOKEN, SECRET_KEY, Variables, check_secret_key, setting},
};

const MARK: &str = "node.json";
/// The runtime of a server that has just been killed holds the lock a moment longer.
const LOCK_WAIT: Duration = Duration::from_secs(1);

pub struct Folder {
    path: PathBuf,
    lock: File,
}

/// What has used the folder.
#[derive(Serialize, Deserialize)]
struct Mark {
    /// The newest that has.
    release: Release,
    cluster_bucket: Option<String>,
}

impl Folder {
    pub fn lock(path: &Path) -> Result<Self> {
        // Whatever the server and its runtime write is for their user alone.
        rustix::process::umask(Mode::RWXG | Mode::RWXO);
        fs::create_dir_all(path).with_context(|| format!("creating {}", path.display()))?;
        let path = path.canonicalize()?;
        let lock = File::create(path.join("lock")).with_context(|| format!("writing in {}", path.display()))?;
        let started = Instant::now();
        while lock.try_lock().is_err() {
            ensure!(started.elapsed() < LOCK_WAIT, "another server is using {}", path.display());
            std::thread::sleep(Duration::from_millis(20));
        }
        Ok(Self { path, lock })
    }

    /// The runtime holds it too, so that no other starts before that has ended.
    pub fn lock_file(&self) -> &File {
        &self.lock
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn join(&self, name: &str) -> PathBuf {
        self.path.join(name)
    }

    pub fn secrets_file(&self) -> PathBuf {
        self.join("secrets.env")
    }

    fn mark(&self) -> Result<Option<Mark>> {
        let path = self.join(MARK);
        let read = || Ok::<Mark, anyhow::Error>(serde_json::from_slice(&fs::read(&path)?)?);
        let unreadable = || format!("{} cannot be read, so a newer package may have written it", path.display());
        path.exists().then(read).transpose().with_context(unreadable)
    }

    /// Refuses a folder that this release, or this kind of node, would misread.
    pub fn check(&self, release: &Release, cluster_bucket: Option<&str>) -> Result<()> {
        let Some(mark) = self.mark()? else { return Ok(()) };
        ensure!(
            mark.release.date <= release.date,
            "{} has been opened by the newer package {}, and this is {release}. To go back, restore an export into a \
             new folder",
            self.path.display(),
            mark.release
        );
        let owner = mark
            .cluster_bucket
            .as_ref()
            .map_or("a single node".to_owned(), |bucket| format!("the cluster in {bucket}"));
        ensure!(
            mark.cluster_bucket.as_deref() == cluster_bucket,
            "{} belongs to {owner}. To move, export from it, and restore into a gateway that has new folders",
            self.path.display()
        );
        Ok(())
    }

    /// For just before the runtime starts, so that a start that is refused changes nothing.
    pub fn claim(&self, release: &Release, cluster_bucket: Option<&str>) -> Result<()> {
        let mark = Mark { release: release.clone(), cluster_bucket: cluster_bucket.map(String::from) };
        self.write_durably(&self.join(MARK), &serde_json::to_vec_pretty(&mark)?)
    }

    fn write_durably(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        write_if_changed(path, bytes)?;
        File::open(path)?.sync_all()?;
        Ok(File::open(&self.path)?.sync_all()?)
    }

    /// A new single node makes the secrets that it has not been given. Made later, a secret key would end every API key,
    /// and made in a cluster, it would differ from the other nodes'.
    pub fn make_secrets(&self, given: &Variables, is_in_cluster: bool) -> Result<()> {
        let may_make = !is_in_cluster && self.mark()?.is_none() && !self.secrets_file().exists();
        check_secret_key(given)?;
        if !may_make {
            let whose =
                if is_in_cluster { "that every node of the cluster has" } else { "that this folder began with" };
            ensure!(setting(given, SECRET_KEY).is_some(), "set {SECRET_KEY} to the one {whose}");
            return Ok(());
        }
        let mut lines = format!("# Keep a copy. Every API key and stored provider key depends on {SECRET_KEY}.\n");
        for name in [SECRET_KEY, ADMIN_TOKEN].into_iter().filter(|name| setting(given, name).is_none()) {
            lines.push_str(&format!("{name}={}\n", random_text()?));
        }
        self.write_durably(&self.secrets_file(), lines.as_bytes())
    }
}
