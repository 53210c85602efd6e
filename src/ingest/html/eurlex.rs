//! EUR-Lex marks structure by class alone, in one way for the Official Journal and in another for
//! consolidations. Both must give the same ids, so that one can be loaded over the other.

use scraper::ElementRef;

use crate::ingest::outline::PREAMBLE;

/// What an element of an act is.
pub enum Role {
    /// It holds the number of an article, a chapter or an annex.
    Heading,
    /// It starts a stretch that has no number, with this id.
    Part(&'static str),
    Footnote,
    /// A marker and its words, side by side.
    Point,
    /// It only says which amendment a passage comes from.
    Mark,
}

/// Classes that no other page has. Older files lack the prefix `oj-`.
const OWN_CLASSES: [&str; 6] =
    ["eli-container", "oj-doc-ti", "oj-ti-art", "doc-ti", "ti-art", "title-article-norm"];

/// The id of what precedes the title: the masthead, or the list of amendments.
pub const HEADER: &str = "header";

pub fn is_act(root: ElementRef) -> bool {
    root.descendent_elements()
        .any(|element| element.value().classes().any(|class| OWN_CLASSES.contains(&class)))
}

pub fn is_consolidation(root: ElementRef) -> bool {
    root.descendent_elements().any(|it| it.value().classes().any(|it| it == "title-article-norm"))
}

pub fn role(element: ElementRef) -> Option<Role> {
    let signs =
        |element: ElementRef| element.value().classes().any(|class| class.ends_with("signatory"));
    let next = element.next_siblings().find_map(ElementRef::wrap);
    match element.value().id() {
        Some("pbl_1") => return Some(Role::Part(PREAMBLE)),
        Some("fnp_1") => return Some(Role::Part("closing")),
        // The place and date of signing, which consolidations leave out.
        _ if !signs(element) && next.is_some_and(signs) => return Some(Role::Part("signatures")),
        _ => {}
    }
    element.value().classes().find_map(|class| {
        Some(match class.strip_prefix("oj-").unwrap_or(class) {
            "ti-art" | "ti-section-1" | "title-article-norm" | "title-division-1"
            | "title-annex-1" => Role::Heading,
            "eli-main-title" => Role::Part("title"),
            "final" => Role::Part("closing"),
            "note" | "footnote" if element.value().name() == "p" => Role::Footnote,
            "grid-list" => Role::Point,
            "arrow" | "modref" => Role::Mark,
            _ => return None,
        })
    })
}
