//! Where a reader of the feed has got to.
//!
//! A cursor lets its holder learn which addresses they have lost the right to see. So it is signed:
//! nobody can claim to have read at a time when they did not.

use data_encoding::HEXLOWER;
use serde::{Deserialize, Serialize};

use crate::{
    model::{Access, Address, Error, Hash, Instant, Result},
    store::{
        disk::{decode, encode, lost},
        log::{Controls, Logged},
        read::{as_of::AsOf, view::View},
    },
};

const SIGNATURE_BYTES: usize = 16;

/// All that fixes which passages a reader is shown.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Standpoint {
    pub commit: u64,
    pub known: Instant,
    pub valid: Instant,
    /// The commit whose grants, restrictions and erasures applied.
    pub access: u64,
    /// False if the reader only named a commit, and may never have read there.
    pub is_proven: bool,
}

impl Standpoint {
    pub fn of(view: &View) -> Self {
        Self {
            commit: view.pin().commit,
            known: view.scope().known,
            valid: view.valid(),
            access: view.scope().access.commit,
            is_proven: true,
        }
    }

    /// What the reader of `present` was shown from here, less what has been erased since.
    pub fn view(&self, present: &View) -> Result<View> {
        let reader = present.scope().access.reader.clone();
        let mut grants = Controls::at(present.tables(), self.access)?.grants;
        let grants = reader.as_ref().and_then(|name| grants.remove(name)).unwrap_or_default();
        let access = Access { reader, grants, commit: self.access };
        present.reopen(&AsOf::commit(self.commit).known(self.known), &access)
    }
}

/// A run of addresses that the copy holds as they were seen from one standpoint.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stretch {
    /// Its last address. The final stretch has none.
    pub through: Option<Address>,
    /// None if the copy holds nothing there.
    pub seen: Option<Standpoint>,
}

/// What an outside copy holds. It has one stretch, except between two pages.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Cursor {
    /// The copy is only of what lies at or beneath this.
    pub(crate) within: Option<Address>,
    pub(super) stretches: Vec<Stretch>,
}

impl Cursor {
    /// That of an empty copy.
    pub(crate) fn start(within: Option<Address>) -> Self {
        Self { within, stretches: vec![Stretch { through: None, seen: None }] }
    }

    /// That of a copy made at `commit`, of what was in force at `valid` or else at that time.
    pub(crate) fn after_commit(
        view: &View,
        commit: u64,
        valid: Option<Instant>,
        within: Option<Address>,
    ) -> Result<Self> {
        view.check_has_commit(commit)?;
        let recorded = view.tables().commit(commit)?.recorded;
        let seen = Standpoint {
            commit,
            known: view.scope().known,
            valid: valid.unwrap_or(recorded),
            access: commit,
            is_proven: false,
        };
        Ok(Self { within, stretches: vec![Stretch { through: None, seen: Some(seen) }] })
    }

    pub(crate) fn to_text(&self, view: &View) -> Result<String> {
        let signature = self.signature(view)?;
        Ok(HEXLOWER.encode(&[&signature.0[..SIGNATURE_BYTES], &encode(self)].concat()))
    }

    pub(crate) fn from_text(text: &str, view: &View) -> Result<Self> {
        let foreign = || {
            Error::input("this cursor was not given to this reader by this store")
                .at_option("cursor")
                .with_hint("pass it on unchanged; or empty your copy and start without one")
        };
        let bytes = HEXLOWER.decode(text.trim().as_bytes()).map_err(|_| foreign())?;
        let (stated, packed) = bytes.split_at_checked(SIGNATURE_BYTES).ok_or_else(foreign)?;
        let cursor: Self = decode(packed).map_err(|_| foreign())?;
        if cursor.last_commit() >= view.tables().head()?.commits {
            return Err(foreign());
        }
        // Comparing hashes of the two takes a time that tells nothing of the right one.
        let digest = |signature: &[u8]| Hash::of("cursor", &[signature]);
        let is_signed = digest(stated) == digest(&cursor.signature(view)?.0[..SIGNATURE_BYTES]);
        is_signed.then_some(cursor).ok_or_else(foreign)
    }

    fn last_commit(&self) -> u64 {
        let seen = self.stretches.iter().filter_map(|stretch| stretch.seen);
        seen.map(|it| it.access.max(it.commit)).max().unwrap_or(0)
    }

    /// The key is the salt of the log's first record, which every replica has and no reader is shown.
    /// The root ties the cursor to one history, since a restored backup may go on differently.
    fn signature(&self, view: &View) -> Result<Hash> {
        let Logged::Kept { salt, .. } = view.tables().logged(0)? else {
            return Err(lost("record 0"));
        };
        let root = view.tables().commit(self.last_commit())?.root;
        let stated = encode(&(&view.scope().access.reader, self));
        Ok(Hash::of("cursor", &[&salt, &root.0, &stated]))
    }
}

impl View {
    pub(crate) fn check_has_commit(&self, commit: u64) -> Result<()> {
        match commit <= self.pin().commit {
            true => Ok(()),
            false => Err(Error::input(format!("there is no commit {commit}"))
                .with_hint(format!("the last is {}", self.pin().commit))),
        }
    }
}
