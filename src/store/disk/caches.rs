//! Where higher layers keep what they have worked out for a store or a view.

use std::{
    any::Any,
    sync::{Arc, Mutex},
};

use super::tables::locked;

/// At most one value of each type.
#[derive(Default)]
pub struct Caches(Mutex<Vec<Arc<dyn Any + Send + Sync>>>);

impl Caches {
    /// The value of this type, which starts as its default.
    pub fn get<T: Any + Default + Send + Sync>(&self) -> Arc<T> {
        let mut all = locked(&self.0);
        let found = all.iter().find_map(|cache| cache.clone().downcast().ok());
        found.unwrap_or_else(|| {
            let new = Arc::<T>::default();
            all.push(new.clone());
            new
        })
    }
}
