//! Reading a range from text, and Allen's relations between points and ranges.

use std::cmp::Ordering;

use super::call::{Builtin, Call, builtin};
use crate::rules::feel::{
    Value,
    ast::{Comparison, Expr, Node},
    compare::order,
    fault::{Outcome, excerpt},
    lexer, parser,
    value::{Env, Range},
};

const ANY: &str = "point1, point2|point, range|range, point|range1, range2";
const RANGES: &str = "range1, range2";
const PART_FIRST: &str = "point, range|range1, range2";
const WHOLE_FIRST: &str = "range, point|range1, range2";
const ALIKE: &str = "point1, point2|range1, range2";

macro_rules! relation {
    ($name:literal, $signatures:ident, $holds:expr) => {
        builtin($name, $signatures, |call| {
            Layout::of(call, $signatures).map($holds).map(Value::Bool)
        })
    };
}

pub const ALL: &[Builtin] = &[
    builtin("range", "from", parse),
    relation!("before", ANY, |at| at.end_start.is_lt()),
    relation!("after", ANY, |at| at.start_end.is_gt()),
    relation!("meets", RANGES, |at| at.end_start.is_eq()),
    relation!("met by", RANGES, |at| at.start_end.is_eq()),
    relation!("overlaps", RANGES, |at| at.end_start.is_ge() && at.start_end.is_le()),
    relation!("overlaps before", RANGES, |at| {
        at.starts.is_lt() && at.end_start.is_ge() && at.ends.is_le()
    }),
    relation!("overlaps after", RANGES, |at| {
        at.starts.is_gt() && at.start_end.is_le() && at.ends.is_ge()
    }),
    relation!("finishes", PART_FIRST, |at| at.ends.is_eq() && at.starts.is_ge()),
    relation!("finished by", WHOLE_FIRST, |at| at.ends.is_eq() && at.starts.is_le()),
    relation!("includes", WHOLE_FIRST, |at| at.starts.is_le() && at.ends.is_ge()),
    relation!("during", PART_FIRST, |at| at.starts.is_ge() && at.ends.is_le()),
    relation!("starts", PART_FIRST, |at| at.starts.is_eq() && at.ends.is_le()),
    relation!("started by", WHOLE_FIRST, |at| at.starts.is_eq() && at.ends.is_ge()),
    relation!("coincides", ALIKE, |at| at.starts.is_eq() && at.ends.is_eq()),
];

/// How the edges of the first argument lie against those of the second.
struct Layout {
    starts: Ordering,
    ends: Ordering,
    start_end: Ordering,
    end_start: Ordering,
}

/// A value and a nudge: an excluded start lies just above its value, an excluded end just below.
/// With no value, the nudge says which infinity it is.
type Edge<'a> = (Option<&'a Value>, i8);

impl Layout {
    fn of(call: &mut Call, signatures: &str) -> Outcome<Self> {
        call.scan_all()?;
        let fits = |signature: &str| {
            let mut pairs = signature.split(", ").zip(call.values);
            pairs.all(|(name, value)| name.starts_with("range") == matches!(value, Value::Range(_)))
        };
        if !signatures.split('|').any(fits) {
            return Err(format!(
                "cannot relate {} to {}",
                call.values[0].kind(),
                call.values[1].kind()
            ));
        }
        let ((start1, end1), (start2, end2)) = (edges(&call.values[0])?, edges(&call.values[1])?);
        Ok(Self {
            starts: compare(start1, start2)?,
            ends: compare(end1, end2)?,
            start_end: compare(start1, end2)?,
            end_start: compare(end1, start2)?,
        })
    }
}

fn edges(value: &Value) -> Outcome<(Edge<'_>, Edge<'_>)> {
    let Value::Range(range) = value else { return Ok(((Some(value), 0), (Some(value), 0))) };
    if range.test == Some(Comparison::NotEqual) {
        return Err("a != test is not an interval".to_owned());
    }
    let start = (Some(&range.start), i8::from(!range.included.0));
    let end = (Some(&range.end), -i8::from(!range.included.1));
    Ok((
        if range.is_open_below() { (None, -2) } else { start },
        if range.is_open_above() { (None, 2) } else { end },
    ))
}

fn compare(a: Edge, b: Edge) -> Outcome<Ordering> {
    let by_value = a.0.zip(b.0).map_or(Ok(Ordering::Equal), |(a, b)| order(a, b))?;
    Ok(by_value.then(a.1.cmp(&b.1)))
}

fn parse(call: &mut Call) -> Outcome<Value> {
    let text = call.string(0)?.trim();
    call.machine.spend(text.len())?;
    let range = read(call, text).map(Value::from);
    range.ok_or_else(|| format!("{} is not a range of literals such as [1..10)", excerpt(text)))
}

fn read(call: &mut Call, text: &str) -> Option<Range> {
    let included = (text.starts_with('['), text.ends_with(']'));
    let inner = text.strip_prefix(['[', '(', ']'])?.strip_suffix([']', ')', '['])?;
    let dots = lexer::tokens(inner).ok()?.into_iter().find(|token| token.text == "..")?.offset;
    let mut endpoint = |text: &str| {
        let node =
            parser::parse(text, crate::model::EvaluatorVersion::Feel1).ok().filter(is_literal)?;
        Some(call.machine.eval(&node, &Env::default())).filter(|value| order(value, value).is_ok())
    };
    Some(match (inner[..dots].trim(), inner[dots + 2..].trim(), included) {
        ("", end, (false, false)) => Range::test(Comparison::Less, endpoint(end)?),
        ("", end, (false, true)) => Range::test(Comparison::AtMost, endpoint(end)?),
        (start, "", (false, false)) => Range::test(Comparison::Greater, endpoint(start)?),
        (start, "", (true, false)) => Range::test(Comparison::AtLeast, endpoint(start)?),
        (start, end, _) => {
            let (start, end) = (endpoint(start)?, endpoint(end)?);
            order(&start, &end).ok().filter(|ordering| ordering.is_le())?;
            Range::between(start, end, included).ok()?
        }
    })
}

/// `-1` and `date("2026-06-30")` count as literals.
fn is_literal(node: &Node) -> bool {
    let plain = |node: &Node| matches!(node.expr, Expr::Literal(_));
    match &node.expr {
        Expr::Negate(operand) => plain(operand),
        Expr::Call { callee, arguments, .. } => {
            let temporal =
                |name: &str| matches!(name, "date" | "time" | "date and time" | "duration");
            matches!(&callee.expr, Expr::Name(name) if temporal(name))
                && matches!(&arguments[..], [only] if plain(only))
        }
        _ => plain(node),
    }
}
