//! Which names an expression needs from outside.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    ast::{Expr, Iteration, Node},
    builtins,
};

#[derive(Default)]
pub struct Free {
    pub certain: BTreeSet<String>,
    pub in_filters: BTreeSet<String>,
    pub functions: BTreeSet<String>,
}

/// Whether `node` is sure to give a list, if the variables that `is_list` names are lists.
pub fn gives_list(node: &Node, is_list: &dyn Fn(&str) -> bool) -> bool {
    const LIST_FUNCTIONS: [&str; 14] = [
        "append",
        "concatenate",
        "distinct values",
        "flatten",
        "get entries",
        "index of",
        "insert before",
        "remove",
        "reverse",
        "sort",
        "split",
        "sublist",
        "union",
        "zip",
    ];
    match &node.expr {
        Expr::List(_) | Expr::For { .. } => true,
        Expr::Name(name) => is_list(name),
        Expr::Path(base, _) => gives_list(base, is_list),
        Expr::Filter(_, test) => matches!(
            test.expr,
            Expr::Compare(..) | Expr::Logic(..) | Expr::In(..) | Expr::Between(_)
        ),
        // Text added to a list is no address either.
        Expr::Arithmetic(first, rest) => [&**first]
            .into_iter()
            .chain(rest.iter().map(|it| &it.1))
            .any(|it| gives_list(it, is_list)),
        Expr::If(ladder, otherwise) => {
            ladder.iter().skip(1).step_by(2).chain([&**otherwise]).any(|it| gives_list(it, is_list))
        }
        Expr::Call { callee, .. } => {
            matches!(&callee.expr, Expr::Name(name) if LIST_FUNCTIONS.contains(&&**name))
        }
        _ => false,
    }
}

pub fn free(root: &Node) -> Free {
    let mut walk = Walk::default();
    walk.visit(root);
    walk.free
}

#[derive(Default)]
struct Walk<'a> {
    free: Free,
    /// The names in scope, innermost last, and how often each is among them.
    bound: Vec<&'a str>,
    counts: BTreeMap<&'a str, usize>,
    filters: usize,
}

impl<'a> Walk<'a> {
    fn visit(&mut self, node: &'a Node) {
        let outer = self.bound.len();
        match &node.expr {
            Expr::Name(name) if self.is_bound(name) => {}
            Expr::Name(name) if self.filters > 0 => {
                self.free.in_filters.insert(name.to_string());
            }
            Expr::Name(name) => {
                self.free.certain.insert(name.to_string());
            }
            Expr::Call { callee, arguments, .. } => {
                match &callee.expr {
                    Expr::Name(name) if self.is_bound(name) || builtins::find(name).is_some() => {}
                    Expr::Name(name) => {
                        self.free.functions.insert(name.to_string());
                    }
                    _ => self.visit(callee),
                }
                arguments.iter().for_each(|argument| self.visit(argument));
            }
            Expr::Filter(base, predicate) => {
                self.visit(base);
                self.bind("item");
                self.filters += 1;
                self.visit(predicate);
                self.filters -= 1;
            }
            Expr::Context(entries) => {
                for (key, value) in entries {
                    // A function can call itself by its key.
                    if matches!(value.expr, Expr::Function(_)) {
                        self.bind(key);
                    }
                    self.visit(value);
                    self.bind(key);
                }
            }
            Expr::In(input, tests) => {
                self.visit(input);
                self.bind("?");
                tests.iter().for_each(|test| self.visit(&test.node));
            }
            Expr::For { over, body, .. } => {
                self.iterations(over);
                self.bind("partial");
                self.visit(body);
            }
            Expr::Quantified(_, over, body) => {
                self.iterations(over);
                self.visit(body);
            }
            Expr::Function(lambda) => {
                lambda.parameters.iter().for_each(|(name, _)| self.bind(name));
                self.visit(&lambda.body);
            }
            other => other.each_child(&mut |child| self.visit(child)),
        }
        for name in self.bound.drain(outer..) {
            self.counts.entry(name).and_modify(|count| *count -= 1);
        }
    }

    fn iterations(&mut self, over: &'a [Iteration]) {
        for iteration in over {
            self.visit(&iteration.from);
            iteration.to.iter().for_each(|to| self.visit(to));
            self.bind(&iteration.name);
        }
    }

    fn bind(&mut self, name: &'a str) {
        self.bound.push(name);
        *self.counts.entry(name).or_default() += 1;
    }

    fn is_bound(&self, name: &str) -> bool {
        self.counts.get(name).is_some_and(|count| *count > 0)
    }
}
