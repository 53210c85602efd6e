//! Names, which may hold spaces, and types.

use super::{Parsed, Parser};
use crate::rules::feel::{
    ast::{Name, Type},
    builtins,
    lexer::Kind,
    types,
};

impl Parser<'_> {
    /// Whether the word there ends a name.
    pub(super) fn sees_keyword(&self, ahead: usize) -> bool {
        match self.peek(ahead).text {
            "and" | "or" | "in" | "between" | "then" | "else" | "return" | "satisfies" => true,
            "instance" => self.peek(ahead + 1).text == "of",
            _ => false,
        }
    }

    /// Words up to the next keyword. The first may be one, as in `order.return`.
    pub(super) fn name(&mut self) -> Parsed<Name> {
        let mut name = match &self.peek(0).kind {
            Kind::Word => self.peek(0).text.to_owned(),
            Kind::Quoted(name) => name.clone(),
            _ => return Err(self.expected("a name")),
        };
        self.at += 1;
        while matches!(self.peek(0).kind, Kind::Word | Kind::Number) && !self.sees_keyword(0) {
            if let Some(advice) = self.misspelt_operator(&name) {
                return Err(self.fault(advice));
            }
            name.push(' ');
            name.push_str(self.peek(0).text);
            self.at += 1;
        }
        Ok(name.into())
    }

    /// Operators of other languages, which would otherwise pass for more of the name so far.
    fn misspelt_operator(&self, name: &str) -> Option<&'static str> {
        Some(match (name, self.peek(0).text, self.peek(1).text) {
            ("not", ..) | (_, "not", "in" | "between") => "not is a function: write not(...)",
            (_, "AND" | "OR" | "IN", _) => "write and, or and in in lower case",
            (_, "is", "null" | "not") => "write = null or != null",
            _ => return None,
        })
    }

    /// A variable or a function. Built-ins such as `date and time` hold keywords.
    pub(super) fn variable(&mut self) -> Parsed<Name> {
        let first = self.peek(0).text;
        for builtin in builtins::all().filter(|builtin| builtin.signature.name.starts_with(first)) {
            if let Some(words) = self.sees_phrase(builtin.signature.name)
                && self.peek(words).text == "("
            {
                self.at += words;
                return Ok(builtin.signature.name.into());
            }
        }
        if self.sees_keyword(0) || matches!(self.peek(0).kind, Kind::Symbol | Kind::End) {
            return Err(self.expected("a value"));
        }
        self.name()
    }

    /// A context's key. The colon marks its end, so it may hold keywords and some symbols.
    pub(super) fn key(&mut self) -> Parsed<Name> {
        if let Kind::String(text) | Kind::Quoted(text) = &self.peek(0).kind {
            let key = text.as_str().into();
            self.at += 1;
            return Ok(key);
        }
        if self.peek(0).kind != Kind::Word {
            return Err(self.expected("a key"));
        }
        let mut key = String::new();
        let mut end = self.peek(0).offset;
        while let token = self.peek(0)
            && (matches!(token.kind, Kind::Word | Kind::Number)
                || matches!(token.text, "." | "/" | "-" | "+" | "*"))
        {
            if token.offset > end {
                key.push(' ');
            }
            key.push_str(token.text);
            end = token.offset + token.text.len();
            self.at += 1;
        }
        Ok(key.into())
    }

    /// Takes `name:` if that is what comes next.
    pub(super) fn argument_name(&mut self) -> Option<Name> {
        let start = self.at;
        let name = self.name().ok().filter(|_| self.eat(":"));
        if name.is_none() {
            self.at = start;
        }
        name
    }

    /// `name` or `name: type`.
    pub(super) fn typed_name(&mut self) -> Parsed<(Name, Type)> {
        let name = self.name()?;
        Ok((name, if self.eat(":") { self.type_name()? } else { Type::Any }))
    }

    pub(super) fn type_name(&mut self) -> Parsed<Type> {
        if self.eat("Any") {
            return Ok(Type::Any);
        }
        let found = types::NAMES.iter().find_map(|name| Some((*name, self.sees_phrase(name)?)));
        let (name, words) = found.ok_or_else(|| self.expected("a type, such as number"))?;
        self.at += words;
        if !(matches!(name, "list" | "range" | "context" | "function") && self.eat("<")) {
            return Ok(Type::Named(name));
        }
        self.nested(|parser| match name {
            "context" => parser.separated(">", Self::typed_name).map(Type::Context),
            "function" => {
                let parameters = parser.separated(">", Self::type_name)?;
                parser.expect("->")?;
                parser.type_name().map(|_| Type::Function(parameters.len()))
            }
            _ => {
                let inner = Box::new(parser.type_name()?);
                parser.expect(">")?;
                Ok(if name == "list" { Type::List(inner) } else { Type::Range(inner) })
            }
        })
    }
}
