//! What stands between operators: literals, brackets, loops, calls, paths and filters.

use std::sync::Arc;

use super::{Level, Parsed, Parser};
use crate::model::EvaluatorVersion;
use crate::rules::feel::{
    ast::{Comparison, Expr, Iteration, Junction, Lambda, Literal, Node},
    convert::{numeral, temporal},
    fault::{Outcome, SyntaxError},
    lexer::Kind,
};

impl Parser<'_> {
    pub(super) fn operand(&mut self) -> Parsed {
        let primary = self.primary()?;
        self.postfixes(primary)
    }

    fn primary(&mut self) -> Parsed {
        let expr = match self.peek(0).text {
            "(" => return self.group(),
            "[" => return self.list(),
            "]" if self.sees_endpoint(1) => return self.open_range(),
            "{" => self.context(),
            "-" => self.negation(),
            "if" => self.conditional(),
            "for" => self.for_loop(),
            "some" => self.quantified(Junction::Any),
            "every" => self.quantified(Junction::All),
            "function" if self.peek(1).text == "(" => self.function(),
            other => match Comparison::from_symbol(other) {
                Some(comparison) => self.unary_test(comparison),
                None => self.atom(),
            },
        };
        self.node(expr?)
    }

    fn atom(&mut self) -> Parsed<Expr> {
        let temporal_literal = self.eat("@");
        let token = self.peek(0);
        let value: Outcome<Literal> = match (&token.kind, token.text) {
            // A zone's rules are those of the run, so they are not looked up before it.
            (Kind::String(text), _)
                if temporal_literal
                    && text.contains('@')
                    && self.version != EvaluatorVersion::Feel1 =>
            {
                let function =
                    if text.as_bytes().get(2) == Some(&b':') { "time" } else { "date and time" };
                let arguments =
                    vec![Node::new(Expr::Literal(Literal::String(text.as_str().into())))];
                self.at += 1;
                return Ok(Expr::Call {
                    callee: Node::new(Expr::Name(function.into())).into(),
                    arguments,
                    names: Vec::new(),
                });
            }
            (Kind::String(text), _) if temporal_literal => temporal(text),
            _ if temporal_literal => return Err(self.expected("a string after `@`")),
            (Kind::String(text), _) => Ok(Literal::String(text.as_str().into())),
            (Kind::Number, digits) => numeral(digits, self.version),
            (_, "true") => Ok(Literal::Bool(true)),
            (_, "false") => Ok(Literal::Bool(false)),
            (_, "null") => Ok(Literal::Null),
            (_, clock @ ("now" | "today")) if self.peek(1).text == "(" => {
                return Err(self.fault(format!(
                    "{clock}() reads the clock, so its result could not be replayed: \
                     pass the date as an input"
                )));
            }
            _ => return self.variable().map(Expr::Name),
        };
        self.at += 1;
        Ok(value.map_or_else(Expr::Invalid, Expr::Literal))
    }

    fn negation(&mut self) -> Parsed<Expr> {
        self.at += 1;
        Ok(Expr::Negate(self.above(Level::Power)?.into()))
    }

    fn unary_test(&mut self, comparison: Comparison) -> Parsed<Expr> {
        self.at += 1;
        Ok(Expr::Test(comparison, self.above(Level::Instance)?.into()))
    }

    fn group(&mut self) -> Parsed {
        self.at += 1;
        let first = self.expression()?;
        self.rest_of_group(first)
    }

    pub(super) fn rest_of_group(&mut self, first: Node) -> Parsed {
        if self.sees("..") {
            return self.rest_of_range(first, false);
        }
        self.expect(")").map(|()| first)
    }

    fn list(&mut self) -> Parsed {
        self.at += 1;
        // In `[]1..2]]` the second bracket opens a range, but in `[] - 1` it closes the list.
        if self.sees("]") && (!self.sees_endpoint(1) || self.peek(1).text == "-") {
            self.at += 1;
            return self.node(Expr::List(Vec::new()));
        }
        let first = self.expression()?;
        if self.sees("..") {
            return self.rest_of_range(first, true);
        }
        let items = self.rest_of_list(first, "]")?;
        self.node(Expr::List(items))
    }

    pub(super) fn rest_of_list(&mut self, first: Node, close: &str) -> Parsed<Vec<Node>> {
        let mut items = vec![first];
        while self.eat(",") {
            items.push(self.expression()?);
        }
        self.expect(close).map(|()| items)
    }

    fn open_range(&mut self) -> Parsed {
        self.at += 1;
        let start = self.expression()?;
        self.rest_of_range(start, false)
    }

    fn rest_of_range(&mut self, start: Node, start_included: bool) -> Parsed {
        self.expect("..")?;
        let end = self.expression()?;
        let end_included = self.eat("]");
        if !(end_included || self.eat(")") || self.eat("[")) {
            return Err(self.expected("`]` or `)` to close the range"));
        }
        let included = (start_included, end_included);
        self.node(Expr::Range { start: start.into(), end: end.into(), included })
    }

    /// Whether a value starts there. It tells a filter from the bracket that ends `[1..5[`.
    fn sees_endpoint(&self, ahead: usize) -> bool {
        match self.peek(ahead).kind {
            Kind::End => false,
            Kind::Symbol => matches!(self.peek(ahead).text, "(" | "-" | "@"),
            _ => !self.sees_keyword(ahead),
        }
    }

    fn context(&mut self) -> Parsed<Expr> {
        self.at += 1;
        let entries = self.separated("}", |parser| {
            let key = parser.key()?;
            parser.expect(":")?;
            Ok((key, parser.expression()?))
        });
        entries.map(Expr::Context)
    }

    fn conditional(&mut self) -> Parsed<Expr> {
        let mut parts = Vec::new();
        for word in ["if", "then"] {
            self.expect(word)?;
            parts.push(self.expression()?);
        }
        self.expect("else")?;
        // An `else if` ladder is one node, however long.
        while self.eat("if") {
            for word in ["then", "else"] {
                parts.push(self.expression()?);
                self.expect(word)?;
            }
        }
        Ok(Expr::If(parts, self.expression()?.into()))
    }

    fn for_loop(&mut self) -> Parsed<Expr> {
        let over = self.iterations("return")?;
        let body = self.expression()?;
        Ok(Expr::For { over, reads_partial: body.mentions("partial"), body: body.into() })
    }

    fn quantified(&mut self, junction: Junction) -> Parsed<Expr> {
        let over = self.iterations("satisfies")?;
        Ok(Expr::Quantified(junction, over, self.expression()?.into()))
    }

    fn iterations(&mut self, close: &str) -> Parsed<Vec<Iteration>> {
        self.at += 1;
        if self.sees(close) {
            return Err(self.expected("a name"));
        }
        self.separated(close, |parser| {
            let name = parser.name()?;
            parser.expect("in")?;
            let from = parser.expression()?;
            let to = if parser.eat("..") { Some(parser.expression()?) } else { None };
            Ok(Iteration { name, from, to })
        })
    }

    fn function(&mut self) -> Parsed<Expr> {
        self.at += 2;
        let parameters = self.separated(")", Self::typed_name)?;
        if self.sees("external") && self.peek(1).text == "{" {
            return Err(self.fault("external functions are not supported: declare a tool"));
        }
        Ok(Expr::Function(Arc::new(Lambda { parameters, body: self.expression()? })))
    }

    pub(super) fn postfixes(&mut self, mut base: Node) -> Parsed {
        loop {
            let expr = match self.peek(0).text {
                "." => self.path(base),
                "(" => self.call(base),
                "[" if self.sees_endpoint(1) || matches!(self.peek(1).text, "[" | "{") => {
                    self.filter(base)
                }
                _ => return Ok(base),
            };
            base = self.node(expr?)?;
        }
    }

    fn path(&mut self, base: Node) -> Parsed<Expr> {
        let mut fields = Vec::new();
        while self.eat(".") {
            fields.push(self.name()?);
        }
        self.within_limit(fields.len())?;
        Ok(Expr::Path(base.into(), fields))
    }

    fn filter(&mut self, base: Node) -> Parsed<Expr> {
        self.at += 1;
        let predicate = self.expression()?;
        self.expect("]")?;
        Ok(Expr::Filter(base.into(), predicate.into()))
    }

    fn call(&mut self, callee: Node) -> Parsed<Expr> {
        let offset = self.peek(0).offset;
        self.at += 1;
        let mut names = Vec::new();
        let arguments = self.separated(")", |parser| {
            names.extend(parser.argument_name());
            parser.expression()
        })?;
        if !names.is_empty() && names.len() != arguments.len() {
            return Err(SyntaxError::new(offset, "name all of the arguments or none"));
        }
        Ok(Expr::Call { callee: callee.into(), arguments, names })
    }
}
