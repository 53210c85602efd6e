//! Bearer tokens. The log holds the hash of each, in records that only the owner sees.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::session::{Client, NoArguments, Role, Session};
use crate::{
    model::{Address, DAY_MICROS, Error, Hash, Instant, Reader, Record, Result, check_name},
    store::{Batch, TOKEN_KIND, system_time},
};

/// Lets a scanner for leaked secrets know one when it sees it.
const PREFIX: &str = "knw_";
const DEFAULT_DAYS: i64 = 90;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Body {
    Create {
        hash: Hash,
        reader: Option<String>,
        role: Role,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        sources: Vec<String>,
        /// Absent for a token of the first release, which with no sources loads any.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        expires: Option<Instant>,
    },
    Revoke {
        hash: Hash,
    },
}

/// What lets someone use a server.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Token {
    /// Names it, and is no secret.
    pub id: String,
    /// The reader it signs in as; null for the store's owner.
    pub name: Option<String>,
    /// What it may do.
    pub role: Role,
    /// The only sources that it may load. A final `*` stands for any ending.
    pub sources: Vec<String>,
    /// When it was made.
    pub created: Instant,
    /// From when it is refused. Null if never.
    pub expires: Option<Instant>,
    /// When it was revoked.
    pub revoked: Option<Instant>,
    /// The secret, in the reply that makes it and nowhere else.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub token: Option<String>,
    #[serde(skip)]
    pub(crate) hash: Hash,
}

impl Token {
    fn reader(&self) -> Reader {
        self.name.as_ref().map_or_else(Reader::owner, Reader::named)
    }

    pub(crate) fn holder(&self) -> &str {
        self.name.as_deref().unwrap_or("the owner")
    }

    /// The session that this token has on a server that runs in `server`.
    pub(crate) fn session(&self, server: &Session) -> Session {
        let client =
            Client { id: self.id.clone(), role: self.role, sources: Some(self.sources.clone()) };
        server.serving(self.reader(), client)
    }
}

/// 256 random bits, as text that is safe in a URL or a cookie.
pub(crate) fn random_secret() -> Result<String> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes)
        .map_err(|cause| Error::unavailable(format!("there is no randomness: {cause}")))?;
    Ok(URL_SAFE_NO_PAD.encode(bytes))
}

/// A secret this long cannot be guessed, so it needs no salt and no slow hash.
pub(crate) fn hash_secret(secret: &str) -> Hash {
    Hash::of("token", &[secret.as_bytes()])
}

/// The reply of [`tokens`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TokensReply {
    /// Oldest first.
    pub tokens: Vec<Token>,
}

/// Lists every token ever made, without their secrets.
pub fn tokens(session: &Session, _: NoArguments) -> Result<TokensReply> {
    let mut tokens: Vec<Token> = Vec::new();
    for sealed in session.as_owner()?.records_of_kind(TOKEN_KIND)? {
        match sealed.record.body()? {
            Body::Create { hash, reader, role, sources, expires } => tokens.push(Token {
                id: sealed.id.short(),
                name: reader,
                role,
                sources: if expires.is_none() && sources.is_empty() && role == Role::Write {
                    vec!["*".into()]
                } else {
                    sources
                },
                expires: expires.filter(|at| *at != Instant::MAX),
                created: sealed.recorded,
                revoked: None,
                token: None,
                hash,
            }),
            Body::Revoke { hash } => {
                for token in tokens.iter_mut().filter(|token| token.hash == hash) {
                    token.revoked.get_or_insert(sealed.recorded);
                }
            }
        }
    }
    Ok(TokensReply { tokens })
}

/// The token with this hash, unless it is revoked or has expired.
pub(crate) fn live_token(session: &Session, hash: Hash) -> Result<Option<Token>> {
    let all = tokens(session, NoArguments {})?.tokens;
    let is_live = |token: &Token| {
        token.revoked.is_none() && token.expires.is_none_or(|at| system_time() < at)
    };
    Ok(all.into_iter().find(|token| token.hash == hash && is_live(token)))
}

/// The request of [`create_token`].
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct CreateTokenRequest {
    /// The reader whose grants it has.
    pub name: Option<String>,
    /// In place of a name: make it the owner's, who sees everything.
    #[serde(default)]
    pub owner: bool,
    /// What it may do.
    #[serde(default)]
    pub role: Role,
    /// The only sources that it may load. A final `*` stands for any ending.
    #[serde(default)]
    pub sources: Vec<String>,
    /// Its last day, or an instant, or `never`. The default is 90 days from now.
    pub expires: Option<String>,
}

/// Makes a token. Its secret is in the reply, and is kept nowhere.
pub fn create_token(session: &Session, request: CreateTokenRequest) -> Result<Token> {
    let CreateTokenRequest { name, owner, role, sources, expires } = request;
    let expires = match &expires {
        Some(word) if word.eq_ignore_ascii_case("never") => Instant::MAX,
        typed => match session.times.read("expires", typed)? {
            Some(moment) => moment.end().min(Instant::MAX),
            None => Instant::from_micros(system_time().micros() + DEFAULT_DAYS * DAY_MICROS)?,
        },
    };
    if expires <= system_time() {
        return Err(Error::input("that time has passed").at_option("expires"));
    }
    if name.is_some() == owner {
        return Err(Error::input("a token needs either a `name` or `owner`"));
    }
    name.iter().try_for_each(|name| check_name("reader's name", name))?;
    if role != Role::Write && !sources.is_empty() {
        return Err(Error::input(
            "sources limit what a token loads, and only the role write loads",
        )
        .with_hint("labels and grants limit what it reads"));
    }
    let sources = sources.iter().map(|it| Address::clean_source(it)).collect::<Result<_>>()?;
    let reader = name.and_then(|name| Reader::named(name).name().map(String::from));
    let secret = format!("{PREFIX}{}", random_secret()?);
    let hash = hash_secret(&secret);
    let record = Record::new(
        TOKEN_KIND,
        &Body::Create { hash, reader, role, sources, expires: Some(expires) },
    );
    session.as_owner()?.store().commit(Batch::new().record(record))?;
    let made = live_token(session, hash)?.ok_or_else(|| Error::input("it was revoked at once"))?;
    Ok(Token { token: Some(secret), ..made })
}

/// The request of [`revoke_token`].
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct RevokeTokenRequest {
    /// A token's id or secret, or a reader's name for all of theirs.
    pub which: String,
}

/// The reply of [`revoke_token`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct RevokeTokenReply {
    /// The ids of the tokens that were live until now.
    pub revoked: Vec<String>,
}

/// Revokes tokens at once, on running servers too.
pub fn revoke_token(session: &Session, request: RevokeTokenRequest) -> Result<RevokeTokenReply> {
    let which = &request.which;
    let mut named = tokens(session, NoArguments {})?.tokens;
    named.retain(|it| {
        it.id == *which || it.hash == hash_secret(which) || it.reader() == Reader::named(which)
    });
    if named.is_empty() {
        return Err(Error::input("no token has that name or id")
            .with_hint("`knowable token list` lists them"));
    }
    named.retain(|token| token.revoked.is_none());
    let records = named.iter().map(|it| Record::new(TOKEN_KIND, &Body::Revoke { hash: it.hash }));
    session.store()?.commit(records.fold(Batch::new(), Batch::record))?;
    Ok(RevokeTokenReply { revoked: named.into_iter().map(|token| token.id).collect() })
}
