//! Making a store, deciding who sees what, and looking after it.

use serde_json::json;

use super::{Context, Reply, style};
use crate::{
    model::{Error, Reader, Result},
    store::{AsOf, Batch, Control, Store},
};

pub fn init(context: &Context) -> Result<Reply> {
    let dir = context.new_dir();
    let created = !Store::exists(&dir);
    let view = Store::open(&dir)?.view(Reader::owner(), AsOf::now())?;
    let (pin, dir) = (view.pin(), dir.display().to_string());
    let json = json!({"store": pin.store, "dir": dir, "created": created, "commit": pin.commit});
    let verb = if created { "Made an empty store" } else { "There is already a store" };
    Ok(Reply::new(json, format!("{verb} in {dir}.")))
}

/// Why a commit is made, and a key that makes retrying it safe.
#[derive(Clone, clap::Args)]
pub struct Why {
    /// Record why
    #[arg(long)]
    pub note: Option<String>,
    /// An idempotency key: a retry with the same one commits once
    #[arg(long)]
    pub key: Option<String>,
}

impl Why {
    pub fn batch(&self) -> Batch {
        let batch = self.note.iter().fold(Batch::new(), Batch::note);
        self.key.iter().fold(batch, Batch::key)
    }
}

pub fn commit(store: &Store, batch: Batch, done: String) -> Result<Reply> {
    let receipt = store.load(batch)?;
    let commit = receipt.pin.commit;
    let text = match receipt.written {
        true => format!("Commit {commit}: {done}."),
        false => "Nothing changed: that is so already.".into(),
    };
    Ok(Reply::new(json!({"commit": commit, "written": receipt.written}), text))
}

#[derive(clap::Args)]
pub struct Grant {
    /// The reader, as --as names them
    name: String,
    #[arg(required = true, value_name = "LABEL")]
    labels: Vec<String>,
    #[command(flatten)]
    why: Why,
}

impl Grant {
    pub fn grant(self, context: &Context) -> Result<Reply> {
        let done = format!("granted {} {}", self.name, self.labels.join(", "));
        commit(&context.open_to_write()?, self.why.batch().grant(self.name, self.labels), done)
    }

    pub fn revoke(self, context: &Context) -> Result<Reply> {
        let done = format!("revoked {} from {}", self.labels.join(", "), self.name);
        commit(&context.open_to_write()?, self.why.batch().revoke(self.name, self.labels), done)
    }
}

#[derive(clap::Args)]
pub struct Restrict {
    /// An address or citation
    address: String,
    /// The labels that a reader will need
    #[arg(value_name = "LABEL", required_unless_present = "label")]
    labels: Vec<String>,
    /// The same, as `load` takes it
    #[arg(long, value_name = "LABEL")]
    label: Vec<String>,
    #[command(flatten)]
    why: Why,
}

impl Restrict {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let store = context.open_to_write()?;
        let address = store.view(Reader::owner(), AsOf::now())?.locate(&self.address)?;
        let labels = [self.labels, self.label].concat();
        let done = format!("restricted {address} to {}", labels.join(", "));
        commit(&store, self.why.batch().restrict(address, labels), done)
    }
}

#[derive(clap::Args)]
pub struct Alias {
    /// A source in the store
    source: String,
    /// Its other name
    name: String,
    #[command(flatten)]
    why: Why,
}

impl Alias {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let store = context.open_to_write()?;
        let view = store.view(Reader::owner(), AsOf::now())?;
        let source = view.locate(&self.source)?;
        if source.paragraph().is_some() {
            return Err(Error::input(format!(
                "{source} is a paragraph; only sources have aliases"
            )));
        }
        if view.sources_called(&self.name)?.contains(&self.name) {
            return Err(Error::input(format!("{} is already the name of a source", self.name)));
        }
        let done = format!("named {source} also {}", self.name);
        let alias = Control::Alias { name: self.name, source: source.into() };
        commit(&store, self.why.batch().control(alias), done)
    }
}

pub fn check(context: &Context) -> Result<Reply> {
    let store = context.open()?;
    let failures = store.check()?;
    let text = match failures.is_empty() {
        true => "The log, its tree, the content and every derived table agree.".into(),
        false => format!(
            "{}\n{}If the log and the content are whole, `knowable reindex` mends the rest.",
            style::red("The store is damaged."),
            style::indent(&failures.join("\n"), 2),
        ),
    };
    let ok = failures.is_empty();
    Ok(Reply::new(json!({"ok": ok, "failures": failures}), text).damaged_if(!ok))
}

pub fn reindex(context: &Context) -> Result<Reply> {
    let store = context.open_to_write()?;
    store.rebuild_tables()?;
    store.reindex(true)?;
    Ok(Reply::new(json!({"ok": true}), "Rebuilt every derived table and the text index."))
}
