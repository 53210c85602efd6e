//! `token`: making, listing and revoking what `serve` accepts.

use super::{Context, Reply, style, word as parse_word};
use crate::{
    model::Result,
    ops::{self, NoArguments, Role, parts::word},
};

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
        /// read; review adds closing and annotating; write adds loads, runs and inquiries
        #[arg(long, default_value = "read", value_parser = parse_word::<Role>)]
        role: Role,
        /// Let it load this source; a final * stands for any ending. Repeat it for more
        #[arg(long = "source", value_name = "SOURCE")]
        sources: Vec<String>,
        /// Its last day, or never [default: 90 days from now]
        #[arg(long, value_name = "DATE")]
        expires: Option<String>,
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
        let session = context.session()?;
        match self {
            Self::Create { name, owner, role, sources, expires } => {
                let token = ops::create_token(
                    &session,
                    ops::CreateTokenRequest { name, owner, role, sources, expires },
                )?;
                let until = token
                    .expires
                    .map(|at| format!(" until {}", at.previous().date()))
                    .unwrap_or_default();
                let loads_nothing = role == Role::Write && token.sources.is_empty();
                let limit = if loads_nothing {
                    " With no --source, it runs and seals, and loads nothing."
                } else {
                    ""
                };
                let secret = token.token.as_deref().unwrap_or_default();
                Ok(Reply::new(
                    &token,
                    format!(
                        "{secret}\nThis lets {} {}{until}. It is shown once.{limit}",
                        token.holder(),
                        word(role)
                    ),
                ))
            }
            Self::List => {
                let reply = ops::tokens(&session, NoArguments {})?;
                let rows = Vec::from_iter(reply.tokens.iter().map(|token| {
                    vec![
                        style::bold(&token.id),
                        token.holder().into(),
                        word(token.role),
                        token.sources.join(", "),
                        format!("made {}", token.created.date()),
                        token
                            .revoked
                            .map(|at| format!("revoked {}", at.date()))
                            .or(token.expires.map(|at| format!("until {}", at.previous().date())))
                            .unwrap_or_default(),
                    ]
                }));
                Ok(Reply::new(
                    &reply,
                    style::columns(&rows) + &style::count(rows.len(), "token") + ".",
                ))
            }
            Self::Revoke { which } => {
                let reply = ops::revoke_token(&session, ops::RevokeTokenRequest { which })?;
                Ok(Reply::new(
                    &reply,
                    format!("Revoked {}.", style::count(reply.revoked.len(), "token")),
                ))
            }
        }
    }
}
