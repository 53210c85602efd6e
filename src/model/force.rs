//! A provision's own dates, which narrow those of its edition.

use serde::{Deserialize, Serialize};

use super::{Instant, Span};

/// What a file says of when one provision, and all beneath it, is in force.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Force {
    pub from: Option<Instant>,
    /// Excluded.
    pub to: Option<Instant>,
    /// It is in force on no date, for this cause, such as `repealed`.
    pub status: Option<String>,
}

impl Force {
    /// The status of what is to start on a day that has not been fixed.
    pub const PENDING: &str = "not yet in force";

    /// None if it says nothing.
    pub fn dated(from: Option<Instant>, to: Option<Instant>) -> Option<Self> {
        from.or(to).map(|_| Self { from, to, status: None })
    }

    pub fn never(status: &str) -> Self {
        Self { status: Some(status.into()), ..Self::default() }
    }

    pub fn span(&self) -> Span {
        let from = self.from.unwrap_or(Instant::MIN);
        Span::new(from, if self.status.is_some() { Some(from) } else { self.to })
    }

    /// In force only where both are.
    pub fn within(&self, outer: &Self) -> Self {
        Self {
            from: self.from.max(outer.from),
            to: self.to.into_iter().chain(outer.to).min(),
            status: self.status.clone().or_else(|| outer.status.clone()),
        }
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        !self.span().intersect(other.span()).is_empty()
    }

    /// Why it is not in force at `valid`, to follow its address.
    pub fn excuse(&self, valid: Instant) -> String {
        match (&self.status, self.from, self.to) {
            (Some(status), ..) if status == Self::PENDING => {
                format!("is {status}, and has no date yet")
            }
            (Some(status), ..) => format!("is marked as {status}"),
            (_, Some(from), _) if valid < from => format!("starts on {}", from.date()),
            (.., to) => format!("ceased to be in force on {}", to.unwrap_or(valid).date()),
        }
    }
}
