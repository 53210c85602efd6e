//! What can be asked, by whom, and with what. Dispatch and the OpenAPI document both read this.

use schemars::JsonSchema;
use serde_json::{Map, Value};

use super::{
    call::{Call, Params},
    message::{Answer, Head, Refusal},
};
use crate::{
    model::{Error, Result},
    ops::{self, Operation, Paging, Parameters, Role, parts::parse_json},
};

pub enum Body {
    None,
    Json(Parameters),
    File,
    Form,
    /// A form that may hold a file.
    Upload,
}

/// The fields that a URL spells otherwise than a request does.
const SPELLINGS: [(&str, &str); 2] = [("query", "q"), ("labels", "label")];

type Handler = fn(&Call) -> Answer;

pub struct Route {
    /// The method and the path, in which `{id}` stands for one segment.
    pub line: &'static str,
    pub role: Role,
    pub operation: Option<&'static Operation>,
    pub query: Parameters,
    pub body: Body,
    /// The list in the reply that is cut into pages, if there is one.
    pub list: Option<&'static str>,
    /// The media type of a reply that is not the operation's JSON, and a summary of it.
    pub file: Option<(&'static str, &'static str)>,
    pub handler: Handler,
}

impl Route {
    pub fn new(line: &'static str, handler: Handler) -> Self {
        Self {
            line,
            role: Role::Read,
            operation: None,
            query: Parameters::default(),
            body: Body::None,
            list: None,
            file: None,
            handler,
        }
    }

    /// This route, with the role and all the parameters of the operation called `name` in its query.
    pub fn like(self, name: &str) -> Self {
        let operation = ops::operation(name).expect("the catalogue has it");
        let role = operation.role.expect("servers offer it");
        let query = operation.parameters().spelt(self.id_field(), "");
        let query = SPELLINGS
            .into_iter()
            .fold(query, |query, (name, spelling)| query.spelt(name, spelling));
        Self { role, operation: Some(operation), query, ..self }
    }

    /// This route, with the request in a JSON body and only the times in its query.
    pub fn json(self) -> Self {
        let operation = self.operation.expect("it is an operation's route");
        let body = Body::Json(operation.request.clone().spelt(self.id_field(), ""));
        Self { query: operation.times.clone(), body, ..self }
    }

    pub fn taking<T: JsonSchema>(self) -> Self {
        Self { query: self.query.and(Parameters::of::<T>()), ..self }
    }

    pub fn without(self, names: &[&str]) -> Self {
        Self { query: names.iter().fold(self.query, |query, name| query.spelt(name, "")), ..self }
    }

    pub fn paged(self, list: &'static str) -> Self {
        Self { list: Some(list), ..self.taking::<Paging>() }
    }

    pub fn form(self, role: Role) -> Self {
        Self { role, body: Body::Form, ..self }
    }

    pub fn upload(self) -> Self {
        Self { role: Role::Write, body: Body::Upload, ..self }
    }

    pub fn method_and_path(&self) -> (&'static str, &'static str) {
        self.line.split_once(' ').unwrap_or_default()
    }

    /// The field of the request that `{id}` gives, or nothing.
    fn id_field(&self) -> &'static str {
        match self.line.split_once("/{id}") {
            Some((above, _)) if above.ends_with("inquiries") => "inquiry",
            Some(_) => "id",
            None => "",
        }
    }

    /// The request's fields and times, from the path, the query and a JSON body.
    pub fn arguments(&self, id: &str, query: &Params, body: &[u8]) -> Result<Map<String, Value>> {
        let mut arguments = query.typed_by(&self.query)?;
        self.query.check(&mut arguments)?;
        for (name, spelling) in SPELLINGS {
            let value = arguments.remove(spelling);
            arguments.extend(value.map(|value| (name.into(), value)));
        }
        if let Body::Json(parameters) = &self.body {
            let text = str::from_utf8(body).map_err(|_| Error::input("it is not UTF-8"));
            let json = text.and_then(parse_json).map_err(|error| error.at("the body"))?;
            let Value::Object(mut fields) = json else {
                return Err(Error::input("it must be a JSON object").at("the body"));
            };
            parameters.check(&mut fields)?;
            arguments.extend(fields);
        }
        arguments.extend((!id.is_empty()).then(|| (self.id_field().into(), id.into())));
        Ok(arguments)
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
