//! `serve`, and the tokens that it accepts.

use std::{
    io::Write,
    net::{IpAddr, SocketAddr},
    time::Duration,
};

use serde_json::json;

use super::{Context, Reply, output, style};
use crate::{
    audit::word,
    front::http::{
        Server, Settings,
        tokens::{self, Role},
    },
    model::{Error, Reader, Result},
};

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
}

impl Serve {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let store = context.open_to_write()?;
        let settings = Settings {
            address: SocketAddr::new(self.bind, self.port),
            hosts: self.allow_host,
            max_upload_bytes: usize::from(self.max_upload).saturating_mul(1 << 20),
            time_limit: Duration::from_secs(self.time_limit.into()),
        };
        let server = Server::bind(store.clone(), settings)?;
        let (url, mut sign_in) = (server.url(), None);
        let mut text = format!("Serving on {url}\n");
        if tokens::list(&store)?.is_empty() {
            let (_, secret) = tokens::create(&store, &Reader::owner(), Role::Write, &[])?;
            let link = sign_in.insert(format!("{url}/signin?token={secret}"));
            text += "This link signs in as the store's owner, who sees everything. ";
            text += &format!("It is shown once.\n  {link}\n");
        }
        text += "`knowable token create NAME --role review` lets someone in. Ctrl-C stops.";
        // Nobody may be listening, and the store is still worth serving.
        let _ = match context.json {
            true => writeln!(std::io::stdout(), "{}", json!({"url": url, "sign_in": sign_in})),
            false => output::say(&text),
        };
        server.run();
        Ok(Reply::told())
    }
}

#[derive(clap::Subcommand)]
pub enum Token {
    /// Make a token, which is shown once
    Create {
        /// The reader whose grants it has, as --as names them
        #[arg(required_unless_present = "owner")]
        name: Option<String>,
        /// Make it the owner's, who sees everything
        #[arg(long, conflicts_with = "name")]
        owner: bool,
        /// review adds closing and annotating; write adds loads, runs and inquiries
        #[arg(long, default_value = "read", value_parser = ["read", "review", "write"])]
        role: String,
        /// Let it load only this source; a final * stands for any ending. Repeat it for more
        #[arg(long = "source", value_name = "SOURCE")]
        sources: Vec<String>,
    },
    /// List the tokens, without their secrets
    List,
    /// Revoke a token at once, on running servers too
    Revoke {
        /// A token's id, or a reader's name for all of theirs
        #[arg(value_name = "NAME|ID")]
        which: String,
    },
}

impl Token {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let store = context.open_to_write()?;
        match self {
            Self::Create { name, role, sources, .. } => {
                let role = serde_json::from_value(role.into());
                let role = role.map_err(|cause| Error::input(cause.to_string()))?;
                let reader = name.map_or_else(Reader::owner, Reader::named);
                let (token, secret) = tokens::create(&store, &reader, role, &sources)?;
                let (holder, role) = (token.holder(), word(role));
                let text = format!("{secret}\nThis lets {holder} {role}. It is shown once.");
                let mut json = json!(token);
                json["token"] = secret.into();
                Ok(Reply::new(json, text))
            }
            Self::List => {
                let all = tokens::list(&store)?;
                let rows = Vec::from_iter(all.iter().map(|token| {
                    let revoked = token.revoked.map(|at| format!("revoked {}", at.date()));
                    let (id, made) =
                        (style::bold(&token.id), format!("made {}", token.created.date()));
                    vec![
                        id,
                        token.holder().into(),
                        word(token.role),
                        token.sources.join(", "),
                        made,
                        revoked.unwrap_or_default(),
                    ]
                }));
                let text = style::columns(&rows) + &style::count(all.len(), "token") + ".";
                Ok(Reply::new(json!({"tokens": all}), text))
            }
            Self::Revoke { which } => {
                let ids = tokens::revoke(&store, &which)?;
                let text = format!("Revoked {}.", style::count(ids.len(), "token"));
                Ok(Reply::new(json!({"revoked": ids}), text))
            }
        }
    }
}
