//! A browser's session: its cookie, and what its forms carry.

use super::{
    call::{App, Call},
    message::{Answer, Head, Response},
};
use crate::{model::Hash, ops::hash_secret};

/// Browsers share cookies between the ports of a host, so each server names its own.
fn cookie_name(app: &App) -> String {
    format!("knowable_{}", app.settings.address.port())
}

pub fn cookie<'a>(app: &App, head: &'a Head) -> Option<&'a str> {
    let mut pairs = head.header("cookie")?.split(';').filter_map(|it| it.trim().split_once('='));
    pairs.find(|(name, _)| *name == cookie_name(app)).map(|(_, value)| value)
}

pub fn signed_in_token(app: &App, head: &Head) -> Option<Hash> {
    let cookie = hash_secret(cookie(app, head)?);
    app.signed_in().iter().find(|(own, _)| *own == cookie).map(|(_, token)| *token)
}

/// What a form carries to show that one of this session's pages sent it.
pub fn proof(app: &App, head: &Head) -> String {
    Hash::of("form", &[cookie(app, head).unwrap_or_default().as_bytes()]).to_string()
}

pub fn set_cookie(app: &App, head: &Head, value: &str, to: &str) -> Response {
    let secure = if head.header("x-forwarded-proto") == Some("https") { "; Secure" } else { "" };
    let cookie = format!("{}={value}; Path=/; HttpOnly; SameSite=Lax{secure}", cookie_name(app));
    Response::redirect(to).header("Set-Cookie", &cookie)
}

/// `path` if it leads to this server, else the first page.
pub fn local(path: Option<&str>) -> &str {
    let plain = |path: &&str| path.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
    path.filter(|path| path.starts_with('/') && !path.starts_with("//"))
        .filter(plain)
        .unwrap_or("/")
}

pub fn sign_out(call: &Call) -> Answer {
    let cookie = cookie(call.app, call.head).map(hash_secret);
    call.app.signed_in().retain(|(own, _)| Some(*own) != cookie);
    Ok(set_cookie(call.app, call.head, "; Max-Age=0", "/signin"))
}
