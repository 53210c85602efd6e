//! Inquiries: an outside pipeline reads on the record, then seals what it decided.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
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
    inquiry::{Evidence, Inquiry},
    model::{Error, Instant, Moment, Read, Refusal, Result},
    store::locked,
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
        if session.client.is_some() && inquiry.reads().len() >= MAX_SERVED_READS {
            let cause = format!("an inquiry holds at most {MAX_SERVED_READS} reads");
            return Err(Error::refused(Refusal::TooMany, cause));
        }
        let valid = inquiry.asking_at(valid.unwrap_or(inquiry.view().moment()));
        read(inquiry, valid)
    })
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
}

/// Like [`get`](super::get()), and recorded even if it finds nothing or is ambiguous.
pub fn inquiry_get(session: &Session, request: InquiryGetRequest) -> Result<GetReply> {
    within(session, &request.inquiry, &request.valid, |inquiry, valid| {
        inquiry.check_may_read()?;
        let read = inquiry.look_up(&request.address, valid)?;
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
        }
    }
}

/// Ends an inquiry in a manifest marked `declared`, with the reads as they were served.
/// If the declaration is refused, the inquiry stays open for a better one.
pub fn seal_inquiry(session: &Session, request: SealInquiryRequest) -> Result<Manifest> {
    let name = request.name.or(session.reader.name().map(String::from));
    let name = name.ok_or_else(|| Error::input("`name` is missing"))?;
    let mut declared = Declaration::new(name, request.disposition, request.answer);
    declared = request.decision.into_iter().fold(declared, Declaration::decision);
    let question = request.question.map(|question| ("question".into(), question.into()));
    for (name, value) in request.input.into_iter().chain(question) {
        declared = declared.input(name, value);
    }
    for (name, value) in request.values {
        declared = declared.value(name, value);
    }
    for check in request.checks {
        declared = declared.check(check.id, check.passed, check.detail);
    }
    let slot = session.inquiries.find(&request.inquiry, client(session))?;
    let mut slot = locked(&slot);
    let parked = slot.as_mut().ok_or_else(gone)?;
    let manifest = parked.with(&session.store()?, |inquiry| declared.seal(inquiry.duplicate()))?;
    *slot = None;
    session.inquiries.remove(&request.inquiry);
    Ok(manifest)
}
