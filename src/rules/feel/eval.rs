//! The evaluator: its budget, how it fails in each mode, and the operators.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::{Deref, DerefMut},
    rc::Rc,
    sync::Arc,
};

use fancy_regex::Regex;

use super::{
    Value, arithmetic,
    ast::{Comparison, Expr, Junction, Literal, Name, Node, Operator, Type, UnaryTest},
    compare::{self, kleene},
    fault::Outcome,
    value::{Context, Env, Function, Range},
    zones::Zones,
};

/// The variables an expression can read.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    variables: BTreeMap<String, Value>,
    /// None where nothing would record their rules, so that a named zone is an error.
    pub zones: Option<Arc<Zones>>,
}

impl Deref for Scope {
    type Target = BTreeMap<String, Value>;

    fn deref(&self) -> &Self::Target {
        &self.variables
    }
}

impl DerefMut for Scope {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.variables
    }
}

impl FromIterator<(String, Value)> for Scope {
    fn from_iter<I: IntoIterator<Item = (String, Value)>>(variables: I) -> Self {
        Self { variables: variables.into_iter().collect(), zones: None }
    }
}

/// What becomes of a missing field or a type error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Null and a warning, as the DMN standard says.
    Standard,
    /// [`Value::Unknown`], which never passes for false.
    Strict,
}

/// What an expression came to.
#[derive(Clone, Debug, PartialEq)]
pub struct Evaluation {
    pub value: Value,
    /// The first few distinct faults met on the way, whether or not they decided the value.
    pub warnings: Vec<String>,
    /// The dotted paths looked up in the scope, those found missing included.
    pub used: BTreeSet<String>,
}

const MAX_STEPS: usize = 1_000_000;
const MAX_RECURSION: usize = 200;
const MAX_VALUE_DEPTH: usize = 200;
/// Sharing lets a few steps build a value that would take far more to print or compare.
const MAX_VALUE_WEIGHT: usize = 2_000_000;
const MAX_WARNINGS: usize = 20;
/// Looking over values is this much cheaper than evaluating as many expressions.
const SCANS_PER_STEP: usize = 8;

/// True, false, or what stands in for a condition that is neither: null or unknown.
pub type Truth = Result<bool, Value>;

/// A value with the expression it came from, so that a message can name the field.
pub type Operand<'a> = (&'a Node, &'a Value);

pub struct Machine<'a> {
    pub scope: &'a Scope,
    pub strict: bool,
    pub used: BTreeSet<String>,
    pub warnings: Vec<String>,
    pub patterns: PatternCache,
    steps: usize,
    depth: usize,
    /// Why evaluation was given up. Nothing worked out after that counts.
    halted: Option<Arc<str>>,
}

impl<'a> Machine<'a> {
    pub fn new(scope: &'a Scope, mode: Mode) -> Self {
        Self {
            scope,
            strict: mode == Mode::Strict,
            used: BTreeSet::new(),
            warnings: Vec::new(),
            patterns: PatternCache::new(),
            steps: 0,
            depth: 0,
            halted: None,
        }
    }

    pub fn run(mut self, root: &Node) -> Evaluation {
        let mut value = self.eval(root, &Env::default());
        if let Some(cause) = self.halted.take() {
            self.warnings.truncate(MAX_WARNINGS - 1);
            value = self.fail(cause);
        }
        Evaluation { value, warnings: self.warnings, used: self.used }
    }

    fn halt(&mut self, cause: String) {
        self.halted.get_or_insert_with(|| cause.into());
    }

    pub fn is_halted(&self) -> bool {
        self.halted.is_some()
    }

    /// Takes steps from the budget. Work and memory are paid for before they are used.
    pub fn spend(&mut self, steps: usize) -> Outcome<()> {
        self.steps = self.steps.saturating_add(steps);
        if self.steps > MAX_STEPS && !self.is_halted() {
            self.halt(format!("the budget of {MAX_STEPS} steps is spent"));
        }
        self.halted.as_ref().map_or(Ok(()), |cause| Err(cause.to_string()))
    }

    /// Pays for one pass over this many values.
    pub fn scan(&mut self, weight: usize) -> Outcome<()> {
        self.spend(weight / SCANS_PER_STEP)
    }

    /// Runs one level deeper, or gives None if the budget forbids it.
    pub fn deeper<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.depth >= MAX_RECURSION {
            self.halt(format!("the budget of {MAX_RECURSION} levels of recursion is spent"));
        }
        self.spend(1).ok()?;
        self.depth += 1;
        let result = run(self);
        self.depth -= 1;
        Some(result)
    }

    /// Notes a fault and gives what stands in for the value.
    pub fn fail(&mut self, cause: impl Into<Arc<str>>) -> Value {
        let cause: Arc<str> = cause.into();
        let noted = self.warnings.iter().any(|warning| *warning == *cause);
        if !noted && !self.is_halted() && self.warnings.len() < MAX_WARNINGS {
            self.warnings.push(cause.to_string());
        }
        self.steps = self.steps.saturating_add(cause.len() / SCANS_PER_STEP);
        if self.strict { Value::Unknown(cause) } else { Value::Null }
    }

    /// As [`Self::fail`], naming the fields at fault. An unknown operand passes on its own cause.
    pub fn blame(&mut self, cause: &str, operands: &[Operand<'_>], env: &Env) -> Value {
        if let Some(earlier) = operands.iter().find_map(|(_, value)| value.cause()) {
            return self.fail(earlier.clone());
        }
        let any_null = operands.iter().any(|(_, value)| matches!(value, Value::Null));
        let suspects =
            operands.iter().filter(|(_, value)| !any_null || matches!(value, Value::Null));
        let notes: Vec<_> =
            suspects.filter_map(|(node, value)| self.describe(node, value, env)).take(3).collect();
        if notes.is_empty() {
            self.fail(cause)
        } else {
            self.fail(format!("{cause} ({})", notes.join(", ")))
        }
    }

    fn settle(&mut self, outcome: Outcome<Value>, operands: &[Operand<'_>], env: &Env) -> Value {
        outcome.unwrap_or_else(|cause| self.blame(&cause, operands, env))
    }

    pub fn eval(&mut self, node: &Node, env: &Env) -> Value {
        let value = self.deeper(|machine| machine.dispatch(node, env)).unwrap_or(Value::Null);
        self.bounded(value)
    }

    pub fn bounded(&mut self, value: Value) -> Value {
        if value.depth() > MAX_VALUE_DEPTH || value.weight() > MAX_VALUE_WEIGHT {
            self.halt("the budget is spent: a value grew too large or too deep".to_owned());
        }
        if self.is_halted() { Value::Null } else { value }
    }

    fn dispatch(&mut self, node: &Node, env: &Env) -> Value {
        match &node.expr {
            Expr::Literal(literal) => literal.into(),
            Expr::Invalid(cause) => self.fail(cause.as_str()),
            Expr::Name(_) | Expr::Path(..) | Expr::Filter(..) => self.read(node, env),
            Expr::List(items) => {
                Value::list(items.iter().map(|item| self.eval(item, env)).collect())
            }
            Expr::Context(entries) => self.context(entries, env),
            Expr::Range { start, end, included } => self.range(start, end, *included, env),
            Expr::Test(comparison, operand) => self.test(*comparison, operand, env),
            Expr::Negate(operand) => self.negate(operand, env),
            Expr::Arithmetic(first, rest) => self.arithmetic(first, rest, env),
            Expr::Logic(junction, operands) => self.logic(*junction, operands, env),
            Expr::Compare(comparison, a, b) => self.comparison(*comparison, a, b, env),
            Expr::Between(nodes) => self.between(nodes, env),
            Expr::In(input, tests) => self.membership(input, tests, env),
            Expr::InstanceOf(input, wanted) => self.instance_of(input, wanted, env),
            Expr::If(ladder, otherwise) => self.conditional(ladder, otherwise, env),
            Expr::For { over, body, reads_partial } => {
                self.for_loop(over, body, *reads_partial, env)
            }
            Expr::Quantified(junction, over, body) => self.quantified(*junction, over, body, env),
            Expr::Function(lambda) => Function::closure(lambda, env, None),
            Expr::Call { callee, arguments, names } => self.call(callee, arguments, names, env),
        }
    }

    fn context(&mut self, entries: &[(Name, Node)], env: &Env) -> Value {
        let mut context = Context::default();
        let mut env = env.clone();
        for (key, node) in entries {
            let value = match &node.expr {
                Expr::Function(lambda) => self.bounded(Function::closure(lambda, &env, Some(key))),
                _ => self.eval(node, &env),
            };
            if self.spend(2).is_err() || !context.put(key.clone(), value.clone()) {
                return self.fail(format!("the context has the key {key} twice"));
            }
            env = env.with(key, value);
        }
        context.into()
    }

    fn range(&mut self, start: &Node, end: &Node, included: (bool, bool), env: &Env) -> Value {
        let [low, high] = [start, end].map(|node| self.endpoint(node, env));
        let range = self
            .scan(low.weight())
            .and_then(|()| Range::between(low.clone(), high.clone(), included));
        self.settle(range.map(Value::from), &[(start, &low), (end, &high)], env)
    }

    fn test(&mut self, comparison: Comparison, operand: &Node, env: &Env) -> Value {
        let value = match comparison {
            Comparison::Equal | Comparison::NotEqual => self.eval(operand, env),
            _ => self.endpoint(operand, env),
        };
        Range::test(comparison, value).into()
    }

    /// A null endpoint is reported here, while its field can still be named.
    fn endpoint(&mut self, node: &Node, env: &Env) -> Value {
        match self.eval(node, env) {
            Value::Null if self.strict => {
                self.blame("a range cannot end at null", &[(node, &Value::Null)], env)
            }
            value => value,
        }
    }

    fn negate(&mut self, operand: &Node, env: &Env) -> Value {
        let value = self.eval(operand, env);
        self.settle(arithmetic::negate(&value), &[(operand, &value)], env)
    }

    fn arithmetic(&mut self, first: &Node, rest: &[(Operator, Node)], env: &Env) -> Value {
        let mut total = self.eval(first, env);
        // After one operator the left side is no longer a field that a message could name.
        let result = Node::new(Expr::Literal(Literal::Null));
        for (index, (operator, node)) in rest.iter().enumerate() {
            let value = self.eval(node, env);
            let cost = match (operator, &total) {
                (Operator::Power, _) => 50,
                (_, Value::String(_)) => total.breadth() + value.breadth(),
                _ => 0,
            };
            let outcome = self.spend(cost).and_then(|()| operator.apply(&total, &value));
            let by_months = [&total, &value].iter().any(|it| matches!(it, Value::Months(_)));
            let outcome = outcome.and_then(|result| self.on_its_clocks(result, by_months));
            let left = if index == 0 { first } else { &result };
            total = self.settle(outcome, &[(left, &total), (node, &value)], env);
        }
        total
    }

    /// Gives a date and time that has moved the offset that its zone then has. Hours and days are
    /// elapsed time; months keep the time on the clock.
    pub fn on_its_clocks(&self, value: Value, keeps_clock: bool) -> Outcome<Value> {
        match (value, &self.scope.zones) {
            (Value::DateTime(mut at), Some(zones)) if at.time.zone.is_some() => {
                at.time.offset.take_if(|_| keeps_clock);
                zones.place(at, at.time.zone.unwrap_or_default()).map(Value::DateTime)
            }
            (value, _) => Ok(value),
        }
    }

    pub fn condition(&mut self, node: &Node, env: &Env) -> Truth {
        let value = self.eval(node, env);
        self.truth(node, &value, env)
    }

    pub fn truth(&mut self, node: &Node, value: &Value, env: &Env) -> Truth {
        value.as_bool().ok_or_else(|| {
            let cause = format!("a condition must be true or false, not {}", value.kind());
            self.blame(&cause, &[(node, value)], env)
        })
    }

    fn logic(&mut self, junction: Junction, operands: &[Node], env: &Env) -> Value {
        verdict(kleene(junction, operands.iter().map(|node| self.condition(node, env))))
    }

    fn conditional(&mut self, ladder: &[Node], otherwise: &Node, env: &Env) -> Value {
        for [condition, result] in ladder.as_chunks().0 {
            match self.condition(condition, env) {
                Ok(true) => return self.eval(result, env),
                Err(unknown) if self.strict => return unknown,
                _ => {}
            }
        }
        self.eval(otherwise, env)
    }

    fn comparison(&mut self, comparison: Comparison, a: &Node, b: &Node, env: &Env) -> Value {
        let tests_presence = matches!(comparison, Comparison::Equal | Comparison::NotEqual)
            && (a.is_null() || b.is_null());
        let read = if tests_presence { Self::probe } else { Self::eval };
        let (left, right) = (read(self, a, env), read(self, b, env));
        verdict(self.compare(comparison, [(a, &left), (b, &right)], env))
    }

    fn compare(&mut self, comparison: Comparison, operands: [Operand<'_>; 2], env: &Env) -> Truth {
        let [(_, a), (_, b)] = operands;
        self.scan(a.weight().min(b.weight()))
            .and_then(|()| comparison.apply(a, b))
            .map_err(|cause| self.blame(&cause, &operands, env))
    }

    fn between(&mut self, nodes: &[Node; 3], env: &Env) -> Value {
        let values = nodes.each_ref().map(|node| self.eval(node, env));
        let sides = [(Comparison::AtLeast, 1), (Comparison::AtMost, 2)].map(|(comparison, at)| {
            self.compare(comparison, [(&nodes[0], &values[0]), (&nodes[at], &values[at])], env)
        });
        verdict(kleene(Junction::All, sides))
    }

    fn membership(&mut self, input: &Node, tests: &[UnaryTest], env: &Env) -> Value {
        let value = self.eval(input, env);
        if let Value::Unknown(_) = value {
            return value;
        }
        let results = tests.iter().map(|UnaryTest { node, reads_input }| {
            if *reads_input {
                return self.condition(node, &env.with(&"?".into(), value.clone()));
            }
            let test = self.eval(node, env);
            self.scan(test.weight())
                .and_then(|()| compare::passes(&value, &test, self.strict))
                .map_err(|cause| self.blame(&cause, &[(input, &value), (node, &test)], env))
        });
        verdict(kleene(Junction::Any, results))
    }

    fn instance_of(&mut self, input: &Node, wanted: &Type, env: &Env) -> Value {
        let value = self.eval(input, env);
        match value.cause() {
            Some(cause) => self.fail(cause.clone()),
            None => Value::Bool(self.scan(value.weight()).is_ok() && wanted.has_instance(&value)),
        }
    }
}

pub fn verdict(truth: Truth) -> Value {
    truth.map_or_else(|stand_in| stand_in, Value::Bool)
}

/// Compiled patterns, by their rewritten text.
pub type PatternCache = BTreeMap<String, Rc<Regex>>;
