//! Works out the numbers that Word shows before paragraphs, which the file does not hold.

use std::collections::HashMap;

use roxmltree::Node;

use super::{
    markup::{find, number, switch, value},
    styles::Styles,
};
use crate::{
    ingest::xml::{attribute, children},
    model::roman::to_roman,
};

const LEVELS: usize = 9;

/// A paragraph's place in a list. A bullet has no marker.
pub struct Label {
    pub depth: u8,
    pub marker: Option<String>,
}

#[derive(Clone, Copy, Default)]
struct Level<'a> {
    start: u32,
    format: &'a str,
    /// Such as `%1.%2`, where `%1` stands for the count of the outermost level.
    pattern: &'a str,
    /// It restarts after a paragraph of any level below this one.
    restart: Option<usize>,
    /// Shows every level in decimal.
    legal: bool,
    style: Option<&'a str>,
}

struct List<'a> {
    /// Lists with one abstract definition share their counts.
    definition: &'a str,
    levels: [Level<'a>; LEVELS],
    /// Levels that start afresh when this list first uses them.
    fresh: [bool; LEVELS],
}

#[derive(Default)]
pub struct Numbering<'a> {
    lists: HashMap<&'a str, List<'a>>,
    counts: HashMap<&'a str, [Option<u32>; LEVELS]>,
}

impl<'a> Numbering<'a> {
    pub fn new<'x>(root: Node<'a, 'x>, styles: &Styles<'a, 'x>) -> Self {
        let by_id = |tag, key| -> HashMap<&str, Node> {
            children(root, tag).filter_map(|node| Some((attribute(node, key)?, node))).collect()
        };
        let (nums, definitions) = (by_id("num", "numId"), by_id("abstractNum", "abstractNumId"));
        let definition_of = |num| definitions.get(value(num, "abstractNumId")?).copied();
        let list = |num| {
            let own = definition_of(num)?;
            // A definition may only point at a list style, whose own list holds the levels.
            let linked = styles
                .chain(value(own, "numStyleLink"))
                .find_map(|style| definition_of(*nums.get(value(style, "pPr/numPr/numId")?)?));
            List::new(num, linked.unwrap_or(own))
        };
        let lists = nums.iter().filter_map(|(id, num)| Some((*id, list(*num)?))).collect();
        Self { lists, counts: HashMap::new() }
    }

    /// Counts a paragraph, and returns its label if it is in a list.
    pub fn next<'x>(&mut self, paragraph: Node<'a, 'x>, styles: &Styles<'a, 'x>) -> Option<Label> {
        let id = styles.cascade(paragraph).find_map(|node| value(node, "pPr/numPr/numId"))?;
        let list = self.lists.get_mut(id).filter(|_| id != "0")?;
        let depth = styles.cascade(paragraph).find_map(|node| {
            let style = attribute(node, "styleId");
            let linked = list.levels.iter().position(|at| style.is_some() && at.style == style);
            linked.or_else(|| number(node, "pPr/numPr/ilvl"))
        });
        let depth = depth.unwrap_or(0).min(LEVELS - 1);
        let counts = self.counts.entry(list.definition).or_default();
        for (at, (count, level)) in counts.iter_mut().zip(&list.levels).enumerate() {
            if at <= depth && std::mem::take(&mut list.fresh[at]) {
                *count = None;
            }
            if at < depth {
                count.get_or_insert(level.start);
            } else if at == depth {
                *count = Some(count.map_or(level.start, |count| count.saturating_add(1)));
            } else if depth < level.restart.unwrap_or(at) {
                *count = None;
            }
        }
        let marker = list.marker(depth, counts);
        let is_listed = marker.is_some() || list.levels[depth].format != "none";
        is_listed.then_some(Label { depth: depth as u8, marker })
    }
}

impl<'a> List<'a> {
    fn new(num: Node<'a, '_>, definition: Node<'a, '_>) -> Option<Self> {
        let depth =
            |node| attribute(node, "ilvl")?.parse::<usize>().ok().filter(|depth| *depth < LEVELS);
        let mut list = Self {
            definition: attribute(definition, "abstractNumId")?,
            levels: Default::default(),
            fresh: [false; LEVELS],
        };
        for (node, at) in children(definition, "lvl").filter_map(|node| Some((node, depth(node)?)))
        {
            list.levels[at] = Level::new(node);
        }
        for (node, at) in children(num, "lvlOverride").filter_map(|node| Some((node, depth(node)?)))
        {
            if let Some(level) = find(node, "lvl") {
                list.levels[at] = Level::new(level);
            }
            if let Some(start) = number(node, "startOverride") {
                (list.levels[at].start, list.fresh[at]) = (start, true);
            }
        }
        Some(list)
    }

    fn marker(&self, depth: usize, counts: &[Option<u32>; LEVELS]) -> Option<String> {
        let own = self.levels[depth];
        if own.format == "bullet" {
            return None;
        }
        let mut marker = own.pattern.to_string();
        for (at, (count, level)) in counts.iter().zip(&self.levels).enumerate() {
            let format = match level.format {
                format if !own.legal || format == "decimalZero" => format,
                _ => "decimal",
            };
            let numeral = numeral(count.unwrap_or(level.start), format);
            marker = marker.replace(&format!("%{}", at + 1), &numeral);
        }
        let marker = marker.split_whitespace().collect::<Vec<_>>().join(" ");
        marker.contains(char::is_alphanumeric).then_some(marker)
    }
}

impl<'a> Level<'a> {
    fn new(node: Node<'a, '_>) -> Self {
        let custom = find(node, "AlternateContent/Choice/numFmt").or(find(node, "numFmt"));
        let format = custom.and_then(|node| attribute(node, "format").or(attribute(node, "val")));
        Self {
            start: number(node, "start").unwrap_or(0),
            format: format.unwrap_or("decimal"),
            // Every paragraph of the list repeats the pattern, so its length is bounded.
            pattern: value(node, "lvlText").filter(|text| text.len() <= 255).unwrap_or_default(),
            restart: number(node, "lvlRestart"),
            legal: switch(node, "isLgl").unwrap_or(false),
            style: value(node, "pStyle"),
        }
    }
}

/// A count in one of Word's formats. Those without a case here are written in decimal.
fn numeral(count: u32, format: &str) -> String {
    match (format, count) {
        ("none" | "bullet", _) => String::new(),
        ("decimalZero", _) => format!("{count:02}"),
        // A custom format lists its first numerals.
        _ if format.starts_with('0') => {
            format!("{count:0width$}", width = format.find(',').unwrap_or(1).min(9))
        }
        ("lowerLetter", 1..=780) => letters(count, "abcdefghijklmnopqrstuvwxyz"),
        ("russianLower", 1..=780) => letters(count, "абвгдежзиклмнопрстуфхцчшщыэюя"),
        ("lowerRoman", 1..=3999) => to_roman(count),
        ("ordinalText", 1..=20) => {
            ORDINALS.split(' ').nth(count as usize - 1).unwrap_or_default().into()
        }
        ("upperLetter", _) => numeral(count, "lowerLetter").to_uppercase(),
        ("russianUpper", _) => numeral(count, "russianLower").to_uppercase(),
        ("upperRoman", _) => numeral(count, "lowerRoman").to_uppercase(),
        _ => count.to_string(),
    }
}

/// In capitals, as charters have them. They become the number, and are no part of the text.
const ORDINALS: &str = "FIRST SECOND THIRD FOURTH FIFTH SIXTH SEVENTH EIGHTH NINTH TENTH ELEVENTH TWELFTH \
                        THIRTEENTH FOURTEENTH FIFTEENTH SIXTEENTH SEVENTEENTH EIGHTEENTH NINETEENTH TWENTIETH";

/// After `z` come `aa`, `bb` and `cc`.
fn letters(count: u32, alphabet: &str) -> String {
    let (index, size) = (count as usize - 1, alphabet.chars().count());
    alphabet.chars().skip(index % size).take(1).collect::<String>().repeat(index / size + 1)
}

#[cfg(test)]
mod tests {
    use super::numeral;

    #[test]
    fn writes_numerals() {
        for (count, format, shown) in [
            (28, "lowerLetter", "bb"),
            (26, "upperLetter", "Z"),
            (1994, "upperRoman", "MCMXCIV"),
            (7, "decimalZero", "07"),
            (7, "001, 002, 003, ...", "007"),
            (3, "russianLower", "в"),
            (0, "lowerLetter", "0"),
            (u32::MAX, "upperRoman", "4294967295"),
        ] {
            assert_eq!(numeral(count, format), shown);
        }
    }
}
