//! Operations on a store.

use super::{
    Choices,
    model::{DAYS, End, Load, OwnDates, TREE, What, commit, compare},
};
use crate::Store;

const MAX_LOADS: usize = 16;

/// After any loads, repeals, retractions and reopenings, every view agrees with the slow model.
pub fn store(bytes: &[u8]) {
    let mut choices = Choices(bytes);
    let dir = tempfile::tempdir().unwrap();
    let mut store = Store::open(dir.path()).unwrap();
    let mut log = Vec::new();
    while !choices.is_empty() && log.len() < MAX_LOADS {
        match choices.below(8) {
            0 => {
                drop(store);
                store = Store::open(dir.path()).unwrap();
            }
            // A read between writes fills the caches that later reads must not be misled by.
            1 => compare(&store, &log, [log.len()].into_iter()),
            _ => _ = commit(&store, &mut log, load(&mut choices)),
        }
    }
    compare(&store, &log, [bytes.len() % (log.len() + 1), log.len()].into_iter());
    assert_eq!(store.check().unwrap(), Vec::<String>::new());
}

fn load(choices: &mut Choices) -> Load {
    let what = match choices.below(9) {
        8 => What::Commence(choices.below(TREE.len())),
        0..3 => What::Version(choices.below(TREE.len())),
        3 => What::Repeal(choices.below(TREE.len() + 1).checked_sub(1)),
        4 => What::Retract(1 + choices.below(4)),
        _ => {
            let named = 1 + choices.below((1 << TREE.len()) - 1);
            let names = std::array::from_fn(|at| named >> at & 1 == 1);
            let own = choices.flag().then(|| {
                let from = choices.below(DAYS - 3);
                OwnDates {
                    paragraph: choices.below(TREE.len()),
                    from,
                    until: DAYS.min(from + 1 + choices.below(2) * DAYS),
                }
            });
            What::Edition { names, partial: choices.flag(), own }
        }
    };
    let end = match choices.below(5) {
        0 => End::Forever,
        days @ 1..3 => End::After(days),
        _ => End::Open,
    };
    let (from, published) = (choices.below(DAYS - 3), choices.below(5).checked_sub(1));
    Load { what, from, end, published, secret: choices.flag() }
}
