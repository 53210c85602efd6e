//! The catalog model from OSCAL's XML syntax.

use roxmltree::Node as Element;

use super::{
    catalog::{Link, Node, Parameter, Property, Remark, Selection},
    markup::{self, Line, Prose},
};
use crate::ingest::xml;

/// A catalog, group, control or part.
pub fn node(element: Element) -> Node {
    let is_part = xml::name(element) == "part";
    Node {
        id: attribute(element, "id"),
        name: attribute(element, "name"),
        title: xml::child(element, "title").map(line).unwrap_or_default(),
        prose: Prose(if is_part { markup::from_xml(element) } else { String::new() }),
        params: each(element, "param", parameter),
        props: each(element, "prop", property),
        links: each(element, "link", |link| Link {
            href: attribute(link, "href"),
            rel: attribute(link, "rel"),
        }),
        parts: each(element, "part", node),
        controls: each(element, "control", node),
        groups: each(element, "group", node),
    }
}

fn parameter(element: Element) -> Parameter {
    let remark = |remark: Element| Remark { prose: Prose(markup::from_xml(remark)) };
    Parameter {
        id: attribute(element, "id"),
        label: xml::child(element, "label").map(line).unwrap_or_default(),
        props: each(element, "prop", property),
        values: each(element, "value", markup::from_xml),
        value: None,
        select: xml::child(element, "select").map(|select| Selection {
            how_many: attribute(select, "how-many"),
            choice: each(select, "choice", line),
        }),
        constraints: each(element, "constraint", remark),
        guidelines: each(element, "guideline", remark),
    }
}

fn property(element: Element) -> Property {
    Property {
        name: attribute(element, "name"),
        // Before 1.0 the value was the element's text.
        value: element.attribute("value").map_or_else(|| markup::from_xml(element), Into::into),
        class: attribute(element, "class"),
    }
}

fn line(element: Element) -> Line {
    Line(markup::from_xml(element))
}

fn attribute(element: Element, name: &str) -> String {
    element.attribute(name).unwrap_or_default().into()
}

fn each<T>(element: Element, name: &str, read: impl Fn(Element) -> T) -> Vec<T> {
    xml::children(element, name).map(read).collect()
}
