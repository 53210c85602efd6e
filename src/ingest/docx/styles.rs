//! What a style makes of a paragraph, through its `basedOn` chain.

use std::collections::HashMap;

use roxmltree::Node;

use super::markup::{number, switch, value};
use crate::ingest::xml::{attribute, children};

/// Chains can be circular.
const MAX_CHAIN: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Body,
    Heading(u8),
    Contents,
    Verbatim,
    Term,
    Definition,
}

#[derive(Default)]
pub struct Styles<'a, 'x> {
    by_id: HashMap<&'a str, Node<'a, 'x>>,
}

impl<'a, 'x> Styles<'a, 'x> {
    pub fn new(root: Node<'a, 'x>) -> Self {
        let styles = children(root, "style");
        let by_id = styles.filter_map(|style| Some((attribute(style, "styleId")?, style)));
        Self { by_id: by_id.collect() }
    }

    /// The style `id` and those it is based on, nearest first.
    pub fn chain(&self, id: Option<&str>) -> impl Iterator<Item = Node<'a, 'x>> {
        let style = |id: Option<&str>| self.by_id.get(id?).copied();
        std::iter::successors(style(id), move |node| style(value(*node, "basedOn"))).take(MAX_CHAIN)
    }

    /// A paragraph and then its styles: where its properties are looked for, in order.
    pub fn cascade(&self, paragraph: Node<'a, 'x>) -> impl Iterator<Item = Node<'a, 'x>> {
        std::iter::once(paragraph).chain(self.chain(value(paragraph, "pPr/pStyle")))
    }

    /// Whether a property such as `rPr/b` is on for a run.
    pub fn is_on(&self, run: Node<'a, 'x>, paragraph: Node<'a, 'x>, path: &str) -> bool {
        self.of_run(run, paragraph).find_map(|node| switch(node, path)).unwrap_or(false)
    }

    /// A run and then its styles: where its properties are looked for, in order.
    pub fn of_run(
        &self,
        run: Node<'a, 'x>,
        paragraph: Node<'a, 'x>,
    ) -> impl Iterator<Item = Node<'a, 'x>> {
        std::iter::once(run)
            .chain(self.chain(value(run, "rPr/rStyle")))
            .chain(self.cascade(paragraph))
    }

    pub fn role(&self, paragraph: Node<'a, 'x>) -> Role {
        let stated = self.cascade(paragraph).find_map(|node| {
            let named = value(node, "name").and_then(role_of_name);
            match number::<u8>(node, "pPr/outlineLvl") {
                _ if named == Some(Role::Contents) => named,
                Some(level @ 0..9) => Some(Role::Heading(level + 1)),
                // Level 9 is body text, whatever the style is based on.
                Some(_) => {
                    named.filter(|role| !matches!(role, Role::Heading(_))).or(Some(Role::Body))
                }
                None => named,
            }
        });
        // Some generators name built-in styles without defining them.
        stated.or_else(|| role_of_name(value(paragraph, "pPr/pStyle")?)).unwrap_or(Role::Body)
    }
}

/// Files hold the names of built-in styles in English, whatever language the program speaks.
fn role_of_name(name: &str) -> Option<Role> {
    let name = name.to_lowercase().replace(' ', "");
    let word = name.trim_end_matches(|ch: char| ch.is_ascii_digit());
    Some(match (word, name[word.len()..].parse::<u8>()) {
        ("heading", Ok(level @ 1..=9)) => Role::Heading(level),
        ("toc" | "contents", Ok(_)) => Role::Contents,
        ("tocheading" | "contentsheading" | "tableoffigures", _) => Role::Contents,
        ("code" | "codeblock" | "sourcecode" | "htmlpreformatted" | "preformattedtext", _) => {
            Role::Verbatim
        }
        ("quote" | "intensequote" | "quotations", _) => Role::Verbatim,
        ("definitionterm", _) => Role::Term,
        ("definition", _) => Role::Definition,
        _ => return None,
    })
}
