//! The words of XML as plain text. Struck text, formulas and tables are read alike in any vocabulary.

use roxmltree::{Node, NodeId};

use super::{
    cells::{self, Placer},
    left_out::{LeftOut, STRUCK, strikes},
    math, raised,
    xml::{attribute, name},
};

/// Whether its publisher shows `node` as deleted.
pub fn is_struck(node: Node) -> bool {
    let has = |key, word| attribute(node, key).is_some_and(|it| it.contains(word));
    matches!(name(node), "del" | "deletedText" | "strike" | "Strike")
        || name(node) == "HT" && has("TYPE", "STROKE")
        || has("changed", "deleted")
        || has("class", "strike")
        || attribute(node, "style").is_some_and(strikes)
}

/// Says how much is left out beneath `root`, as struck or by the vocabulary's `own` marks.
pub fn struck_warning(root: Node, own: &dyn Fn(Node) -> bool) -> Option<String> {
    let (mut struck, mut pending) = (LeftOut::default(), vec![root]);
    while let Some(node) = pending.pop() {
        if is_struck(node) || own(node) {
            node.descendants()
                .filter(Node::is_text)
                .flat_map(|it| it.text())
                .for_each(|it| struck.add(it));
            struck.pause();
        } else {
            pending.extend(node.children().rev());
        }
    }
    struck.warning(STRUCK)
}

pub fn is_formula(node: Node) -> bool {
    matches!(name(node), "math" | "FORMULA")
}

/// A cell's height and width, and the column that it states, from 0.
pub fn place(cell: Node) -> ((usize, usize), usize) {
    let number = |key: &str| {
        let found = cell.attributes().find(|it| it.name().eq_ignore_ascii_case(key))?;
        found.value().trim().parse::<usize>().ok()
    };
    // CALS and the CFR count the further rows and columns.
    let size = |whole, further| {
        number(whole).or(number(further).map(|it| it.saturating_add(1))).unwrap_or(1)
    };
    (
        (size("rowspan", "morerows"), size("colspan", "A")),
        number("COL").unwrap_or(0).saturating_sub(1),
    )
}

pub fn is_header(row: Node) -> bool {
    let mut cells = row.children().filter(Node::is_element).peekable();
    matches!(name(row), "BOXHD" | "header")
        || attribute(row, "TYPE") == Some("HEADER")
        || row.parent().is_some_and(|group| name(group).eq_ignore_ascii_case("thead"))
        || cells.peek().is_some() && cells.all(|cell| name(cell).eq_ignore_ascii_case("th"))
}

fn is_caption(node: Node) -> bool {
    let outer = node.parent().map_or("", name);
    matches!(
        (outer, name(node)),
        (_, "caption" | "TTITLE") | ("TBL", "TITLE") | ("Tabular", "Title")
    )
}

/// What an element contributes to plain text.
pub enum Role {
    Inline,
    /// Lines of its own.
    Block,
    /// Nothing.
    Skip,
    /// One line, whose cells are set apart by bars.
    Row,
    Cell,
    /// A list, with its first number if it is numbered.
    List(Option<u64>),
    Item,
    /// Its words on a line that opens with this number.
    Numbered(String),
    /// This number instead of its own words, on one line with the words that follow it.
    Number(String),
    /// Its words between these two.
    Between(&'static str, &'static str),
    /// These words instead of its own.
    Replace(String),
}

impl Role {
    pub const RAISED: Self = Self::Between(raised::RAISE, raised::END);
    pub const LOWERED: Self = Self::Between(raised::LOWER, raised::END);
}

/// Plain text in the making: single spaces within lines, and no empty line.
#[derive(Default)]
pub struct Lines {
    text: String,
    gap: Option<char>,
    /// True from an item's marker to its first word, which stay on one line.
    after_marker: bool,
    /// The cells so far in each open row.
    rows: Vec<usize>,
    /// Places the cells of the outermost table, whose rows lie within this element.
    placer: (Placer, Option<NodeId>),
    /// The next number of each open list, if it is numbered.
    lists: Vec<Option<u64>>,
}

impl Lines {
    pub fn push(&mut self, words: &str) {
        for ch in words.chars() {
            if ch.is_whitespace() {
                self.gap.get_or_insert(' ');
                continue;
            }
            if let Some(gap) = self.gap.take().filter(|_| !self.text.is_empty()) {
                self.text.push(gap);
            }
            self.after_marker = false;
            self.text.push(if ch == '|' && !self.rows.is_empty() { cells::BAR } else { ch });
        }
    }

    pub fn end_line(&mut self) {
        if self.rows.is_empty() && !self.after_marker {
            self.gap = Some('\n');
        } else {
            self.push(" ");
        }
    }

    pub fn start_list(&mut self, first: Option<u64>) {
        self.lists.push(first);
    }

    pub fn end_list(&mut self) {
        self.lists.pop();
    }

    pub fn start_item(&mut self) {
        let marker = match self.lists.last_mut() {
            Some(Some(next)) => format!("{}.", std::mem::replace(next, next.saturating_add(1))),
            _ => "-".into(),
        };
        self.start_with(&marker);
    }

    fn start_with(&mut self, marker: &str) {
        self.end_line();
        self.push(marker);
        self.push(" ");
        self.after_marker = true;
    }

    pub fn start_row(&mut self) {
        self.end_line();
        self.rows.push(0);
    }

    pub fn start_cell(&mut self) {
        let earlier = self.rows.last_mut().map(|cells| std::mem::replace(cells, *cells + 1));
        self.push(" ");
        if earlier.is_some_and(|cells| cells > 0) {
            // The bars of a table within a cell are that cell's text.
            let rows =
                if self.rows.len() == 1 { std::mem::take(&mut self.rows) } else { Vec::new() };
            self.push("| ");
            self.rows.extend(rows);
        }
    }

    fn fill(&mut self, fillers: Vec<&str>) {
        for filler in fillers {
            self.start_cell();
            self.push(filler);
        }
    }

    pub fn end_row(&mut self, header: bool) {
        if self.rows.len() == 1 {
            let fillers = self.placer.0.after_row();
            self.fill(fillers);
            // An empty row has begun no line.
            if self.gap != Some('\n') && !self.text.is_empty() {
                self.text.push(if header { cells::HEADER } else { cells::ROW });
            }
        }
        self.rows.pop();
        self.end_line();
    }

    /// Adds `node` and all within it.
    pub fn add(&mut self, node: Node, role: &dyn Fn(Node) -> Role) {
        if !node.is_element() {
            return self.push(node.text().filter(|_| node.is_text()).unwrap_or_default());
        }
        if is_struck(node) && !matches!(role(node), Role::Cell) {
            return;
        }
        let own = if is_formula(node) { Role::Replace(math::formula(node)) } else { role(node) };
        match &own {
            Role::Skip => return,
            Role::Replace(words) => return self.push(words),
            Role::Number(number) => return self.start_with(number),
            Role::Numbered(number) => self.start_with(number),
            Role::Inline => {}
            Role::Block => self.end_line(),
            Role::Row => {
                let group = node.parent().map(|it| it.id());
                if self.rows.is_empty() && self.placer.1 != group {
                    self.placer = (Placer::default(), group);
                }
                self.start_row();
            }
            Role::Cell => {
                if self.rows.len() == 1 {
                    let (size, column) = place(node);
                    let fillers = self.placer.0.before(size, column);
                    self.fill(fillers);
                }
                self.start_cell();
            }
            Role::List(first) => self.start_list(*first),
            Role::Item => self.start_item(),
            Role::Between(open, _) => self.push(open),
        }
        let length = self.text.len();
        node.children().filter(|_| !is_struck(node)).for_each(|child| self.add(child, role));
        if is_caption(node) && self.text.len() > length {
            self.text.push(cells::CAPTION);
        }
        match own {
            Role::Block | Role::Item | Role::Numbered(_) => self.end_line(),
            Role::List(_) => self.end_list(),
            Role::Row => self.end_row(is_header(node)),
            Role::Between(_, close) => self.push(close),
            _ => {}
        }
    }

    pub fn finish(self) -> String {
        match raised::resolve(&self.text) {
            std::borrow::Cow::Owned(text) => text.trim().replace("  ", " "),
            _ => self.text,
        }
    }
}

/// The words within `node`, with each element beneath it treated as `role` says.
pub fn text(node: Node, role: &dyn Fn(Node) -> Role) -> String {
    let mut lines = Lines::default();
    node.children().for_each(|child| lines.add(child, role));
    lines.finish()
}
