//! The flags that every command shares: which store, whose sight, and as of when.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

use crate::{
    ingest,
    model::{Error, Moment, Reader, Result},
    shapes::Times,
    store::{AsOf, Store, View},
};

const DEFAULT_DIR: &str = ".knowable";

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Store and view")]
pub struct Context {
    /// The store [default: KNOWABLE_STORE, else the nearest .knowable upward]
    #[arg(long, global = true, value_name = "DIR")]
    pub store: Option<PathBuf>,
    /// Print one JSON document
    #[arg(long, global = true)]
    pub json: bool,
    /// What was in force then; a date means its start [default: now]
    #[arg(long, global = true, value_name = "TIME")]
    pub valid: Option<String>,
    /// Only what had been published by then; a date means its end
    #[arg(long, global = true, value_name = "TIME")]
    pub known: Option<String>,
    /// Only what this store had recorded by then; a date means its end
    #[arg(long, global = true, value_name = "TIME", conflicts_with = "at_commit")]
    pub recorded: Option<String>,
    /// Only what this store held after that commit
    #[arg(long, global = true, value_name = "N")]
    pub at_commit: Option<u64>,
    /// Read with this reader's grants [default: the owner, who sees everything]
    #[arg(long = "as", global = true, value_name = "NAME")]
    pub reader: Option<String>,
    /// Settle dates such as 03/04/2026: dmy or mdy
    #[arg(long, global = true, value_name = "ORDER")]
    pub date_order: Option<ingest::DateOrder>,
    /// The command that starts another `knowable`, when an interpreter runs this one.
    #[arg(skip)]
    pub launcher: Vec<OsString>,
}

impl Context {
    /// The directory that the flag or the environment names.
    pub fn named_dir(&self) -> Option<PathBuf> {
        let from_env = || std::env::var_os("KNOWABLE_STORE").filter(|dir| !dir.is_empty());
        self.store.clone().or_else(|| from_env().map(PathBuf::from))
    }

    /// Where `init` makes a store.
    pub fn new_dir(&self) -> PathBuf {
        self.named_dir().unwrap_or_else(|| DEFAULT_DIR.into())
    }

    /// Opens the store, which must exist.
    pub fn open(&self) -> Result<Store> {
        let nearest = || {
            let here = std::env::current_dir().ok()?;
            here.ancestors().map(|dir| dir.join(DEFAULT_DIR)).find(|dir| dir.is_dir())
        };
        let missing = |place: &Path| {
            Error::unavailable(format!("there is no store at {}", place.display()))
                .with_hint("run `knowable init`, or name a store with --store or KNOWABLE_STORE")
        };
        let dir = self.named_dir().or_else(nearest).ok_or_else(|| missing(DEFAULT_DIR.as_ref()))?;
        if Store::exists(&dir) { Store::open(dir) } else { Err(missing(&dir)) }
    }

    /// Opens the store for a command that changes it, which takes no view.
    pub fn open_to_write(&self) -> Result<Store> {
        let flags = [
            ("--valid", self.valid.is_some()),
            ("--known", self.known.is_some()),
            ("--recorded", self.recorded.is_some()),
            ("--at-commit", self.at_commit.is_some()),
            ("--as", self.reader.is_some()),
        ];
        match flags.into_iter().find(|(_, given)| *given) {
            Some((flag, _)) => Err(Error::input(format!("{flag} chooses what to read"))
                .with_hint("this command writes, as the store's owner; leave the flag out")),
            None => self.open(),
        }
    }

    pub fn reader(&self) -> Reader {
        self.reader.as_ref().map_or_else(Reader::owner, Reader::named)
    }

    /// The value of a flag that takes a date or an instant.
    pub fn moment(&self, flag: &str, value: &Option<String>) -> Result<Option<Moment>> {
        let parse = |value| ingest::parse_moment(value, self.date_order).map_err(|e| e.at(flag));
        value.as_deref().map(parse).transpose()
    }

    pub fn as_of(&self) -> Result<AsOf> {
        let times = Times {
            valid: self.moment("--valid", &self.valid)?,
            known: self.moment("--known", &self.known)?,
            recorded: self.moment("--recorded", &self.recorded)?,
            at_commit: self.at_commit,
        };
        Ok(times.as_of())
    }

    /// The view that the flags ask for. Its `valid()` is `--valid`, or now.
    pub fn view(&self) -> Result<View> {
        let as_of = self.as_of()?;
        self.open()?.view(self.reader(), as_of)
    }
}
