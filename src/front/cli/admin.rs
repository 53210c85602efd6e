//! Making a store, deciding who sees what, and looking after it.

use super::{Context, Reply, context::WhyFlags, style};
use crate::{
    model::Result,
    ops::{self, Committed, NoArguments, parts::word},
};

#[derive(clap::Args)]
pub struct Init {
    /// The time zone of the store's days, such as Australia/Sydney [default: UTC]
    #[arg(long)]
    zone: Option<String>,
}

impl Init {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let reply = ops::init(&context.session()?, ops::InitRequest { zone: self.zone })?;
        let verb = if reply.created { "Made an empty store" } else { "There is already a store" };
        Ok(Reply::new(&reply, format!("{verb} in {}.", reply.dir)))
    }
}

/// `done` says what happened to the address that the citation came to.
pub fn committed(reply: Committed, done: impl Fn(String) -> String) -> Result<Reply> {
    let text = match reply.written {
        true => format!("Commit {}: {}.", reply.commit, done(word(&reply.address))),
        false => "Nothing changed: that is so already.".into(),
    };
    Ok(Reply::new(reply, text))
}

#[derive(clap::Args)]
pub struct Grant {
    /// The reader, as --as names them
    name: String,
    #[arg(required = true, value_name = "LABEL")]
    labels: Vec<String>,
    #[command(flatten)]
    why: WhyFlags,
}

impl Grant {
    fn request(self) -> ops::GrantRequest {
        ops::GrantRequest { name: self.name, labels: self.labels, why: self.why.into() }
    }

    pub fn grant(self, context: &Context) -> Result<Reply> {
        let done = format!("granted {} {}", self.name, self.labels.join(", "));
        committed(ops::grant(&context.session()?, self.request())?, |_| done.clone())
    }

    pub fn revoke(self, context: &Context) -> Result<Reply> {
        let done = format!("revoked {} from {}", self.labels.join(", "), self.name);
        committed(ops::revoke(&context.session()?, self.request())?, |_| done.clone())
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
    why: WhyFlags,
}

impl Restrict {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let labels = [self.labels, self.label].concat();
        let list = labels.join(", ");
        let request = ops::RestrictRequest { address: self.address, labels, why: self.why.into() };
        committed(ops::restrict(&context.session()?, request)?, |at| {
            format!("restricted {at} to {list}")
        })
    }
}

#[derive(clap::Args)]
pub struct Alias {
    /// A source in the store
    source: String,
    /// Its other name
    name: String,
    #[command(flatten)]
    why: WhyFlags,
}

impl Alias {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let request = ops::AliasRequest {
            source: self.source,
            name: self.name.clone(),
            why: self.why.into(),
        };
        committed(ops::alias(&context.session()?, request)?, |at| {
            format!("named {at} also {}", self.name)
        })
    }
}

pub fn check(context: &Context) -> Result<Reply> {
    let reply = ops::check(&context.session()?, NoArguments {})?;
    let text = match reply.ok {
        true => "The log, its tree, the content and every derived table agree.".into(),
        false => format!(
            "{}\n{}If the log and the content are whole, `knowable reindex` mends the rest.",
            style::red("The store is damaged."),
            style::indent(&reply.failures.join("\n"), 2),
        ),
    };
    Ok(Reply::new(&reply, text).damaged_if(!reply.ok))
}

pub fn reindex(context: &Context) -> Result<Reply> {
    let reply = ops::reindex(&context.session()?, NoArguments {})?;
    Ok(Reply::new(reply, "Rebuilt every derived table and the text index."))
}
