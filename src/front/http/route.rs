//! What can be asked, by whom, and with what. Dispatch and the OpenAPI document both read this.

use super::{
    call::Call,
    http::{Answer, Head, Refusal},
    tokens::Role,
};

/// A query parameter or a field of a JSON body: its name, its type, and what it means.
/// The type is JSON Schema's, or `strings` for a list of them; a `!` after it makes it required.
pub type Field = (&'static str, &'static str, &'static str);

#[derive(Clone, Copy)]
pub enum Body {
    None,
    Json(&'static [Field]),
    File,
    Form,
}

#[derive(Clone, Copy)]
pub struct Route {
    /// The method and the path, in which `{id}` stands for one segment.
    pub line: &'static str,
    pub summary: &'static str,
    pub role: Role,
    pub query: &'static [&'static [Field]],
    pub body: Body,
    /// The keys of a JSON answer, or the media type of another.
    pub gives: &'static str,
    pub handler: fn(&Call) -> Answer,
}

impl Route {
    pub const fn new(line: &'static str, handler: fn(&Call) -> Answer) -> Self {
        Self {
            line,
            summary: "",
            role: Role::Read,
            query: &[],
            body: Body::None,
            gives: "",
            handler,
        }
    }

    pub const fn about(self, summary: &'static str, gives: &'static str) -> Self {
        Self { summary, gives, ..self }
    }

    pub const fn query(self, query: &'static [&'static [Field]]) -> Self {
        Self { query, ..self }
    }

    pub const fn writes(self, role: Role, body: Body) -> Self {
        Self { role, body, ..self }
    }

    pub fn method_and_path(&self) -> (&'static str, &'static str) {
        self.line.split_once(' ').unwrap_or_default()
    }

    pub fn parameters(&self) -> impl Iterator<Item = &'static Field> {
        self.query.iter().copied().flatten()
    }

    /// What `path` has for `{id}`, if it is this route's path.
    fn id_in<'a>(&self, path: &'a str) -> Option<&'a str> {
        let own = self.method_and_path().1;
        let Some((before, after)) = own.split_once("{id}") else {
            return (own == path).then_some("");
        };
        let id = path.strip_prefix(before)?.strip_suffix(after)?;
        (!id.is_empty() && !id.contains('/')).then_some(id)
    }
}

/// The route that `head` asks for, and its id.
pub fn find(routes: &'static [Route], head: &Head) -> Answer<(&'static Route, String)> {
    let method = if head.method == "HEAD" { "GET" } else { &head.method };
    let mut refusal = Refusal::new(404, "there is nothing at this path");
    for route in routes {
        match (route.id_in(&head.path), route.method_and_path().0) {
            (Some(id), own) if own == method => return Ok((route, id.into())),
            (Some(_), own) => refusal = Refusal::new(405, format!("this path takes {own}")),
            (None, _) => {}
        }
    }
    Err(refusal)
}

pub const TIMES: &[Field] = &[
    ("valid", "string", "What was in force then; a date means its start. The default is now"),
    ("known", "string", "Only what had been published by then; a date means its end"),
    ("recorded", "string", "Only what the store had recorded by then; a date means its end"),
    ("at_commit", "integer", "Only what the store held after that commit"),
];

pub const PAGING: &[Field] = &[
    ("limit", "integer", "How many entries, from 1 to 1000. The default is 1000"),
    ("offset", "integer", "How many to skip: the `next` of the page before"),
];

pub const ADDRESS: &[Field] = &[("address", "string!", "An address or a citation")];

pub const SEARCH: &[Field] = &[
    ("q", "string!", "Words, and \"quoted phrases\" that must match"),
    ("top", "integer", "How many hits, up to 1000. The default is 10"),
    ("source", "string", "Only hits from this source"),
];

pub const SIDES: &[Field] = &[
    ("from", "string", "The earlier valid time"),
    ("to", "string", "The later valid time"),
    ("from_known", "string", "The earlier side as known then"),
    ("to_known", "string", "The later side as known then"),
    ("from_commit", "integer", "The earlier side as held after that commit"),
    ("to_commit", "integer", "The later side as held after that commit"),
];

pub const WHICH: &[Field] = &[
    ("playbook", "string", "Only decisions of the playbook with this name"),
    ("input", "strings", "Only decisions with this input, as NAME=VALUE"),
    ("disposition", "string", "Only decisions sealed with this disposition"),
    ("decision", "string", "Only decisions sealed with this word of the playbook's"),
    ("since", "string", "Only decisions sealed at or after this time"),
    ("until", "string", "Only decisions sealed by this time"),
];

pub const IMPACT: &[Field] = &[
    ("address", "string", "Only changes at or beneath this address"),
    ("commit", "integer", "Only what this commit changed"),
    ("open", "boolean", "Only decisions that nobody has closed, or that have reopened"),
    ("outcome", "strings", "Only `changed`, `needs_review` or `same`"),
];

pub const AGAINST: &[Field] =
    &[("against", "string", "The earlier judgment. The default is the one that this follows")];
