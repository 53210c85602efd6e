//! A file that a form sends, kept in memory between its preview and its commit.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use http_body_util::{BodyExt, Full};

use super::message::{Answer, Head, Refusal};
use crate::model::Hash;

const KEPT_FOR: Duration = Duration::from_secs(3600);
const MAX_KEPT: usize = 8;
const MAX_KEPT_FOR_ONE: usize = 2;

pub struct File {
    /// The hash of its name and bytes.
    pub id: String,
    pub name: String,
    pub bytes: Vec<u8>,
}

/// The fields of a form as a query string, and its file if it has one.
pub fn parse(head: &Head, body: Vec<u8>) -> Answer<(Vec<u8>, Option<Arc<File>>)> {
    let Ok(boundary) = multer::parse_boundary(head.header("content-type").unwrap_or_default())
    else {
        return Ok((body, None));
    };
    let body = Full::new(axum::body::Bytes::from(body)).into_data_stream();
    let mut parts = multer::Multipart::new(body, boundary);
    let read = async {
        let mut fields = form_urlencoded::Serializer::new(String::new());
        let mut file = None;
        while let Some(part) = parts.next_field().await? {
            let field = part.name().unwrap_or_default().to_string();
            match part.file_name().map(String::from) {
                None => _ = fields.append_pair(&field, &part.text().await?),
                // So a browser says that no file was chosen.
                Some(name) if name.is_empty() => {}
                Some(name) => {
                    let bytes = Vec::from(part.bytes().await?);
                    let id = Hash::of("upload", &[name.as_bytes(), &bytes]).to_string();
                    file = Some(Arc::new(File { id, name, bytes }));
                }
            }
        }
        Ok((fields.finish().into_bytes(), file))
    };
    let malformed =
        |cause: multer::Error| Refusal::new(400, format!("the form is malformed: {cause}"));
    tokio::runtime::Handle::current().block_on(read).map_err(malformed)
}

struct Kept {
    token: Hash,
    since: Instant,
    file: Arc<File>,
}

/// Oldest first. A file is found only by the token that sent it.
#[derive(Default)]
pub struct Uploads(Mutex<VecDeque<Kept>>);

impl Uploads {
    fn fresh(&self) -> MutexGuard<'_, VecDeque<Kept>> {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        all.retain(|it| it.since.elapsed() < KEPT_FOR);
        all
    }

    pub fn keep(&self, token: Hash, file: Arc<File>) {
        self.forget(token, &file.id);
        let mut all = self.fresh();
        let own = Vec::from_iter((0..all.len()).filter(|at| all[*at].token == token));
        if own.len() >= MAX_KEPT_FOR_ONE {
            all.remove(own[0]);
        } else if all.len() >= MAX_KEPT {
            all.pop_front();
        }
        all.push_back(Kept { token, since: Instant::now(), file });
    }

    pub fn get(&self, token: Hash, id: &str) -> Option<Arc<File>> {
        self.fresh()
            .iter()
            .find(|it| it.token == token && it.file.id == id)
            .map(|it| it.file.clone())
    }

    pub fn forget(&self, token: Hash, id: &str) {
        self.fresh().retain(|it| it.token != token || it.file.id != id);
    }
}
