//! Inquiries: an outside pipeline reads on the record, then seals what it decided.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de::DeserializeOwned};
use serde_json::{Map, Value};

use super::{
    get::GetReply,
    history::HistoryReply,
    open_inquiries::gone,
    search::{SearchReply, SearchRequest},
    session::{Session, Sight},
    tokens::random_secret,
};
use crate::{
    decide::playbook::{Declaration, Disposition, Manifest},
    inquiry::{Evidence, Inquiry, Wanted},
    model::{Error, Hash, Instant, Moment, Read, Refusal, Result, canonical},
    store::{AsOf, locked},
};

const MAX_SERVED_READS: usize = 1000;

/// The request of [`open_inquiry`].
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct OpenInquiryRequest {
    /// Makes a retry safe: one decision with one key is sealed once.
    pub key: Option<String>,
}

/// The reply of [`open_inquiry`].
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct OpenInquiryReply {
    /// Names the inquiry in the requests that follow.
    pub id: String,
    /// What it is pinned to.
    #[serde(flatten)]
    pub sight: Sight,
}

/// Pins a view that records every read. It keeps the grants that its reader has now.
///
/// ```
/// use knowable::{Disposition, Reader, Store, ops};
///
/// # let dir = tempfile::tempdir().unwrap();
/// let session = ops::Session::new(&Store::open(&dir)?, Reader::named("helpdesk"));
/// let inquiry = ops::open_inquiry(&session, Default::default())?.id;
///
/// let read = ops::InquiryGetRequest { inquiry: inquiry.clone(), address: "cap".into(), ..Default::default() };
/// assert!(ops::inquiry_get(&session, read)?.passages.is_empty());
///
/// let seal = ops::SealInquiryRequest::new(inquiry, Disposition::Abstain, "No cap is stated.");
/// assert_eq!(ops::seal_inquiry(&session, seal)?.answer(), "No cap is stated.");
/// # Ok::<(), knowable::Error>(())
/// ```
pub fn open_inquiry(session: &Session, request: OpenInquiryRequest) -> Result<OpenInquiryReply> {
    let view = session.view()?;
    let inquiry = request.key.into_iter().fold(view.inquiry(), Inquiry::key);
    let id = random_secret()?;
    session.inquiries.add(id.clone(), client(session), inquiry.park())?;
    Ok(OpenInquiryReply { id, sight: Sight::of(&view) })
}

fn client(session: &Session) -> Option<String> {
    session.client.as_ref().map(|client| client.id.clone())
}

/// Runs `read` on an open inquiry, at `valid` or else the inquiry's own valid time. What it asks
/// stays on the record even if it fails.
fn within<T>(
    session: &Session,
    id: &str,
    valid: &Option<String>,
    read: impl FnOnce(&mut Inquiry, Instant) -> Result<T>,
) -> Result<T> {
    let valid = session.times.read("valid", valid)?;
    let slot = session.inquiries.find(id, client(session))?;
    let mut slot = locked(&slot);
    slot.as_mut().ok_or_else(gone)?.with(&session.store()?, |inquiry| {
        check_room(session, inquiry, 1)?;
        let valid = inquiry.asking_at(valid.unwrap_or(inquiry.view().moment()));
        read(inquiry, valid)
    })
}

fn check_room(session: &Session, inquiry: &Inquiry, more: usize) -> Result<()> {
    if session.client.is_some() && inquiry.reads().len() + more > MAX_SERVED_READS {
        let cause = format!("an inquiry holds at most {MAX_SERVED_READS} reads");
        return Err(Error::refused(Refusal::TooMany, cause));
    }
    Ok(())
}

fn moment(session: &Session, inquiry: &Inquiry, typed: &Option<String>) -> Result<Moment> {
    Ok(session.times.read("valid", typed)?.unwrap_or(inquiry.view().moment()))
}

/// The request of [`inquiry_get`].
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct InquiryGetRequest {
    /// The id of an open inquiry.
    pub inquiry: String,
    /// An address such as GDPR#37(1)(c), or a citation as people write it.
    pub address: String,
    /// The date or instant at which to read. The default is the inquiry's.
    pub valid: Option<String>,
    /// Also give its lead-ins, the definitions of its terms, and the text that it refers to.
    #[serde(default)]
    pub context: bool,
    /// The hash of the copy that the pipeline holds. It reads that passage alone, and is refused if
    /// the copy is out of date.
    pub hash: Option<Hash>,
}

/// Like [`get`](super::get()), and recorded even if it finds nothing or is ambiguous.
pub fn inquiry_get(session: &Session, request: InquiryGetRequest) -> Result<GetReply> {
    within(session, &request.inquiry, &request.valid, |inquiry, valid| {
        let moment = moment(session, inquiry, &request.valid)?;
        let wanted =
            Wanted { citation: &request.address, hash: request.hash, alone: false, valid: moment };
        let read = inquiry.read_many(&[wanted])?.pop().unwrap_or(Read::empty(valid));
        let mut reply = GetReply::of(inquiry.view(), &request.address, read)?;
        if request.context {
            reply.context = super::get::context_of(inquiry.view(), &reply.passages, valid)?;
            // The answer may quote these, so its record must carry their labels.
            for shown in &reply.context {
                inquiry.basis(Read::CONTEXT, shown.passage.address.as_str(), valid)?;
            }
        }
        Ok(reply)
    })
}

/// One of the reads of [`inquiry_read`]. In JSON, a bare address will do.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Chunk {
    /// An address or a citation.
    pub address: String,
    /// The hash of the copy that the pipeline holds. It reads that passage alone.
    pub hash: Option<Hash>,
    /// The date or instant at which to read this one.
    pub valid: Option<String>,
}

impl From<String> for Chunk {
    fn from(address: String) -> Self {
        Self { address, ..Self::default() }
    }
}

/// How the items of a list that [`texts_or_objects`] reads are described.
#[derive(JsonSchema)]
#[serde(untagged)]
#[expect(dead_code, reason = "it only gives a schema")]
enum TextOr<T> {
    Text(String),
    Object(T),
}

/// An untagged enum would hide which field of an object is wrong.
fn texts_or_objects<'de, D, T>(input: D) -> std::result::Result<Vec<T>, D::Error>
where
    D: Deserializer<'de>,
    T: From<String> + DeserializeOwned,
{
    let item = |value| match value {
        Value::String(text) => Ok(text.into()),
        other => serde_json::from_value(other).map_err(serde::de::Error::custom),
    };
    Vec::<Value>::deserialize(input)?.into_iter().map(item).collect()
}

/// The request of [`inquiry_read`].
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct InquiryReadRequest {
    /// The id of an open inquiry.
    pub inquiry: String,
    /// What to read: each an address, or an object with `address` and the `hash` of your copy.
    #[serde(deserialize_with = "texts_or_objects")]
    #[schemars(with = "Vec<TextOr<Chunk>>")]
    pub addresses: Vec<Chunk>,
    /// Read each passage without the paragraphs beneath it, as an index holds it.
    #[serde(default)]
    pub alone: bool,
    /// The date or instant at which to read. The default is the inquiry's.
    pub valid: Option<String>,
}

/// The reply of [`inquiry_read`].
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct InquiryReadReply {
    /// One for each address, in the same order.
    pub reads: Vec<GetReply>,
}

/// Like [`inquiry_get`] for many addresses. If any stated hash is out of date nothing is read, and
/// `ACCEPT` cannot be sealed until that address has been read afresh.
pub fn inquiry_read(session: &Session, request: InquiryReadRequest) -> Result<InquiryReadReply> {
    within(session, &request.inquiry, &request.valid, |inquiry, _| {
        check_room(session, inquiry, request.addresses.len())?;
        let mut wanted = Vec::new();
        for Chunk { address, hash, valid } in &request.addresses {
            let valid =
                moment(session, inquiry, if valid.is_some() { valid } else { &request.valid })?;
            wanted.push(Wanted { citation: address, hash: *hash, alone: request.alone, valid });
        }
        let reads = inquiry.read_many(&wanted)?.into_iter().zip(&wanted);
        let replies =
            reads.map(|(read, wanted)| GetReply::of(inquiry.view(), wanted.citation, read));
        Ok(InquiryReadReply { reads: replies.collect::<Result<_>>()? })
    })
}

/// The request of [`inquiry_search`].
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct InquirySearchRequest {
    /// The id of an open inquiry.
    pub inquiry: String,
    /// What to look for.
    #[serde(flatten)]
    pub search: SearchRequest,
    /// The date or instant at which to search. The default is the inquiry's.
    pub valid: Option<String>,
}

/// Like [`search`](super::search()), and recorded: each hit, and nothing beneath it.
pub fn inquiry_search(session: &Session, request: InquirySearchRequest) -> Result<SearchReply> {
    let query = request.search.into_query(session)?;
    within(session, &request.inquiry, &request.valid, |inquiry, valid| {
        Ok(SearchReply::of(inquiry.find(&query, valid)?, query))
    })
}

/// The request of [`inquiry_history`].
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct InquiryHistoryRequest {
    /// The id of an open inquiry.
    pub inquiry: String,
    /// An address or a citation.
    pub address: String,
}

/// Like [`history`](super::history()), with each wording recorded as a read. Statements that were
/// replaced are left out: they are in force at no time, so no read could record them.
pub fn inquiry_history(session: &Session, request: InquiryHistoryRequest) -> Result<HistoryReply> {
    within(session, &request.inquiry, &None, |inquiry, valid| {
        inquiry.check_may_read()?;
        let reply = HistoryReply::wordings(inquiry.view(), &request.address)?;
        match &reply.address {
            None => drop(inquiry.look_up(&request.address, valid)?),
            Some(address) => {
                for period in &reply.periods {
                    let from = inquiry.asking_at(Moment::Exact(period.span.from));
                    inquiry.look_up(address.as_str(), from)?;
                }
            }
        }
        Ok(reply)
    })
}

/// The request of [`seal_inquiry`].
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct SealInquiryRequest {
    /// The id of an open inquiry.
    pub inquiry: String,
    /// ACCEPT only if the evidence supports the answer.
    pub disposition: Disposition,
    /// The answer; or what blocks it, and the next move.
    pub answer: String,
    /// The name of the pipeline or of this kind of task. The default is the reader's.
    pub name: Option<String>,
    /// What was asked. It is kept as the input `question`.
    pub question: Option<String>,
    /// The outcome in one word of the pipeline's own.
    pub decision: Option<String>,
    /// Identifiers and facts that it was given.
    #[serde(default)]
    pub input: Map<String, Value>,
    /// What it worked out, by name.
    #[serde(default)]
    pub values: Map<String, Value>,
    /// The checks that it ran. ACCEPT is refused beside a failed one.
    #[serde(default)]
    pub checks: Vec<DeclaredCheck>,
    /// What the answer rests on: each an address, or an object with `address` and a `quote` from it.
    /// Each must have been read. The rest of what was read counts as merely retrieved.
    #[serde(default, deserialize_with = "texts_or_objects")]
    #[schemars(with = "Vec<TextOr<Citation>>")]
    pub citations: Vec<Citation>,
    /// Makes a retry safe: with the same key, name and input it returns what was sealed first.
    pub key: Option<String>,
}

/// Something that an answer rests on. In JSON, a bare address will do.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Citation {
    /// An address or a citation.
    pub address: String,
    /// Words that must stand there.
    pub quote: Option<String>,
}

impl From<String> for Citation {
    fn from(address: String) -> Self {
        Self { address, quote: None }
    }
}

/// A check that an outside pipeline ran.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DeclaredCheck {
    /// Its name.
    pub id: String,
    /// Whether it held.
    pub passed: bool,
    /// What it found.
    #[serde(default)]
    pub detail: String,
}

impl SealInquiryRequest {
    /// A request with nothing but what is required.
    pub fn new(inquiry: String, disposition: Disposition, answer: impl Into<String>) -> Self {
        Self {
            inquiry,
            disposition,
            answer: answer.into(),
            name: None,
            question: None,
            decision: None,
            input: Map::new(),
            values: Map::new(),
            checks: Vec::new(),
            citations: Vec::new(),
            key: None,
        }
    }
}

/// Ends an inquiry in a manifest marked `declared`, with the reads as they were served.
/// If the declaration is refused, the inquiry stays open for a better one.
pub fn seal_inquiry(session: &Session, request: SealInquiryRequest) -> Result<Manifest> {
    let name = request.name.or(session.reader.name().map(String::from));
    let name = name.ok_or_else(|| Error::input("`name` is missing"))?;
    let mut input = request.input;
    input.extend(request.question.map(|question| ("question".into(), question.into())));
    let slot = session.inquiries.find(&request.inquiry, client(session));
    // A retry that overtakes the first try waits here for it.
    let mut slot = slot.as_ref().ok().map(|slot| locked(slot));
    let opened_with = match slot.as_ref().and_then(|slot| slot.as_ref()) {
        Some(parked) => parked.key().map(String::from),
        None => session.inquiries.key_of_sealed(&request.inquiry, client(session)),
    };
    let key = request.key.or(opened_with);
    let Some(parked) = slot.as_mut().and_then(|slot| slot.as_mut()) else {
        return sealed_earlier(session, &key.ok_or_else(gone)?, &name, input);
    };

    let mut declared = Declaration::new(name, request.disposition, request.answer);
    declared = request.decision.into_iter().fold(declared, Declaration::decision);
    for (name, value) in input {
        declared = declared.input(name, value);
    }
    for (name, value) in request.values {
        declared = declared.value(name, value);
    }
    for check in request.checks {
        declared = declared.check(check.id, check.passed, check.detail);
    }
    for Citation { address, quote } in request.citations {
        declared = match quote {
            Some(words) => declared.quote(address, words),
            None => declared.cite(address),
        };
    }
    let manifest = parked.with(&session.store()?, |inquiry| {
        declared.seal(key.iter().fold(inquiry.duplicate(), Inquiry::key))
    })?;
    session.inquiries.end(&request.inquiry, key);
    slot.iter_mut().for_each(|slot| **slot = None);
    Ok(manifest)
}

/// What a seal with `key` made, for a retry that comes after its inquiry has ended.
fn sealed_earlier(
    session: &Session,
    key: &str,
    name: &str,
    input: Map<String, Value>,
) -> Result<Manifest> {
    let present = session.store()?.view(session.reader.clone(), AsOf::now())?;
    let sealed = present.sealed_with_key(key)?.ok_or_else(gone)?;
    let input = canonical::to_bytes(&input);
    let is_same = |it: &Manifest| {
        it.body.declared
            && it.body.playbook.name == name
            && canonical::to_bytes(&it.body.input) == input
    };
    Manifest::from_sealed(sealed).ok().filter(is_same).ok_or_else(|| {
        Error::input(format!("the key {key:?} was used for another request"))
            .with_hint("a key makes a retry safe; give each new request a new one")
    })
}
