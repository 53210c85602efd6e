//! Tokens to a tree: the cursor and the operators, by precedence climbing.

mod names;
mod operands;

use super::{
    ast::{Comparison, Expr, Junction, Node, Operator, UnaryTest},
    fault::SyntaxError,
    lexer::{self, Kind, Token},
};

use crate::model::EvaluatorVersion;

type Parsed<T = Node> = Result<T, SyntaxError>;

const MAX_NESTING: usize = 100;

/// How tightly an operator binds, loosest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Any,
    Or,
    And,
    Comparison,
    Instance,
    Sum,
    Product,
    Power,
}

#[derive(Clone, Copy)]
enum Infix {
    Logic(Junction),
    Compare(Comparison),
    Between,
    In,
    InstanceOf,
    Arithmetic(Operator),
}

struct Parser<'a> {
    tokens: Vec<Token<'a>>,
    at: usize,
    nesting: usize,
    version: EvaluatorVersion,
}

pub fn parse(text: &str, version: EvaluatorVersion) -> Parsed {
    let mut parser = Parser { tokens: lexer::tokens(text)?, at: 0, nesting: 0, version };
    let root = parser.expression()?;
    match parser.peek(0).kind {
        Kind::End => Ok(root),
        _ => Err(parser.expected("an operator or the end")),
    }
}

impl<'a> Parser<'a> {
    fn peek(&self, ahead: usize) -> &Token<'a> {
        &self.tokens[(self.at + ahead).min(self.tokens.len() - 1)]
    }

    fn sees(&self, text: &str) -> bool {
        self.peek(0).text == text
    }

    /// Whether the next tokens are the words of `phrase`; if so, how many they are.
    fn sees_phrase(&self, phrase: &str) -> Option<usize> {
        phrase
            .split(' ')
            .try_fold(0, |seen, word| (self.peek(seen).text == word).then_some(seen + 1))
    }

    fn eat(&mut self, text: &str) -> bool {
        let seen = self.sees(text);
        self.at += usize::from(seen);
        seen
    }

    fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    fn expected(&self, what: &str) -> SyntaxError {
        self.fault(match self.peek(0).kind {
            Kind::End => format!("expected {what}, but the expression ends"),
            _ => format!("expected {what}, found `{:.40}`", self.peek(0).text),
        })
    }

    fn fault(&self, message: impl Into<String>) -> SyntaxError {
        SyntaxError::new(self.peek(0).offset, message)
    }

    fn within_limit(&self, depth: usize) -> Parsed<()> {
        if depth > MAX_NESTING {
            return Err(self.fault(format!("the expression nests more than {MAX_NESTING} deep")));
        }
        Ok(())
    }

    fn node(&self, expr: Expr) -> Parsed {
        let node = Node::new(expr);
        self.within_limit(node.height).map(|()| node)
    }

    /// Every recursion of the parser passes through here.
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.nesting += 1;
        self.within_limit(self.nesting)?;
        let parsed = parse(self);
        self.nesting -= 1;
        parsed
    }

    /// Items with commas between them, up to and including `close`.
    fn separated<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() && !self.eat(",") {
                return Err(self.expected(&format!("`,` or `{close}`")));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn expression(&mut self) -> Parsed {
        self.above(Level::Any)
    }

    /// An expression whose operators all bind more tightly than `floor`.
    fn above(&mut self, floor: Level) -> Parsed {
        self.nested(|parser| {
            let first = parser.operand()?;
            parser.operators(first, floor)
        })
    }

    fn operators(&mut self, mut left: Node, floor: Level) -> Parsed {
        while let Some((infix, level)) = self.infix().filter(|(_, level)| *level > floor) {
            let expr = match infix {
                Infix::Logic(junction) => self.logic(left, junction, level),
                Infix::Arithmetic(_) => self.arithmetic(left, level),
                Infix::Compare(comparison) => self.comparison(left, comparison),
                Infix::Between => self.between(left),
                Infix::In => self.membership(left),
                Infix::InstanceOf => self.instance_of(left),
            };
            left = self.node(expr?)?;
        }
        Ok(left)
    }

    fn infix(&self) -> Option<(Infix, Level)> {
        Some(match self.peek(0).text {
            "or" => (Infix::Logic(Junction::Any), Level::Or),
            "and" => (Infix::Logic(Junction::All), Level::And),
            "between" => (Infix::Between, Level::Comparison),
            "in" => (Infix::In, Level::Comparison),
            "instance" if self.peek(1).text == "of" => (Infix::InstanceOf, Level::Instance),
            "+" => (Infix::Arithmetic(Operator::Add), Level::Sum),
            "-" => (Infix::Arithmetic(Operator::Subtract), Level::Sum),
            "*" => (Infix::Arithmetic(Operator::Multiply), Level::Product),
            "/" => (Infix::Arithmetic(Operator::Divide), Level::Product),
            "**" => (Infix::Arithmetic(Operator::Power), Level::Power),
            other => (Infix::Compare(Comparison::from_symbol(other)?), Level::Comparison),
        })
    }

    fn logic(&mut self, first: Node, junction: Junction, level: Level) -> Parsed<Expr> {
        let word = self.peek(0).text;
        let mut operands = vec![first];
        while self.eat(word) {
            operands.push(self.above(level)?);
        }
        Ok(Expr::Logic(junction, operands))
    }

    fn arithmetic(&mut self, first: Node, level: Level) -> Parsed<Expr> {
        let mut rest = Vec::new();
        while let Some((Infix::Arithmetic(operator), next)) = self.infix()
            && next == level
        {
            self.at += 1;
            rest.push((operator, self.above(level)?));
        }
        Ok(Expr::Arithmetic(first.into(), rest))
    }

    fn comparison(&mut self, left: Node, comparison: Comparison) -> Parsed<Expr> {
        self.at += 1;
        if comparison == Comparison::Less && self.sees(">") {
            return Err(self.fault("<> is not FEEL: write !="));
        }
        Ok(Expr::Compare(comparison, left.into(), self.above(Level::Comparison)?.into()))
    }

    fn between(&mut self, input: Node) -> Parsed<Expr> {
        self.at += 1;
        let low = self.above(Level::Comparison)?;
        self.expect("and")?;
        Ok(Expr::Between(Box::new([input, low, self.above(Level::Comparison)?])))
    }

    fn instance_of(&mut self, input: Node) -> Parsed<Expr> {
        self.at += 2;
        Ok(Expr::InstanceOf(input.into(), self.type_name()?))
    }

    fn membership(&mut self, input: Node) -> Parsed<Expr> {
        self.at += 1;
        let tests =
            if self.eat("(") { self.tests()? } else { vec![self.above(Level::Comparison)?] };
        let tests =
            tests.into_iter().map(|node| UnaryTest { reads_input: node.mentions("?"), node });
        Ok(Expr::In(input.into(), tests.collect()))
    }

    /// After `in (`: several tests, or the start of one such as `(1..5]` or `(a + b) * 2`.
    fn tests(&mut self) -> Parsed<Vec<Node>> {
        let first = self.expression()?;
        if self.sees(",") {
            return self.rest_of_list(first, ")");
        }
        let group = self.rest_of_group(first)?;
        let operand = self.postfixes(group)?;
        Ok(vec![self.operators(operand, Level::Comparison)?])
    }
}
