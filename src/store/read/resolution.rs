//! What a citation comes to.

use crate::model::{Address, Error, Result};

/// What a citation means in a view.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Resolution {
    /// An address with a visible version at some time, or something visible beneath it.
    One(Address),
    /// The provisions from one to another, in order.
    Range(Vec<Address>),
    Ambiguous(Vec<Address>),
    Unknown,
}

impl Resolution {
    pub(super) fn of(mut addresses: Vec<Address>) -> Self {
        addresses.sort();
        addresses.dedup();
        match addresses.len() {
            0 => Self::Unknown,
            1 => Self::One(addresses.swap_remove(0)),
            _ => Self::Ambiguous(addresses),
        }
    }

    /// Every address that it names, or could.
    pub fn all(self) -> Vec<Address> {
        match self {
            Self::One(address) => vec![address],
            Self::Range(addresses) | Self::Ambiguous(addresses) => addresses,
            Self::Unknown => Vec::new(),
        }
    }

    /// The address if there is one, and an error that lists the candidates if there are several.
    pub fn single(self, typed: &str) -> Result<Option<Address>> {
        match self {
            Self::One(address) => Ok(Some(address)),
            Self::Unknown => Ok(None),
            Self::Range(_) => Err(Error::input(format!("{typed:?} names several provisions"))
                .with_hint("name one of them")),
            Self::Ambiguous(candidates) => {
                let listed: Vec<_> = candidates.iter().map(Address::as_str).collect();
                Err(Error::input(format!("{typed:?} could mean {}", listed.join(" or ")))
                    .with_hint("name one of them exactly"))
            }
        }
    }
}
