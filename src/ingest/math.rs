//! A formula in MathML, Word's OMML or Formex, on one line: `1/12`, `(a+b)^2`, `√(x)`.

use roxmltree::Node;

use super::xml::{attribute, child, children, name};

/// Set apart from what precedes it, if a whole number there could run into its fraction.
pub fn formula(node: Node) -> String {
    let line = Vec::from_iter(linear(node).split_whitespace()).join(" ");
    if line.contains('/') { format!(" {line}") } else { line }
}

/// The formula in a piece of MathML, if it is well formed.
pub fn from_source(source: &str) -> Option<String> {
    let source = source.replace("&nbsp;", " ");
    Some(formula(super::xml::parse(&source).ok()?.root_element()))
}

fn group(part: &str) -> String {
    let part = part.trim();
    let is_number = part.chars().all(|ch| ch.is_ascii_digit() || ".,".contains(ch));
    let is_bracketed = part.strip_prefix('(').and_then(|it| it.strip_suffix(')'));
    let is_one = is_number
        || part.chars().all(char::is_alphabetic)
        || is_bracketed.is_some_and(|inner| !inner.contains(')'));
    if is_one { part.into() } else { format!("({part})") }
}

fn scripted(base: &str, low: &str, high: &str) -> String {
    let script = |sign, it: &str| {
        if it.trim().is_empty() { String::new() } else { format!("{sign}{}", group(it)) }
    };
    let base = if base.trim().chars().count() == 1 { base.into() } else { group(base) };
    format!("{base}{}{}", script('_', low), script('^', high))
}

fn root(degree: &str, of: &str) -> String {
    match degree.trim() {
        "" | "2" => format!("√({of})"),
        degree => format!("{}^(1/{})", group(of), group(degree)),
    }
}

fn linear(node: Node) -> String {
    if !node.is_element() {
        return node.text().filter(|_| node.is_text()).unwrap_or_default().into();
    }
    let parts = || node.children().filter(Node::is_element);
    let nth = |at| parts().nth(at).map(linear).unwrap_or_default();
    let part = |tag| child(node, tag).map(linear).unwrap_or_default();
    let each = |between: &str| {
        Vec::from_iter(parts().filter(|it| !name(*it).ends_with("Pr")).map(linear)).join(between)
    };
    // OMML keeps its choices in a first child, and MathML in attributes.
    let setting = |key, usual| {
        let own = parts().next().and_then(|it| attribute(child(it, key)?, "val"));
        own.or(attribute(node, key)).unwrap_or(usual)
    };
    match name(node) {
        "annotation" | "annotation-xml" | "mphantom" | "phant" | "del" => String::new(),
        "menclose" if setting("notation", "").contains("strike") => String::new(),
        "r" if child(node, "rPr").is_some_and(|it| child(it, "strike").is_some()) => String::new(),
        tag if tag.ends_with("Pr") => String::new(),
        "mn" | "mi" | "mo" => run(node).trim().replace(['\u{2061}', '\u{2062}', '\u{2064}'], " "),
        "mspace" => " ".into(),
        "mfrac" | "FRACTION" => format!("{}/{}", group(&nth(0)), group(&nth(1))),
        "f" => format!("{}/{}", group(&part("num")), group(&part("den"))),
        "msup" | "mover" => scripted(&nth(0), "", &nth(1)),
        "msub" | "munder" | "msubsup" | "munderover" => scripted(&nth(0), &nth(1), &nth(2)),
        "sSup" | "sSub" | "sSubSup" => scripted(&part("e"), &part("sub"), &part("sup")),
        "sPre" => format!("{} {}", scripted("", &part("sub"), &part("sup")), part("e")),
        "limLow" => scripted(&part("e"), &part("lim"), ""),
        "limUpp" => scripted(&part("e"), "", &part("lim")),
        "EXPONENT" => scripted("", "", &run(node)),
        "IND" => scripted("", &run(node), ""),
        "nary" => format!(
            "{} {}",
            scripted(setting("chr", "∫"), &part("sub"), &part("sup")),
            group(&part("e"))
        ),
        "func" => format!("{} {}", part("fName"), group(&part("e"))),
        "msqrt" => root("", &run(node)),
        "mroot" => root(&nth(1), &nth(0)),
        "rad" => root(&part("deg"), &part("e")),
        "ROOT" => root(
            &part("DEGREE"),
            &String::from_iter(node.children().filter(|it| name(*it) != "DEGREE").map(linear)),
        ),
        "mfenced" => format!("{}{}{}", setting("open", "("), each(","), setting("close", ")")),
        "d" => {
            let inner =
                Vec::from_iter(children(node, "e").map(linear)).join(setting("sepChr", "|"));
            format!("{}{inner}{}", setting("begChr", "("), setting("endChr", ")"))
        }
        "EXPR" if attribute(node, "TYPE").is_some() => format!("({})", run(node)),
        "OVER" => "/".into(),
        "OP.MATH" | "OP.CMP" => {
            let signs = "PLUS + MINUS − PLUSMINUS ± MULT × CARTPROD × DIV ÷ EQ = NE ≠ LT < LE ≤ GT > GE ≥ AP ≈ EQV ≡";
            let kind = setting("TYPE", "");
            format!(" {} ", signs.split(' ').skip_while(|it| *it != kind).nth(1).unwrap_or(kind))
        }
        "mtable" | "m" | "eqArr" => each("; "),
        "mtr" | "mr" => each(", "),
        _ => run(node),
    }
}

/// The children in a row. A fraction or a power is kept apart from a number or letter beside it.
fn run(node: Node) -> String {
    let (mut out, mut last_is_built) = (String::new(), false);
    let is_gap = |it: &Node| {
        it.is_text() && name(node) != "t" && it.text().is_some_and(|it| it.trim().is_empty())
    };
    let mut parts =
        node.children().filter(|it| !is_gap(it)).map(linear).filter(|it| !it.is_empty()).peekable();
    while let Some(part) = parts.next() {
        let is_built = part.contains(['/', '^', '_']) && part.len() > 1;
        let touches =
            out.ends_with(char::is_alphanumeric) && part.starts_with(char::is_alphanumeric);
        out.extend((touches && (is_built || last_is_built)).then_some(' '));
        let multiplies = parts
            .peek()
            .is_some_and(|next| next.starts_with(|ch: char| ch.is_alphanumeric() || ch == '('));
        out +=
            &if is_built && multiplies && part.contains('/') { format!("({part})") } else { part };
        last_is_built = is_built;
    }
    out
}

#[cfg(test)]
mod tests {
    use super::from_source;

    #[test]
    fn a_formula_keeps_its_value() {
        let (one, two) = ("<r><t>1</t></r>", "<r><t>2</t></r>");
        for (source, expected) in [
            ("<mn>2</mn> <mfrac><mn>1</mn><mn>3</mn></mfrac>".to_string(), " 2 1/3"),
            ("<mfrac><mrow><mi>a</mi><mo>+</mo><mn>1</mn></mrow><mn>3</mn></mfrac><mi>x</mi>".into(), " ((a+1)/3)x"),
            ("<msup><mn>10</mn><mn>6</mn></msup><annotation>10^6</annotation>".into(), "10^6"),
            ("<msqrt><mn>2</mn></msqrt><mo>-</mo><msub><mi>x</mi><mn>1</mn></msub>".into(), "√(2)-x_1"),
            (format!("<sSup><e><d><dPr/><e>{one}<r><t>+r</t></r></e></d></e><sup>{two}</sup></sSup>"), "(1+r)^2"),
            (format!("<f><fPr/><num>{one}</num><den>{one}{two}</den></f>"), " 1/12"),
            ("A<OP.CMP TYPE='LE'/><FRACTION><DIVIDEND>1</DIVIDEND><DIVISOR>2</DIVISOR></FRACTION>".into(), " A ≤ 1/2"),
        ] {
            assert_eq!(from_source(&format!("<math>{source}</math>")).unwrap(), expected);
        }
    }
}
