//! `serve` and `mcp`, the commands that start the other front ends.

use std::{
    io::Write,
    net::{IpAddr, SocketAddr},
    path::PathBuf,
    time::Duration,
};

use serde_json::json;

use super::{
    cli::{self, Context, Reply},
    http::{Server, Settings},
    mcp,
};
use crate::{
    model::{Error, Result},
    ops::{self, Equipment, NoArguments, Role},
};

#[derive(clap::Args)]
struct Offers {
    /// A playbook that clients may run by name, with the configured tools. Repeat it for more
    #[arg(long = "playbook", value_name = "FILE")]
    playbooks: Vec<PathBuf>,
    /// An action problem that clients may act on by name, with the configured tools
    #[arg(long = "problem", value_name = "FILE")]
    problems: Vec<PathBuf>,
    #[command(flatten)]
    config: cli::ConfigFlag,
}

impl Offers {
    fn equipment(self) -> Equipment {
        Equipment { playbooks: self.playbooks, problems: self.problems, ..self.config.equipment() }
    }
}

#[derive(clap::Args)]
pub struct Serve {
    /// The port; 0 picks a free one
    #[arg(long, value_name = "N", default_value_t = 7171)]
    port: u16,
    /// The address to listen on. Beyond loopback, put a proxy with TLS in front
    #[arg(long, value_name = "IP", default_value = "127.0.0.1")]
    bind: IpAddr,
    /// A host name to answer to, besides loopback
    #[arg(long, value_name = "NAME")]
    allow_host: Vec<String>,
    /// The largest file that can be loaded
    #[arg(long, value_name = "MIB", default_value_t = 64)]
    max_upload: u16,
    /// How long a request may take
    #[arg(long, value_name = "SECONDS", default_value_t = 60, value_parser = clap::value_parser!(u32).range(1..))]
    time_limit: u32,
    /// How many requests a token may make in a minute
    #[arg(long, value_name = "N", default_value_t = 60_000, value_parser = clap::value_parser!(u32).range(1..))]
    rate_limit: u32,
    #[command(flatten)]
    offers: Offers,
}

impl Serve {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let session = context.session()?.equipped(&self.offers.equipment())?;
        let is_new = ops::tokens(&session, NoArguments {})?.tokens.is_empty();
        let settings = Settings {
            address: SocketAddr::new(self.bind, self.port),
            hosts: self.allow_host,
            requests_a_minute: self.rate_limit,
            max_upload_bytes: usize::from(self.max_upload).saturating_mul(1 << 20),
            time_limit: Duration::from_secs(self.time_limit.into()),
        };
        let server = Server::bind(session.clone(), settings)?;
        let url = server.url();
        let mut sign_in = None;
        let mut text = format!("Serving on {url}\n");
        if is_new {
            let first = ops::CreateTokenRequest {
                owner: true,
                role: Role::Write,
                sources: vec!["*".into()],
                ..Default::default()
            };
            let secret = ops::create_token(&session, first)?.token.unwrap_or_default();
            let link = sign_in.insert(format!("{url}/signin?token={secret}"));
            text += "This link signs in as the store's owner, who sees everything. ";
            text += &format!("It is shown once.\n  {link}\n");
        }
        text += "`knowable token create NAME --role review` lets someone in. Ctrl-C stops.";
        // Nobody may be listening, and the store is still worth serving.
        let _ = match context.json {
            true => writeln!(std::io::stdout(), "{}", json!({"url": url, "sign_in": sign_in})),
            false => cli::say(&text),
        };
        server.run();
        Ok(Reply::told())
    }
}

#[derive(clap::Args)]
pub struct Mcp {
    /// Also offer all that a token of this role may do (read, review or write), outside any inquiry
    #[arg(long, value_parser = cli::word::<Role>)]
    role: Option<Role>,
    #[command(flatten)]
    offers: Offers,
}

impl Mcp {
    pub fn run(self, context: &Context) -> Result<Reply> {
        if context.reader.is_none() {
            return Err(Error::input("an agent reads as a named reader, never as the owner")
                .with_hint("add --as NAME; `knowable grant` gives that reader labels"));
        }
        let session = context.session()?.equipped(&self.offers.equipment())?;
        // A missing store or a bad time is told now, not at the agent's first call.
        session.sight()?;
        mcp::serve(&session, context.reader(), self.role)?;
        Ok(Reply::new(json!({"ok": true}), ""))
    }
}
