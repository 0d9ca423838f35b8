//! The sign-in that `login` keeps, in a file that only its owner can read.

use std::{
    fs::{self, File},
    io::Write,
    path::PathBuf,
};

use serde::{Deserialize, Serialize};

use crate::failure::{Exit, Failure, Outcome};

#[derive(Serialize, Deserialize)]
pub struct Saved {
    /// The token is sent to this gateway and no other.
    pub url: String,
    pub token: String,
    /// `None` for an API key.
    pub renewal: Option<Renewal>,
}

#[derive(Serialize, Deserialize)]
pub struct Renewal {
    pub client_id: String,
    pub refresh_token: String,
    /// In seconds since 1970.
    pub due_at: u64,
}

fn path() -> Outcome<PathBuf> {
    let folder = std::env::var_os("TOOLBOOTH_CONFIG_DIR")
        .map(PathBuf::from)
        .or_else(|| Some(dirs::config_dir()?.join("toolbooth")));
    let folder =
        folder.ok_or_else(|| Failure::new(Exit::Unexpected, "There is no home folder. Set TOOLBOOTH_CONFIG_DIR."))?;
    Ok(folder.join("login.json"))
}

fn create(extension: &str) -> Outcome<(File, PathBuf)> {
    let path = path()?.with_extension(extension);
    let mut options = File::options();
    fs::create_dir_all(path.parent().unwrap_or(&path))?;
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    Ok((options.write(true).create(true).truncate(true).open(&path)?, path))
}

impl Saved {
    pub fn read() -> Outcome<Option<Self>> {
        let Ok(path) = path() else { return Ok(None) };
        let Ok(bytes) = fs::read(&path) else { return Ok(None) };
        serde_json::from_slice(&bytes).map_err(|_| {
            Failure::new(Exit::NotAllowed, format!("{} is damaged. Run `toolbooth login`.", path.display()))
        })
    }

    pub fn write(&self) -> Outcome {
        let (mut file, partial) = create("partial")?;
        file.write_all(serde_json::to_string_pretty(self).expect("it is plain data").as_bytes())?;
        Ok(fs::rename(partial, path()?)?)
    }

    pub fn remove() -> Outcome {
        Ok(fs::remove_file(path()?)?)
    }

    /// Two commands that used one refresh token would look like a theft, and end the sign-in.
    pub fn lock() -> Outcome<File> {
        let (file, _) = create("lock")?;
        file.lock()?;
        Ok(file)
    }
}
