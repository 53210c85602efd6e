//! What the elements of an XML vocabulary mean. `docs/readers/xml.md` says how to write a mapping.

use std::{collections::BTreeMap, sync::LazyLock};

use roxmltree::Node;
use serde::Deserialize;

use crate::{
    ingest::xml::{attribute, name},
    model::{Error, Result},
};

const SHIPPED: [(&str, &str); 10] = [
    ("niso-sts", include_str!("mappings/niso-sts.toml")),
    ("xml2rfc", include_str!("mappings/xml2rfc.toml")),
    ("canada", include_str!("mappings/canada.toml")),
    ("british-columbia", include_str!("mappings/british-columbia.toml")),
    ("germany", include_str!("mappings/germany.toml")),
    ("ireland", include_str!("mappings/ireland.toml")),
    ("denmark", include_str!("mappings/denmark.toml")),
    ("estonia", include_str!("mappings/estonia.toml")),
    ("netherlands", include_str!("mappings/netherlands.toml")),
    ("spain", include_str!("mappings/spain.toml")),
];
const MAX_BYTES: usize = 64 << 10;

/// Each list holds patterns: `name`, `parent/name`, `ancestor//name`, or `name@attribute=value`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Mapping {
    roots: Vec<String>,
    /// Words that the root's namespace holds. The empty one stands for no namespace.
    namespaces: Vec<String>,
    /// Elements of which a document must have one.
    requires: Vec<String>,
    pub provisions: Vec<String>,
    pub loose: Vec<String>,
    pub headings: Vec<String>,
    pub items: Vec<String>,
    pub numbers: Vec<String>,
    pub titles: Vec<String>,
    pub paragraphs: Vec<String>,
    pub inline: Vec<String>,
    pub breaks: Vec<String>,
    pub quoted: Vec<String>,
    pub notes: Vec<String>,
    pub skip: Vec<String>,
    pub latest: Vec<String>,
    pub references: Vec<String>,
    /// In the file's order, since the first pattern that fits decides.
    pub count: toml::Table,
    pub format: toml::Table,
    pub characters: BTreeMap<String, String>,
    pub between: BTreeMap<String, [String; 2]>,
}

impl Mapping {
    pub fn parse(text: &str) -> Result<Self> {
        if text.len() > MAX_BYTES {
            return Err(Error::input(format!("it is over {} KiB", MAX_BYTES >> 10)));
        }
        let mapping: Self = toml::from_str(text).map_err(|error| {
            let line = error.span().map_or(1, |span| text[..span.start].matches('\n').count() + 1);
            Error::input(error.message()).at(format!("line {line}"))
        })?;
        for (pattern, style) in &mapping.count {
            if !matches!(style.as_str(), Some("" | "1" | "a" | "i" | "1.1" | "A.1")) {
                let cause = "it must be \"1\", \"a\", \"i\", \"1.1\", \"A.1\" or \"\"";
                return Err(Error::input(cause).at(format!("the count of {pattern}")));
            }
        }
        match mapping.format.iter().find(|(_, it)| !it.as_str().is_some_and(|it| it.contains("{}")))
        {
            Some((pattern, _)) => {
                Err(Error::input("it must hold {}").at(format!("the format of {pattern}")))
            }
            None => Ok(mapping),
        }
    }

    /// The shipped mapping for a document with this root.
    pub fn shipped(root: Node) -> Option<&'static Self> {
        static ALL: LazyLock<Vec<Mapping>> = LazyLock::new(|| {
            SHIPPED.iter().map(|(name, text)| Mapping::parse(text).expect(name)).collect()
        });
        let namespace = root.tag_name().namespace().unwrap_or_default();
        ALL.iter().find(|mapping| {
            let is_in = |word: &String| {
                if word.is_empty() { namespace.is_empty() } else { namespace.contains(word) }
            };
            (mapping.roots.is_empty() || is_any(root, &mapping.roots))
                && (mapping.namespaces.is_empty() || mapping.namespaces.iter().any(is_in))
                && (mapping.requires.is_empty()
                    || root.descendants().any(|it| is_any(it, &mapping.requires)))
        })
    }

    pub fn evident() -> &'static Self {
        static EVIDENT: LazyLock<Mapping> = LazyLock::new(|| {
            Mapping::parse(include_str!("mappings/evident.toml")).expect("evident")
        });
        &EVIDENT
    }
}

pub fn is_any(node: Node, patterns: &[String]) -> bool {
    patterns.iter().any(|pattern| fits(node, pattern))
}

/// The value of the first pattern in `table` that fits.
pub fn value_for<'a>(node: Node, table: &'a toml::Table) -> Option<&'a str> {
    table.iter().find(|(pattern, _)| fits(node, pattern)).and_then(|(_, value)| value.as_str())
}

pub fn fits(node: Node, pattern: &str) -> bool {
    let (outer, own) = pattern.rsplit_once('/').unwrap_or(("", pattern));
    let (element, condition) = own.split_once('@').unwrap_or((own, ""));
    let (key, value) = condition.split_once('=').unwrap_or((condition, ""));
    let is_own = node.is_element()
        && (element == "*" || name(node).eq_ignore_ascii_case(element))
        && (key.is_empty()
            || attribute(node, key).is_some_and(|it| value.is_empty() || it == value));
    is_own
        && match outer.strip_suffix('/') {
            _ if outer.is_empty() => true,
            Some(ancestor) => node.ancestors().skip(1).any(|it| fits(it, ancestor)),
            None => node.parent().is_some_and(|parent| fits(parent, outer)),
        }
}

/// The element that a path such as `kop/nr` leads to from `node`. It may start with `node`'s own name.
pub fn follow<'a, 'x>(node: Node<'a, 'x>, path: &str) -> Option<Node<'a, 'x>> {
    let down = |path: &str| {
        path.split('/').try_fold(node, |at, step| at.children().find(|it| fits(*it, step)))
    };
    down(path).or_else(|| down(path.strip_prefix(name(node))?.strip_prefix('/')?))
}
