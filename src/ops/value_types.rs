//! The FEEL types of a decision's values, which its JSON drops and Python wants back.

use super::session::Session;
use crate::{
    decide::playbook::{Manifest, typed_values},
    inquiry::Frozen,
    model::{Hash, Result},
    rules::feel::Scope,
    store::AsOf,
};

/// Empty where there is no playbook to run again, so that the values stay text.
pub(crate) fn value_types(manifest: &Manifest) -> Scope {
    let mut evidence = Frozen::new(manifest.sealed.record.reads.clone());
    typed_values(&manifest.body, &mut evidence).unwrap_or_default()
}

/// The types as sealed, and as the decision comes out on the session's knowledge.
pub(crate) fn value_types_then_and_now(session: &Session, id: Hash) -> Result<[Scope; 2]> {
    let view = session.view()?;
    let Some(Ok(manifest)) = view.record(&id.to_string())?.map(Manifest::from_sealed) else {
        return Ok(Default::default());
    };
    let today = AsOf::commit(view.pin().commit).known(view.scope().known);
    let today = view.reopen(&today, &manifest.body.scope.access)?;
    let now = typed_values(&manifest.body, &mut today.inquiry()).unwrap_or_default();
    Ok([value_types(&manifest), now])
}
