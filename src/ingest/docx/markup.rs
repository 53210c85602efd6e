//! Reads WordprocessingML by local name, so that its strict and transitional namespaces both work.

use roxmltree::Node;

use crate::ingest::xml::{attribute, children, name};

/// The element at the end of a path of tags, such as `pPr/numPr`.
pub fn find<'a, 'x>(node: Node<'a, 'x>, path: &str) -> Option<Node<'a, 'x>> {
    path.split('/').try_fold(node, |node, tag| children(node, tag).next())
}

/// The `val` of the element at `path`.
pub fn value<'a>(node: Node<'a, '_>, path: &str) -> Option<&'a str> {
    attribute(find(node, path)?, "val")
}

pub fn number<T: std::str::FromStr>(node: Node, path: &str) -> Option<T> {
    value(node, path)?.trim().parse().ok()
}

/// An on/off property, or None where it is left to be inherited.
pub fn switch(node: Node, path: &str) -> Option<bool> {
    Some(!matches!(attribute(find(node, path)?, "val"), Some("0" | "false" | "off")))
}

/// The children that a reader sees once all tracked changes are accepted.
pub fn shown<'a, 'x>(node: Node<'a, 'x>) -> impl Iterator<Item = Node<'a, 'x>> {
    // Alternatives repeat the same content for older programs.
    let limit = if name(node) == "AlternateContent" { 1 } else { usize::MAX };
    node.children().filter(Node::is_element).take(limit).filter(|child| match name(*child) {
        "del" | "moveFrom" | "rt" => false,
        "tr" => find(*child, "trPr/del").is_none(),
        "tc" => find(*child, "tcPr/cellDel").is_none(),
        "sdt" => value(*child, "sdtPr/docPartObj/docPartGallery") != Some("Table of Contents"),
        tag => !tag.ends_with("Pr"),
    })
}

/// The shown elements with this tag, looking through wrappers such as content controls.
pub fn within<'a, 'x>(node: Node<'a, 'x>, tag: &str) -> Vec<Node<'a, 'x>> {
    shown(node)
        .flat_map(|child| if name(child) == tag { vec![child] } else { within(child, tag) })
        .collect()
}
