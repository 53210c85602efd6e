//! Bearer tokens. The log holds the hash of each, in records that only the owner sees.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use serde::{Deserialize, Serialize};

use crate::{
    model::{Address, Error, Hash, Instant, Reader, Record, Result, check_name},
    store::{AsOf, Batch, Store, TOKEN_KIND},
};

/// Lets a scanner for leaked secrets know one when it sees it.
const PREFIX: &str = "knw_";

/// What a token may do. Each role may do all that an earlier one may.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Read,
    Review,
    Write,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Body {
    Create {
        hash: Hash,
        reader: Option<String>,
        role: Role,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        sources: Vec<String>,
    },
    Revoke {
        hash: Hash,
    },
}

#[derive(Clone, Debug, Serialize)]
pub struct Token {
    pub id: String,
    /// The reader it signs in as; null for the store's owner.
    pub name: Option<String>,
    pub role: Role,
    /// The only sources that it may load, if any are named. A final `*` stands for any ending.
    pub sources: Vec<String>,
    pub created: Instant,
    pub revoked: Option<Instant>,
    #[serde(skip)]
    pub hash: Hash,
}

impl Token {
    pub fn reader(&self) -> Reader {
        self.name.as_ref().map_or_else(Reader::owner, Reader::named)
    }

    pub fn holder(&self) -> &str {
        self.name.as_deref().unwrap_or("the owner")
    }

    /// This rests on the token alone, so a refusal tells nothing of what the store holds.
    pub fn may_load(&self, source: &str) -> bool {
        let covers = |own: &String| match own.strip_suffix('*') {
            Some(start) => source.starts_with(start),
            None => source == own,
        };
        self.sources.is_empty() || self.sources.iter().any(covers)
    }
}

/// 256 random bits, as text that is safe in a URL or a cookie.
pub fn random() -> Result<String> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes)
        .map_err(|cause| Error::unavailable(format!("there is no randomness: {cause}")))?;
    Ok(URL_SAFE_NO_PAD.encode(bytes))
}

/// A secret this long cannot be guessed, so it needs no salt and no slow hash.
pub fn hash(secret: &str) -> Hash {
    Hash::of("token", &[secret.as_bytes()])
}

/// Every token ever made, oldest first.
pub fn list(store: &Store) -> Result<Vec<Token>> {
    let mut tokens: Vec<Token> = Vec::new();
    for sealed in store.view(Reader::owner(), AsOf::now())?.records_of_kind(TOKEN_KIND)? {
        match sealed.record.body()? {
            Body::Create { hash, reader: name, role, sources } => {
                let (id, created) = (sealed.id.short(), sealed.recorded);
                tokens.push(Token { id, name, role, sources, created, revoked: None, hash });
            }
            Body::Revoke { hash } => {
                for token in tokens.iter_mut().filter(|token| token.hash == hash) {
                    token.revoked.get_or_insert(sealed.recorded);
                }
            }
        }
    }
    Ok(tokens)
}

/// The token with this hash, unless it is revoked.
pub fn find(store: &Store, hash: Hash) -> Result<Option<Token>> {
    Ok(list(store)?.into_iter().find(|token| token.hash == hash && token.revoked.is_none()))
}

/// The new token and its secret, which is kept nowhere.
pub fn create(
    store: &Store,
    reader: &Reader,
    role: Role,
    sources: &[String],
) -> Result<(Token, String)> {
    reader.name().iter().try_for_each(|name| check_name("reader's name", name))?;
    if role != Role::Write && !sources.is_empty() {
        return Err(Error::input(
            "sources limit what a token loads, and only the role write loads",
        )
        .with_hint("labels and grants limit what it reads"));
    }
    let sources = sources.iter().map(|it| Address::clean_source(it)).collect::<Result<Vec<_>>>()?;
    let secret = format!("{PREFIX}{}", random()?);
    let (hash, name) = (hash(&secret), reader.name().map(String::from));
    let body = Body::Create { hash, reader: name.clone(), role, sources: sources.clone() };
    let record = Record::new(TOKEN_KIND, &body);
    let sealed = store.seal(Batch::new().record(record))?;
    let (id, created) = (sealed.id.short(), sealed.recorded);
    Ok((Token { id, name, role, sources, created, revoked: None, hash }, secret))
}

/// Revokes the token with this id or secret, or every token of the reader with this name.
pub fn revoke(store: &Store, which: &str) -> Result<Vec<String>> {
    let mut named = list(store)?;
    named.retain(|it| {
        it.id == which || it.hash == hash(which) || it.reader() == Reader::named(which)
    });
    if named.is_empty() {
        return Err(Error::input("no token has that name or id")
            .with_hint("`knowable token list` lists them"));
    }
    named.retain(|token| token.revoked.is_none());
    let records = named.iter().map(|it| Record::new(TOKEN_KIND, &Body::Revoke { hash: it.hash }));
    store.commit(records.fold(Batch::new(), Batch::record))?;
    Ok(named.into_iter().map(|token| token.id).collect())
}
