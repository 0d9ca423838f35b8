//! Keeps some of the disk back. When the rest runs out, new runs are refused, and those under way have room to end.

use std::{
    fs::{self, File},
    io::{self, Read},
    path::PathBuf,
};

use anyhow::{Context, Result};
use rustix::fs::statvfs;
use toolbooth_builder::variables::{Variables, setting};

use crate::folder::Folder;

const MIB: u64 = 1024 * 1024;
const RESERVE_BYTES_MAX: u64 = 32 * MIB;
/// A small disk keeps only this part of itself back.
const RESERVE_DIVISOR: u64 = 16;
const FREE_SETTING: &str = "TOOLBOOTH_DISK_FREE_BYTES";

pub struct Disk {
    folder: PathBuf,
    reserve_bytes: u64,
    /// With less than this free, it counts as full.
    free_bytes_min: u64,
    is_full: bool,
}

impl Disk {
    /// Make it before anything else is written, since it gives the reserve up if there is no other room.
    pub fn new(folder: &Folder, variables: &Variables) -> Result<Self> {
        let folder = folder.path().to_owned();
        let about = statvfs(&folder)?;
        let reserve_bytes = RESERVE_BYTES_MAX.min(about.f_blocks.saturating_mul(about.f_frsize) / RESERVE_DIVISOR);
        let chosen = setting(variables, FREE_SETTING).map(|bytes| bytes.parse()).transpose();
        let free_bytes_min =
            chosen.with_context(|| format!("{FREE_SETTING} is a whole number"))?.unwrap_or(reserve_bytes);
        let mut disk = Self { folder, reserve_bytes, free_bytes_min, is_full: false };
        disk.look()?;
        Ok(disk)
    }

    pub fn is_full(&self) -> bool {
        self.is_full
    }

    pub fn look(&mut self) -> Result<()> {
        let about = statvfs(&self.folder)?;
        let has_no_inodes = about.f_files > 0 && about.f_favail == 0;
        let free_bytes = if has_no_inodes { 0 } else { about.f_bavail.saturating_mul(about.f_frsize) };
        let reserve = self.folder.join("reserve");
        let has_reserve = reserve.exists();
        // The margin keeps it from opening and closing by turns.
        let to_take_back = if has_reserve { 0 } else { self.reserve_bytes + self.reserve_bytes / 2 };
        let has_room = free_bytes >= self.free_bytes_min.saturating_add(to_take_back);
        let is_full = !(has_room && (has_reserve || self.write_reserve().is_ok()));
        if is_full {
            fs::remove_file(reserve).ok();
        }
        if is_full != self.is_full {
            let news = if is_full { "is full, so new runs are refused" } else { "has room again" };
            eprintln!("The disk of {} {news}.", self.folder.display());
        }
        self.is_full = is_full;
        Ok(())
    }

    fn write_reserve(&self) -> io::Result<u64> {
        let mut file = io::BufWriter::with_capacity(MIB as usize, File::create(self.folder.join("reserve"))?);
        let written = io::copy(&mut io::repeat(0xff).take(self.reserve_bytes), &mut file)?;
        io::Write::flush(&mut file).map(|()| written)
    }
}
