//! A function's parameters, and matching arguments to them.

use super::ast::Name;

/// What a built-in function is called, and what it takes.
#[derive(Clone, Copy, Debug)]
pub struct Signature {
    pub name: &'static str,
    /// Parameter lists with `|` between them. A last parameter `name…` takes one value or more.
    pub forms: &'static str,
}

impl Signature {
    pub fn takes(&self, count: usize) -> bool {
        self.bind(&vec![(); count], &[]).is_some()
    }

    /// The first form that fits, with the values in its order.
    pub fn bind<T: Clone>(
        &self,
        values: &[T],
        names: &[Name],
    ) -> Option<(Vec<&'static str>, Vec<T>)> {
        // `before` has both (point, range) and (range, point), so the order written comes first.
        let as_written = |form: &&str| form.split(", ").eq(names.iter().map(|name| &**name));
        let forms = self.forms.split('|');
        forms.clone().filter(as_written).chain(forms).find_map(|form| {
            let mut parameters: Vec<_> = form.trim_end_matches('…').split(", ").collect();
            if form.ends_with('…') && names.is_empty() && values.len() > parameters.len() {
                parameters.resize(values.len(), parameters[parameters.len() - 1]);
            }
            arrange(&parameters, values, names).map(|values| (parameters, values))
        })
    }
}

/// The arguments in the order of `parameters`, if there is exactly one for each.
pub fn arrange<T: Clone>(parameters: &[&str], values: &[T], names: &[Name]) -> Option<Vec<T>> {
    if parameters.len() != values.len() {
        return None;
    }
    if names.is_empty() {
        return Some(values.to_vec());
    }
    let position = |parameter: &str| names.iter().position(|name| &**name == parameter);
    parameters.iter().map(|parameter| Some(values[position(parameter)?].clone())).collect()
}
