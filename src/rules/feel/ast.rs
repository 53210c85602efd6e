//! The syntax tree.

use std::sync::Arc;

use rust_decimal::Decimal;

use super::{
    calendar::{Date, DateTime, Time},
    vast::Vast,
};

pub type Name = Arc<str>;

#[derive(Debug)]
pub struct Node {
    pub expr: Expr,
    /// Levels from here to the deepest leaf. The parser limits it, so walks may recurse.
    pub height: usize,
}

#[derive(Debug)]
pub enum Expr {
    Literal(Literal),
    /// A literal with no value, such as `@"2026-02-30"`, and why.
    Invalid(String),
    Name(Name),
    Path(Box<Node>, Vec<Name>),
    Filter(Box<Node>, Box<Node>),
    List(Vec<Node>),
    Context(Vec<(Name, Node)>),
    Range {
        start: Box<Node>,
        end: Box<Node>,
        included: (bool, bool),
    },
    /// `< 10`
    Test(Comparison, Box<Node>),
    Negate(Box<Node>),
    /// Applied left to right. Flat, so that a long sum is not a deep tree.
    Arithmetic(Box<Node>, Vec<(Operator, Node)>),
    Logic(Junction, Vec<Node>),
    Compare(Comparison, Box<Node>, Box<Node>),
    Between(Box<[Node; 3]>),
    In(Box<Node>, Vec<UnaryTest>),
    InstanceOf(Box<Node>, Type),
    /// Conditions alternating with their results, then the last `else`.
    If(Vec<Node>, Box<Node>),
    For {
        over: Vec<Iteration>,
        body: Box<Node>,
        reads_partial: bool,
    },
    Quantified(Junction, Vec<Iteration>, Box<Node>),
    Function(Arc<Lambda>),
    /// `names` is empty when the arguments go by position.
    Call {
        callee: Box<Node>,
        arguments: Vec<Node>,
        names: Vec<Name>,
    },
}

#[derive(Debug)]
pub enum Literal {
    Null,
    Bool(bool),
    Number(Decimal),
    Vast(Arc<Vast>),
    String(Arc<str>),
    Date(Date),
    Time(Time),
    DateTime(DateTime),
    Span(i128),
    Months(i64),
}

/// `and` and `every`, or `or` and `some`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Junction {
    All,
    Any,
}

impl Junction {
    /// The operand that settles the result, whatever the others are.
    pub fn decisive(self) -> bool {
        self == Self::Any
    }
}

/// One alternative on the right of `in`.
#[derive(Debug)]
pub struct UnaryTest {
    pub node: Node,
    /// It names the tested value as `?`, and so is a condition.
    pub reads_input: bool,
}

/// `name in from`, or `name in from..to`.
#[derive(Debug)]
pub struct Iteration {
    pub name: Name,
    pub from: Node,
    pub to: Option<Node>,
}

#[derive(Debug)]
pub struct Lambda {
    pub parameters: Vec<(Name, Type)>,
    pub body: Node,
}

impl Node {
    pub fn new(expr: Expr) -> Self {
        let mut below = 0;
        expr.each_child(&mut |child| below = below.max(child.height));
        Self { expr, height: below + 1 }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.expr, Expr::Literal(Literal::Null))
    }

    pub fn mentions(&self, name: &str) -> bool {
        let mut found = matches!(&self.expr, Expr::Name(own) if &**own == name);
        self.expr.each_child(&mut |child| found = found || child.mentions(name));
        found
    }
}

impl Expr {
    pub fn each_child<'a>(&'a self, visit: &mut dyn FnMut(&'a Node)) {
        match self {
            Self::Literal(_) | Self::Invalid(_) | Self::Name(_) => {}
            Self::Path(only, _)
            | Self::Test(_, only)
            | Self::Negate(only)
            | Self::InstanceOf(only, _) => visit(only),
            Self::Filter(a, b) | Self::Compare(_, a, b) | Self::Range { start: a, end: b, .. } => {
                visit(a);
                visit(b);
            }
            Self::List(nodes) | Self::Logic(_, nodes) => nodes.iter().for_each(visit),
            Self::Between(nodes) => nodes.iter().for_each(visit),
            Self::If(ladder, otherwise) => ladder.iter().chain([&**otherwise]).for_each(visit),
            Self::Context(entries) => entries.iter().for_each(|(_, node)| visit(node)),
            Self::Arithmetic(first, rest) => {
                visit(first);
                rest.iter().for_each(|(_, node)| visit(node));
            }
            Self::In(input, tests) => {
                visit(input);
                tests.iter().for_each(|test| visit(&test.node));
            }
            Self::For { over, body, .. } | Self::Quantified(_, over, body) => {
                for iteration in over {
                    visit(&iteration.from);
                    iteration.to.iter().for_each(&mut *visit);
                }
                visit(body);
            }
            Self::Function(lambda) => visit(&lambda.body),
            Self::Call { callee, arguments, .. } => {
                visit(callee);
                arguments.iter().for_each(visit);
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Power,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

#[derive(Debug)]
pub enum Type {
    Any,
    Named(&'static str),
    List(Box<Type>),
    Range(Box<Type>),
    Context(Vec<(Name, Type)>),
    /// By its number of parameters: results are not declared, so they cannot be checked.
    Function(usize),
}
