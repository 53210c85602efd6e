//! Which section does a new one lie in?

use super::{
    number::{Kind, Number, gap},
    unit::{Unit, is_title},
};

const MAX_DEPTH: usize = 16;

/// The units that opened the sections now open, outermost first, each with its node.
#[derive(Default)]
pub struct OpenSections<'a>(Vec<(usize, &'a Unit)>);

impl<'a> OpenSections<'a> {
    /// Closes the sections that `unit` does not lie in. A new file goes on only with subsections.
    pub fn close_for(&mut self, unit: &Unit, new_file: bool) {
        let extended = self.0.iter().rposition(|(_, open)| extends(unit, open));
        if new_file {
            self.0.truncate(extended.map_or(0, |at| at + 1));
        }
        let inner = extended.map_or(0, |at| at + 1);
        if let Some(peer) = self.0[inner..].iter().position(|(_, open)| ends(unit, open)) {
            self.0.truncate(inner + peer);
        }
        while self.0[inner..].last().is_some_and(|(_, open)| !holds(open, unit)) {
            self.0.pop();
        }
        self.0.truncate(MAX_DEPTH - 1);
    }

    pub fn open(&mut self, node: usize, unit: &'a Unit) {
        self.0.push((node, unit));
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// The open sections, innermost first.
    pub fn nodes(&self) -> impl Iterator<Item = usize> {
        self.0.iter().rev().map(|(node, _)| *node)
    }

    /// The annex that is open.
    pub fn annex(&self) -> Option<usize> {
        let is_annex = |unit: &Unit| unit.number.as_ref().is_some_and(Number::is_annex);
        self.0.iter().rfind(|(_, unit)| is_annex(unit)).map(|(node, _)| *node)
    }

    /// The innermost section that has a number.
    pub fn numbered(&self) -> Option<(usize, &'a Number)> {
        self.0.iter().rev().find_map(|(node, unit)| Some((*node, unit.number.as_ref()?)))
    }
}

fn extends(unit: &Unit, open: &Unit) -> bool {
    unit.number
        .as_ref()
        .zip(open.number.as_ref())
        .is_some_and(|(number, outer)| number.extends(outer))
}

/// How far out a kind of number stands, where nothing else tells.
fn rank(number: &Number) -> u8 {
    match number.kind {
        Kind::Division { rank, .. } => rank,
        Kind::Provision("article") => 10,
        Kind::Provision(_) => 11,
        Kind::Code(_) | Kind::Decimal | Kind::Marker(_) => 12,
    }
}

/// True if `unit` ends `open` and all within it, being its peer or further out.
fn ends(unit: &Unit, open: &Unit) -> bool {
    let levels = unit.level().zip(open.level());
    let (Some(number), Some(outer)) = (&unit.number, &open.number) else {
        return levels.is_some_and(|(level, outer)| level <= outer) && !ranks_beneath(unit, open);
    };
    if number.kind != outer.kind {
        return number.is_annex() && levels.is_none_or(|(level, outer)| level <= outer);
    }
    let set_deeper = levels.is_some_and(|(level, outer)| level > outer);
    let goes_on = gap(&outer.path, &number.path) == Some(0);
    // Steps headed `1.`, `2.` may be set beneath section `1` or `4.2`.
    let is_step = number.is_simple() && (!goes_on || outer.is_simple());
    !(set_deeper && is_step)
}

/// True for an article after its chapter, even if both headings have the same level.
fn ranks_beneath(unit: &Unit, open: &Unit) -> bool {
    unit.number.as_ref().zip(open.number.as_ref()).is_some_and(|(number, outer)| {
        rank(outer) < rank(number)
            && (!outer.is_annex() || number.is_first() || unit.level().is_none())
    })
}

fn holds(open: &Unit, unit: &Unit) -> bool {
    match (open.level(), unit.level()) {
        (Some(outer), Some(level)) => outer < level || outer == level && ranks_beneath(unit, open),
        _ => match (&open.number, &unit.number) {
            (None, _) => true,
            (Some(outer), Some(number)) => {
                rank(outer) < rank(number) || rank(outer) == rank(number) && number.is_simple()
            }
            // A heading ends a clause, but may divide a titled section.
            (Some(_), None) => is_title(open.words()) && unit.level() != Some(1),
        },
    }
}
