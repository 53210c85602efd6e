//! Who is asking, and whether they may. All of this is settled before a body is read.

use serde_json::Map;

use super::{
    api,
    call::{App, Call, Params},
    cookies::{cookie, local, proof, set_cookie, signed_in_token},
    message::{Answer, Head, Refusal, Response, Settings},
    openapi, pages,
    route::{self, Body, Route},
    uploads,
};
use crate::{
    model::Hash,
    ops::{self, Token, hash_secret, parts::word},
};

const MAX_BODY_BYTES: usize = 1 << 20;
const MAX_SIGN_IN_BYTES: usize = 16 << 10;
/// Beyond this many for one token, its oldest session ends.
const MAX_SESSIONS: usize = 32;

pub enum Admitted {
    Public(fn(&App, &Head, &[u8]) -> Answer),
    To(&'static Route, String, Token),
}

fn is_api(head: &Head) -> bool {
    head.path == "/v1" || head.path.starts_with("/v1/")
}

pub fn admit(app: &App, head: &Head) -> Answer<Admitted> {
    head.check_unambiguous()?;
    check_host(&app.settings, head)?;
    let reads = matches!(head.method.as_str(), "GET" | "HEAD");
    if !reads && is_cross_site(head) {
        return Err(Refusal::new(403, "the request comes from another site"));
    }
    match (reads, head.path.as_str()) {
        (true, "/openapi.json") => {
            return Ok(Admitted::Public(|_, _, _| Ok(Response::json(&openapi::document()))));
        }
        (true, path) if path.starts_with("/assets/") => return Ok(Admitted::Public(pages::asset)),
        (_, "/signin") => return Ok(Admitted::Public(sign_in)),
        _ => {}
    }
    // The API ignores cookies, so that no browser can be made to call it.
    let (routes, hash) = match is_api(head) {
        true => (&*api::ROUTES, bearer(head)),
        false => (&*pages::ROUTES, bearer(head).or_else(|| signed_in_token(app, head))),
    };
    let token = hash.map(|hash| ops::live_token(&app.session, hash)).transpose()?.flatten();
    let token = token.ok_or_else(|| {
        Refusal::new(401, "a valid token is needed")
            .hint("send `Authorization: Bearer TOKEN`; `knowable token create` makes one")
    })?;
    if !app.is_within_rate(token.hash) {
        let cause =
            format!("a token may make {} requests a minute", app.settings.requests_a_minute);
        return Err(
            Refusal::new(429, cause).hint("wait, or start the server with a higher --rate-limit")
        );
    }
    let (route, id) = route::find(routes, head)?;
    if token.role < route.role {
        let (needed, held) = (word(route.role), word(token.role));
        return Err(Refusal::new(403, format!("this needs the role {needed}; yours is {held}")));
    }
    Ok(Admitted::To(route, id, token))
}

impl Admitted {
    pub fn max_body_bytes(&self, settings: &Settings) -> usize {
        match self {
            Self::Public(_) => MAX_SIGN_IN_BYTES,
            Self::To(Route { body: Body::File | Body::Upload, .. }, ..) => {
                settings.max_upload_bytes
            }
            Self::To(..) => MAX_BODY_BYTES,
        }
    }

    pub fn answer(self, app: &App, head: &Head, body: Vec<u8>) -> Answer {
        let (route, id, token) = match self {
            Self::Public(handler) => return handler(app, head, &body),
            Self::To(route, id, token) => (route, id, token),
        };
        let mut call = call_to(route, app, head, id, token);
        if matches!(route.body, Body::Form | Body::Upload) {
            let (fields, file) = uploads::parse(head, body)?;
            call.sent = Params::parse(&fields);
            call.file = file;
            let given = call.sent.get("proof").map(hash_secret);
            if cookie(app, head).is_none() || given != Some(hash_secret(&proof(app, head))) {
                return Err(Refusal::new(403, "the form is not from this session's own pages")
                    .hint("go back, reload the page, and send it again"));
            }
        } else {
            call.body = body;
        }
        match run(route, &mut call) {
            Err(refusal) if !is_api(head) => Ok(shown_again(call, refusal)),
            answer => answer,
        }
    }
}

fn call_to<'a>(route: &Route, app: &'a App, head: &'a Head, id: String, token: Token) -> Call<'a> {
    Call {
        app,
        head,
        token,
        id,
        query: Params::parse(head.query.as_bytes()),
        body: Vec::new(),
        sent: Params::default(),
        file: None,
        refusal: None,
        operation: route.operation,
        list: route.list,
        arguments: Map::new(),
    }
}

fn run(route: &Route, call: &mut Call) -> Answer {
    call.arguments = route.arguments(&call.id, &call.query, &call.body)?;
    (route.handler)(call)
}

/// The page that a refused form came from, with the refusal and what was typed; else the refusal alone.
fn shown_again(call: Call, refusal: Refusal) -> Response {
    let alone = pages::refused(&call, &refusal);
    let Some(head) = call.sent.get("from").map(|from| call.head.getting(from)) else {
        return alone;
    };
    let found = route::find(&pages::ROUTES, &head).ok();
    let Some((route, id)) = found.filter(|(route, _)| route.role <= call.token.role) else {
        return alone;
    };
    let status = refusal.status;
    let page = call_to(route, call.app, &head, id, call.token);
    let mut page = Call { sent: call.sent, refusal: Some(refusal), ..page };
    run(route, &mut page).map_or(alone, |page| page.status(status))
}

/// A refusal in the form that its asker reads.
pub fn refused(head: &Head, refusal: &Refusal) -> Response {
    match (is_api(head), refusal.status) {
        (true, _) => refusal.to_json(),
        // A form cannot be sent again by a redirect.
        (false, 401) if head.method == "POST" => pages::sign_in("/", None),
        (false, 401) => pages::sign_in(&format!("{}?{}", head.path, head.query), None),
        (false, _) => pages::bare_refusal(refusal),
    }
}

/// Another site's name can be pointed at this machine, and its pages would then be same-origin.
fn check_host(settings: &Settings, head: &Head) -> Answer<()> {
    let given = head.header("host").unwrap_or_default();
    let is_port = |port: &str| port.bytes().all(|byte| byte.is_ascii_digit());
    let name = given.rsplit_once(':').filter(|(_, port)| is_port(port)).map_or(given, |it| it.0);
    let name = name.trim_matches(['[', ']']);
    let own = settings.address.ip().to_string();
    let mut allowed = ["localhost", "127.0.0.1", "::1", &own].into_iter();
    let is_it = |host: &str| host.eq_ignore_ascii_case(name);
    match allowed.any(is_it) || settings.hosts.iter().any(|host| is_it(host)) {
        true => Ok(()),
        false => Err(Refusal::new(403, "this server does not answer to that host name")
            .hint("start it with --allow-host NAME")),
    }
}

/// Browsers say where a request comes from; other clients say nothing.
fn is_cross_site(head: &Head) -> bool {
    let host = |origin: &str| origin.split_once("://").map(|it| it.1) == head.header("host");
    head.header("sec-fetch-site").is_some_and(|site| !matches!(site, "same-origin" | "none"))
        || head.header("origin").is_some_and(|origin| !host(origin))
}

fn bearer(head: &Head) -> Option<Hash> {
    let (scheme, secret) = head.header("authorization")?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| hash_secret(secret.trim()))
}

fn sign_in(app: &App, head: &Head, body: &[u8]) -> Answer {
    let given = Params::parse(if head.method == "POST" { body } else { head.query.as_bytes() });
    let next = local(given.get("next"));
    let Some(secret) = given.get("token") else {
        return Ok(pages::sign_in(next, None));
    };
    let Some(token) = ops::live_token(&app.session, hash_secret(secret))? else {
        return Ok(pages::sign_in(next, Some("That token is unknown, expired or revoked.")));
    };
    // Another site must not be able to sign a visitor in as someone else.
    if is_cross_site(head) {
        return Ok(pages::confirm_sign_in(token.holder(), secret, next));
    }
    let cookie = ops::random_secret()?;
    let sessions = &mut *app.signed_in();
    let is_own = |session: &(Hash, Hash)| session.1 == token.hash;
    if sessions.iter().filter(|it| is_own(it)).count() >= MAX_SESSIONS {
        sessions.iter().position(is_own).and_then(|oldest| sessions.remove(oldest));
    }
    sessions.push_back((hash_secret(&cookie), token.hash));
    Ok(set_cookie(app, head, &cookie, next))
}
