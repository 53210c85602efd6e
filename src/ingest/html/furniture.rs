//! What a page shows besides the document.

use scraper::ElementRef;

const ELEMENTS: [&str; 14] = [
    "audio", "button", "canvas", "dialog", "head", "iframe", "nav", "noscript", "script", "select",
    "style", "svg", "template", "video",
];
const ROLES: [&str; 7] =
    ["dialog", "doc-backlink", "doc-pagebreak", "doc-toc", "menu", "navigation", "search"];
/// Classes that site generators and publishing tools give to navigation.
const CLASSES: [&str; 16] = [
    "breadcrumb",
    "breadcrumbs",
    "dfn-panel",
    "doclinks",
    "headerlink",
    "mw-editsection",
    "navbar",
    "permalink",
    "pilcrow",
    "self-link",
    "skip-link",
    "skiplink",
    "sr-only",
    "table-of-contents",
    "toc",
    "visually-hidden",
];

/// True for scripts, navigation, tables of contents and what is hidden.
pub fn is_left_out(element: ElementRef) -> bool {
    let tag = element.value();
    let undisplayed = |style: &str| style.replace(' ', "").contains("display:none");
    let marked = tag.attr("role").is_some_and(|role| ROLES.contains(&role))
        || tag.attr("hidden").is_some_and(|hidden| hidden != "until-found")
        || tag.attr("style").is_some_and(undisplayed)
        || tag.classes().any(|class| CLASSES.contains(&class))
        || tag.name() == "div" && tag.id() == Some("toc");
    let is_anchor = in_page_link(element)
        .is_some_and(|text| matches!(text.as_str(), "#" | "¶" | "§" | "🔗" | "↩" | "↩\u{fe0e}"));
    ELEMENTS.contains(&tag.name())
        || is_anchor
        || marked && !matches!(tag.name(), "html" | "body" | "main")
}

/// True for the footer of the site.
pub fn is_page_footer(element: ElementRef) -> bool {
    let mut outer =
        element.ancestors().filter_map(ElementRef::wrap).map(|outer| outer.value().name());
    element.attr("role") == Some("contentinfo")
        || element.value().name() == "footer"
            && !outer.any(|name| {
                matches!(name, "article" | "section" | "blockquote" | "figure" | "li" | "td")
            })
}

/// True for the raised number that leads to a footnote, or back from it.
pub fn is_note_mark(element: ElementRef) -> bool {
    let is_raised = |element: ElementRef| {
        element.value().name() == "sup"
            || element.value().classes().any(|class| class.contains("super"))
    };
    let is_number = |text: String| {
        text.chars().count() <= 6 && text.chars().filter(|ch| ch.is_alphabetic()).count() <= 1
    };
    element.attr("role") == Some("doc-noteref")
        || in_page_link(element).is_some_and(is_number)
            && element
                .parent()
                .and_then(ElementRef::wrap)
                .into_iter()
                .chain(element.descendent_elements())
                .any(is_raised)
}

/// The text, without spaces, of a link to a place on the same page.
fn in_page_link(element: ElementRef) -> Option<String> {
    let href = element.attr("href").filter(|_| element.value().name() == "a")?;
    href.contains('#').then(|| element.text().flat_map(str::split_whitespace).collect())
}
