//! What tags and style sheets do to words: strike them, raise them, or set them in a symbol font.

use std::{
    collections::{HashMap, HashSet},
    sync::LazyLock,
};

use ego_tree::NodeId;
use regex::Regex;
use scraper::{ElementRef, Html, Node, Selector};

use crate::{
    ingest::{
        layout::in_font,
        left_out::{LeftOut, strikes},
        raised,
    },
    model::pattern,
};

/// How many rules may end in one class, id or tag. Each is tried on every such element.
const MAX_RULES_ALIKE: usize = 50;

#[derive(Clone, Copy, Default, PartialEq)]
struct Look {
    struck: bool,
    shift: Option<&'static str>,
    /// Empty for a font of ordinary letters.
    font: Option<&'static str>,
}

fn font(names: &str) -> &'static str {
    let first = names.split(',').next().unwrap_or_default().trim_matches([' ', '"', '\'']);
    ["Symbol", "Wingdings"].into_iter().find(|it| first.eq_ignore_ascii_case(it)).unwrap_or("")
}

impl Look {
    fn declared(style: &str) -> Self {
        let value = |wanted: &str| {
            let mut all = style.split(';').filter_map(|it| it.split_once(':'));
            all.rfind(|(name, _)| name.trim().eq_ignore_ascii_case(wanted)).map(|it| it.1.trim())
        };
        let shift = match value("vertical-align") {
            Some(how) if how.starts_with("super") => Some(raised::RAISE),
            Some(how) if how.starts_with("sub") => Some(raised::LOWER),
            _ => None,
        };
        Self { struck: strikes(style), shift, font: value("font-family").map(font) }
    }

    fn over(self, under: Self) -> Self {
        Self {
            struck: self.struck || under.struck,
            shift: self.shift.or(under.shift),
            font: self.font.or(under.font),
        }
    }
}

/// The rules that matter, by the last class, id or tag of their selectors.
fn rules(page: &Html) -> HashMap<String, Vec<(Selector, Look)>> {
    // What holds only in print, or on some screens, is not what the page shows.
    static UNSEEN: LazyLock<Regex> =
        pattern!(r"(?s)/\*.*?\*/|<!--|-->|@media\s+print[^{}]*\{(?:[^{}]*\{[^{}]*\})*[^{}]*\}");
    static RULE: LazyLock<Regex> = pattern!(r"([^{};]+)\{([^{}]*)\}");
    static LAST: LazyLock<Regex> = pattern!(r"[.#]?[\w-]+$");
    let mut rules = HashMap::<_, Vec<_>>::new();
    let sheets =
        page.root_element().descendent_elements().filter(|it| it.value().name() == "style");
    for sheet in sheets.filter(|it| it.attr("media") != Some("print")) {
        for rule in RULE.captures_iter(&UNSEEN.replace_all(&String::from_iter(sheet.text()), "")) {
            let look = Look::declared(&rule[2]);
            let look = Look { font: look.font.filter(|it| !it.is_empty()), ..look };
            for selector in rule[1]
                .split(',')
                .map(str::trim)
                .filter(|it| look != Look::default() && it.len() <= 200)
            {
                if let Some((last, parsed)) =
                    LAST.find(selector).zip(Selector::parse(selector).ok())
                {
                    let alike = rules.entry(last.as_str().to_string()).or_default();
                    alike.extend((alike.len() < MAX_RULES_ALIKE).then_some((parsed, look)));
                }
            }
        }
    }
    rules
}

#[derive(Default)]
pub struct Looks {
    pub struck: LeftOut,
    /// The mark that opens each raised or lowered element.
    pub shifts: HashMap<NodeId, &'static str>,
    /// The list items that have lost words.
    pub struck_items: HashSet<NodeId>,
}

impl Looks {
    /// Empties struck text, and gives text in a symbol font the characters that it shows.
    pub fn apply(page: &mut Html) -> Self {
        let (rules, mut looks, mut edits) = (rules(page), Self::default(), Vec::new());
        let mut pending = vec![(*page.root_element(), Look::default(), None)];
        while let Some((node, outer, item)) = pending.pop() {
            if let Some(element) = ElementRef::wrap(node) {
                let own = look(element, &rules);
                looks.shifts.extend(own.shift.map(|mark| (node.id(), mark)));
                let item = if element.value().name() == "li" { Some(node.id()) } else { item };
                pending.extend(node.children().rev().map(|it| (it, own.over(outer), item)));
            } else if let Some(text) = node.value().as_text() {
                if outer.struck {
                    looks.struck.add(text);
                    looks.struck_items.extend(item);
                    edits.push((node.id(), String::new()));
                } else {
                    looks.struck.pause();
                    let font = outer.font.filter(|it| !it.is_empty());
                    edits.extend(font.map(|font| (node.id(), in_font(text, font))));
                }
            }
        }
        for (id, shown) in edits {
            if let Some(mut node) = page.tree.get_mut(id)
                && let Node::Text(text) = node.value()
            {
                text.text = shown.into();
            }
        }
        looks
    }
}

fn look(element: ElementRef, rules: &HashMap<String, Vec<(Selector, Look)>>) -> Look {
    let tag = element.value();
    // EUR-Lex keeps its style sheet in another file.
    let is = |name, classes: [&str; 3]| {
        tag.name() == name || tag.classes().any(|it| classes.contains(&it))
    };
    let is_raised = is("sup", ["super", "oj-super", "superscript"]);
    let mut look = Look {
        struck: matches!(tag.name(), "del" | "s" | "strike")
            || tag.attr("role") == Some("deletion"),
        shift: is_raised
            .then_some(raised::RAISE)
            .or(is("sub", ["sub", "oj-sub", "subscript"]).then_some(raised::LOWER)),
        font: tag.attr("face").map(font),
    };
    if !rules.is_empty() {
        let classes = tag.classes().map(|it| format!(".{it}"));
        let keys = [tag.name().to_string()]
            .into_iter()
            .chain(classes)
            .chain(tag.id().map(|it| format!("#{it}")));
        let matching =
            keys.filter_map(|key| rules.get(&key)).flatten().filter(|it| it.0.matches(&element));
        look = matching.fold(look, |under, (_, own)| own.over(under));
    }
    tag.attr("style").map_or(look, |style| Look::declared(style).over(look))
}
