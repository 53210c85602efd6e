//! The Hugging Face cache, which other programs share, and downloads into it.
//!
//! For the model `a/b`, `models--a--b/refs/main` names a commit, and `snapshots/COMMIT` beside it
//! holds the files. An empty file in `.no_exist/COMMIT` records that the model has no such file.

use std::{
    fs,
    io::{self, Read, Write},
    path::{Path, PathBuf},
    time::Duration,
};

use serde_json::Value;
use ureq::{
    Body,
    config::{Config, RedirectAuthHeaders},
    tls::{PemItem, RootCerts, TlsConfig, parse_pem},
};

use crate::model::{Error, Result};

const PATIENCE: Duration = Duration::from_secs(300);
const DOWNLOAD_PATIENCE: Duration = Duration::from_secs(2 * 3600);
const BYTES_PER_REPORT: u64 = 8 << 20;

/// The most that is read of a file, from the network or from disk.
pub fn max_bytes(file: &str) -> u64 {
    match file {
        "model.safetensors" => 4 << 30,
        "tokenizer.json" => 64 << 20,
        _ => 4 << 20,
    }
}

pub struct Hub {
    cache: Option<PathBuf>,
    endpoint: String,
    token: Option<String>,
    /// A file of roots to trust instead of the usual ones, as a company's mirror may need.
    certificates: Option<String>,
    is_offline: bool,
    may_download: bool,
}

impl Hub {
    pub fn from_environment(may_download: bool) -> Self {
        Self::new(may_download, &|name| std::env::var(name).ok().filter(|value| !value.is_empty()))
    }

    pub fn new(may_download: bool, variable: &dyn Fn(&str) -> Option<String>) -> Self {
        let path = |name| variable(name).map(PathBuf::from);
        let caches = path("XDG_CACHE_HOME").or_else(|| Some(std::env::home_dir()?.join(".cache")));
        let home = path("HF_HOME").or_else(|| Some(caches?.join("huggingface")));
        let endpoint = variable("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".into());
        let offline = variable("HF_HUB_OFFLINE").unwrap_or_default().to_lowercase();
        let is_offline = ["1", "on", "true", "yes"].contains(&offline.as_str());
        Self {
            cache: path("HF_HUB_CACHE").or_else(|| Some(home?.join("hub"))),
            endpoint: endpoint.trim_end_matches('/').into(),
            token: variable("HF_TOKEN"),
            certificates: variable("SSL_CERT_FILE"),
            is_offline,
            may_download: may_download && !is_offline,
        }
    }

    /// A cached model stays at its commit, since newer weights would not match a store's vectors.
    pub fn snapshot<'a>(
        &'a self,
        name: &'a str,
        progress: &'a dyn Fn(&str),
    ) -> Result<Snapshot<'a>> {
        if !is_model_name(name) {
            return Err(Error::input("this is neither a folder nor a Hugging Face name")
                .with_hint("a name looks like sentence-transformers/all-MiniLM-L6-v2"));
        }
        let cache = self.cache.as_ref().ok_or_else(|| {
            Error::input("there is no home folder for the Hugging Face cache")
                .with_hint("set HF_HOME")
        })?;
        let folder = cache.join(format!("models--{}", name.replace('/', "--")));
        let main = folder.join("refs/main");
        let commit = match fs::read_to_string(&main) {
            Ok(commit) if is_commit(commit.trim()) => commit.trim().into(),
            _ if self.may_download => {
                let commit = self.newest_commit(name)?;
                save(&main, |file| file.write_all(commit.as_bytes()))?;
                commit
            }
            _ => {
                let cause = format!("it is no folder, and is not cached in {}", cache.display());
                return Err(Error::input(cause).with_hint(self.hint(name)));
            }
        };
        Ok(Snapshot { hub: self, name, folder, commit, progress })
    }

    fn hint(&self, name: &str) -> String {
        if self.is_offline {
            "HF_HUB_OFFLINE forbids a download; unset it, or set HF_HOME to a cache with the model"
                .into()
        } else {
            format!("`knowable embed {name}` downloads it, and HF_HOME says where the cache is")
        }
    }

    fn newest_commit(&self, name: &str) -> Result<String> {
        let mut body = self.get(&format!("api/models/{name}"))?.ok_or_else(|| {
            Error::input(format!("it is no folder, and {} has no such model", self.endpoint))
                .with_hint("give the whole name, such as sentence-transformers/all-MiniLM-L6-v2")
        })?;
        let reply = body.read_to_vec().map_err(|error| self.unreachable(error))?;
        let reply: Value = serde_json::from_slice(&reply).unwrap_or_default();
        let commit = reply["sha"].as_str().filter(|commit| is_commit(commit));
        commit.map(String::from).ok_or_else(|| self.unreachable("its reply names no commit"))
    }

    /// `None` if there is nothing at `path`.
    fn get(&self, path: &str) -> Result<Option<Body>> {
        let config = Config::builder()
            .tls_config(self.tls()?)
            .timeout_connect(Some(PATIENCE))
            .timeout_recv_response(Some(PATIENCE))
            .timeout_recv_body(Some(DOWNLOAD_PATIENCE))
            // Large files come from another host, which must not see the token.
            .redirect_auth_headers(RedirectAuthHeaders::SameHost);
        let mut request = config.build().new_agent().get(format!("{}/{path}", self.endpoint));
        if let Some(token) = &self.token {
            request = request.header("Authorization", format!("Bearer {}", token.trim()));
        }
        match request.call() {
            Ok(response) => Ok(Some(response.into_body())),
            Err(ureq::Error::StatusCode(404)) => Ok(None),
            Err(ureq::Error::StatusCode(status @ (401 | 403))) => {
                Err(Error::input(format!("{} refused it with status {status}", self.endpoint))
                    .with_hint("check the name; a private or gated model needs HF_TOKEN"))
            }
            Err(error) => Err(self.unreachable(error)),
        }
    }

    fn tls(&self) -> Result<TlsConfig> {
        let Some(path) = &self.certificates else { return Ok(TlsConfig::default()) };
        let pem =
            fs::read(path).map_err(|error| Error::input(error.to_string()).at("SSL_CERT_FILE"))?;
        let roots = parse_pem(&pem).filter_map(|item| match item {
            Ok(PemItem::Certificate(certificate)) => Some(certificate),
            _ => None,
        });
        let roots = RootCerts::new_with_certs(&Vec::from_iter(roots));
        Ok(TlsConfig::builder().root_certs(roots).build())
    }

    fn unreachable(&self, cause: impl std::fmt::Display) -> Error {
        Error::input(format!("cannot download from {}: {cause}", self.endpoint))
            .with_hint("try again, set HF_ENDPOINT to a mirror, or name a folder with the model")
    }
}

/// One commit of one model, as far as the cache holds it.
pub struct Snapshot<'a> {
    hub: &'a Hub,
    name: &'a str,
    folder: PathBuf,
    commit: String,
    progress: &'a dyn Fn(&str),
}

impl Snapshot<'_> {
    /// Where `file` lies if the model has it, after a download if one is needed and allowed.
    pub fn fetch(&self, file: &str) -> Result<PathBuf> {
        let path = self.path("snapshots", file);
        if self.hub.may_download && !path.exists() && !self.is_known_to_lack(file) {
            match self.hub.get(&format!("{}/resolve/{}/{file}", self.name, self.commit))? {
                Some(body) => save(&path, |target| self.download(file, body, target))?,
                None => save(&self.path(".no_exist", file), |_| Ok(()))?,
            }
        }
        Ok(path)
    }

    pub fn is_known_to_lack(&self, file: &str) -> bool {
        self.path(".no_exist", file).exists()
    }

    /// How to get the files that are not cached.
    pub fn hint(&self) -> String {
        self.hub.hint(self.name)
    }

    fn path(&self, area: &str, file: &str) -> PathBuf {
        self.folder.join(area).join(&self.commit).join(file)
    }

    fn download(&self, file: &str, body: Body, target: &mut fs::File) -> io::Result<()> {
        let total = body.content_length().map(|bytes| format!(" of {}", bytes / 1_000_000));
        let total = total.unwrap_or_default();
        let mut reader = body.into_with_config().limit(max_bytes(file)).reader();
        let mut done = 0;
        (self.progress)(&format!("Downloading {file}"));
        loop {
            let copied = io::copy(&mut reader.by_ref().take(BYTES_PER_REPORT), target)?;
            if copied < BYTES_PER_REPORT {
                return Ok(());
            }
            done += copied;
            (self.progress)(&format!("Downloading {file}: {}{total} MB", done / 1_000_000));
        }
    }
}

/// The file appears whole or not at all, since whatever is in the cache is taken to be complete.
fn save(path: &Path, write: impl FnOnce(&mut fs::File) -> io::Result<()>) -> Result<()> {
    let attempt = || -> io::Result<()> {
        let folder = path.parent().expect("a path within the cache");
        fs::create_dir_all(folder)?;
        // Unlike the default for temporary files, this lets other users of the cache read it.
        let mut draft = tempfile::Builder::new().make_in(folder, |at| fs::File::create_new(at))?;
        write(draft.as_file_mut())?;
        draft.as_file().sync_all()?;
        draft.persist(path)?;
        Ok(())
    };
    attempt().map_err(|error| {
        Error::input(format!("cannot download to {}: {error}", path.display()))
            .with_hint("try again, or set HF_HOME to a folder with room that you may write to")
    })
}

/// Names and commits become parts of paths and URLs, so they may hold nothing like `..` or `?`.
fn is_model_name(name: &str) -> bool {
    let is_part = |part: &str| {
        part.starts_with(|first: char| first.is_ascii_alphanumeric())
            && part.chars().all(|it| it.is_ascii_alphanumeric() || "-_.".contains(it))
    };
    name.len() <= 200 && name.split('/').count() <= 2 && name.split('/').all(is_part)
}

fn is_commit(text: &str) -> bool {
    text.len() == 40 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
