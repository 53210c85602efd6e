//! The flags that commands share: which store, whose sight, as of when, and with which tools.

use std::{ffi::OsString, path::PathBuf};

use serde::de::DeserializeOwned;

use crate::{
    model::{Reader, Result},
    ops::{Equipment, Session, Times, Why},
};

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
    #[arg(long, global = true, value_name = "TIME")]
    pub recorded: Option<String>,
    /// Only what this store held after that commit
    #[arg(long, global = true, value_name = "N")]
    pub at_commit: Option<u64>,
    /// Read with this reader's grants [default: the owner, who sees everything]
    #[arg(long = "as", global = true, value_name = "NAME")]
    pub reader: Option<String>,
    /// Settle dates such as 03/04/2026: dmy or mdy
    #[arg(long, global = true, value_name = "ORDER")]
    pub date_order: Option<String>,
    /// The command that starts another `knowable`, when an interpreter runs this one.
    #[arg(skip)]
    pub launcher: Vec<OsString>,
}

fn path_in(variable: &str) -> Option<PathBuf> {
    std::env::var_os(variable).filter(|path| !path.is_empty()).map(PathBuf::from)
}

impl Context {
    pub fn reader(&self) -> Reader {
        self.reader.as_ref().map_or_else(Reader::owner, Reader::named)
    }

    /// The session that the flags ask for.
    pub fn session(&self) -> Result<Session> {
        let Self { store, valid, known, recorded, at_commit, date_order, .. } = self.clone();
        Session::in_dir(store.or_else(|| path_in("KNOWABLE_STORE")), self.reader()).at(&Times {
            valid,
            known,
            recorded,
            at_commit,
            date_order,
        })
    }
}

#[derive(clap::Args)]
pub struct ConfigFlag {
    /// The operator's file of tools and models [default: KNOWABLE_CONFIG]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

impl ConfigFlag {
    pub fn equipment(&self) -> Equipment {
        Equipment {
            config: self.config.clone().or_else(|| path_in("KNOWABLE_CONFIG")),
            ..Equipment::default()
        }
    }

    pub fn session(&self, context: &Context) -> Result<Session> {
        context.session()?.equipped(&self.equipment())
    }
}

#[derive(clap::Args)]
pub struct WhyFlags {
    /// Record why
    #[arg(long)]
    note: Option<String>,
    /// An idempotency key: a retry with the same one commits once
    #[arg(long)]
    key: Option<String>,
}

impl From<WhyFlags> for Why {
    fn from(WhyFlags { note, key }: WhyFlags) -> Self {
        Self { note, key }
    }
}

/// Parses a flag's value as the word that JSON has for it, with a dash for an underscore.
pub fn word<T: DeserializeOwned>(typed: &str) -> std::result::Result<T, String> {
    let word = serde_json::Value::from(typed.to_lowercase().replace('-', "_"));
    T::deserialize(word).map_err(|cause| cause.to_string().replace(", `untyped`", ""))
}
