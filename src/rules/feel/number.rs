//! Decimal arithmetic that keeps its scale, and fails where it would otherwise lose a number.

use rust_decimal::{Decimal, MathematicalOps, prelude::ToPrimitive};

use super::fault::{Outcome, excerpt};

const MAX_SCALE: u32 = Decimal::MAX_SCALE;

/// A rounded result below this would keep fewer than 15 significant digits.
const TINY: Decimal = Decimal::from_parts(1, 0, 0, false, 14);

/// Roots, logarithms and fractional powers keep this many digits: their last few are noise.
const IRRATIONAL_DIGITS: u32 = 22;

fn too_large() -> String {
    "the result is too large for 28 digits".to_owned()
}

fn too_small() -> String {
    "the result is too small for 28 decimal places".to_owned()
}

/// Digits with an optional sign, point and exponent, held exactly or not at all.
pub fn parse(text: &str) -> Outcome<Decimal> {
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let unsigned = mantissa.strip_prefix(['-', '+']).unwrap_or(mantissa);
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let digits = format!("{whole}{fraction}");
    if !is_digits(&digits) || !is_digits(exponent.strip_prefix(['-', '+']).unwrap_or(exponent)) {
        return Err(format!("{} is not a number", excerpt(text)));
    }
    let exact = || {
        let scale = i64::try_from(fraction.len()).ok()? - i64::from(exponent.parse::<i32>().ok()?);
        let significant = digits.trim_end_matches('0');
        let mut number = Decimal::ZERO;
        if !significant.is_empty() {
            let least = scale - i64::try_from(digits.len() - significant.len()).ok()?;
            let zeros = 10i128.checked_pow(u32::try_from((-least).max(0)).ok()?)?;
            let units = significant.parse::<i128>().ok()?.checked_mul(zeros)?;
            let places = u32::try_from(least.max(0)).ok()?;
            number = Decimal::try_from_i128_with_scale(units, places).ok()?;
            number.set_sign_negative(mantissa.starts_with('-'));
        }
        Some(padded(number, u32::try_from(scale.max(0)).ok()?))
    };
    exact().ok_or_else(|| format!("the number {} does not fit in 28 digits", excerpt(text)))
}

pub fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// The number as an integer, if it is one.
pub fn whole(number: Decimal) -> Option<i64> {
    number.is_integer().then(|| number.to_i64()).flatten()
}

/// With trailing zeros up to `scale`, as far as they fit.
fn padded(mut number: Decimal, scale: u32) -> Decimal {
    if number.scale() < scale {
        number.rescale(scale.min(MAX_SCALE));
    }
    number
}

pub fn add(a: Decimal, b: Decimal) -> Outcome<Decimal> {
    Ok(padded(a.checked_add(b).ok_or_else(too_large)?, a.scale().max(b.scale())))
}

pub fn sum(numbers: &[Decimal]) -> Outcome<Decimal> {
    numbers.iter().try_fold(Decimal::ZERO, |total, number| add(total, *number))
}

fn product_fits(a: Decimal, b: Decimal) -> bool {
    a.normalize().scale() + b.normalize().scale() <= MAX_SCALE
}

pub fn multiply(a: Decimal, b: Decimal) -> Outcome<Decimal> {
    let product = a.checked_mul(b).ok_or_else(too_large)?;
    if product.abs() < TINY && !product_fits(a, b) {
        return Err(too_small());
    }
    Ok(padded(product, a.scale() + b.scale()))
}

pub fn divide(a: Decimal, b: Decimal) -> Outcome<Decimal> {
    if b.is_zero() {
        return Err("division by zero".to_owned());
    }
    let quotient = a.checked_div(b).ok_or_else(too_large)?.normalize();
    if quotient.abs() < TINY && !(product_fits(quotient, b) && quotient.checked_mul(b) == Some(a)) {
        return Err(too_small());
    }
    Ok(padded(quotient, a.scale().saturating_sub(b.scale())))
}

/// The remainder, with the sign of the divisor.
pub fn modulo(a: Decimal, b: Decimal) -> Outcome<Decimal> {
    let rest = a.checked_rem(b).ok_or("division by zero")?;
    if rest.is_zero() || rest.is_sign_negative() == b.is_sign_negative() {
        Ok(rest)
    } else {
        add(rest, b)
    }
}

pub fn power(base: Decimal, exponent: Decimal) -> Outcome<Decimal> {
    match whole(exponent) {
        Some(times @ 0..) => repeated(base, times.unsigned_abs()),
        Some(times) => repeated(base, times.unsigned_abs())
            .and_then(|product| divide(Decimal::ONE, product))
            .or_else(|_| repeated(divide(Decimal::ONE, base)?, times.unsigned_abs())),
        None if base.is_zero() && exponent.is_sign_positive() => Ok(Decimal::ZERO),
        None if base <= Decimal::ZERO => Err("that power is not a real number".to_owned()),
        None => exp(raw_log(base)?.checked_mul(exponent).ok_or_else(too_large)?),
    }
}

fn repeated(mut base: Decimal, mut times: u64) -> Outcome<Decimal> {
    let mut product = Decimal::ONE;
    while times > 0 {
        if times % 2 == 1 {
            product = multiply(product, base)?;
        }
        times /= 2;
        if times > 0 {
            base = multiply(base, base)?;
        }
    }
    Ok(product)
}

fn trimmed(number: Decimal) -> Decimal {
    let digits = number.mantissa().unsigned_abs().checked_ilog10().map_or(0, |log| log + 1);
    let excess = digits.saturating_sub(IRRATIONAL_DIGITS);
    let scale = i64::from(number.scale()) - i64::from(excess);
    round(number, scale, Rounding::HalfEven).unwrap_or(number).normalize()
}

pub fn exp(number: Decimal) -> Outcome<Decimal> {
    let grown = number.abs().checked_exp();
    if number.is_sign_negative() {
        divide(Decimal::ONE, grown.ok_or_else(too_small)?).map(trimmed)
    } else {
        grown.map(trimmed).ok_or_else(too_large)
    }
}

fn raw_log(number: Decimal) -> Outcome<Decimal> {
    number.checked_ln().ok_or_else(|| "only a positive number has a logarithm".to_owned())
}

pub fn log(number: Decimal) -> Outcome<Decimal> {
    raw_log(number).map(trimmed)
}

pub fn sqrt(number: Decimal) -> Outcome<Decimal> {
    if number < Decimal::ZERO {
        return Err("a negative number has no square root".to_owned());
    }
    if number.is_zero() {
        return Ok(Decimal::ZERO);
    }
    // An integer root gives four or more digits, and each of Newton's steps doubles them.
    let shift = 8 + number.scale() % 2;
    let units = (number.mantissa() * 10i128.pow(shift)).isqrt();
    let mut root = Decimal::from_i128_with_scale(units, (number.scale() + shift) / 2);
    for _ in 0..4 {
        root = divide(add(root, divide(number, root)?)?, Decimal::TWO)?;
    }
    Ok(trimmed(root))
}

#[derive(Clone, Copy)]
pub enum Rounding {
    Floor,
    Ceiling,
    Up,
    Down,
    HalfUp,
    HalfDown,
    HalfEven,
}

/// To `scale` decimal places; a negative scale rounds to tens, hundreds and so on.
pub fn round(number: Decimal, scale: i64, rounding: Rounding) -> Outcome<Decimal> {
    if !(-6111..=6176).contains(&scale) {
        return Err("the scale must be from -6111 to 6176".to_owned());
    }
    let places = u32::try_from(scale).unwrap_or(0);
    let Ok(dropped @ 1..) = u32::try_from(i64::from(number.scale()) - scale) else {
        return Ok(if places > MAX_SCALE { number } else { padded(number, places) });
    };
    // A mantissa has at most 29 digits, so every larger unit rounds as this one does.
    let unit = 10i128.pow(dropped.min(31));
    let (kept, rest) = (number.mantissa() / unit, number.mantissa() % unit);
    let twice = 2 * rest.abs();
    let away = match rounding {
        Rounding::Floor => rest < 0,
        Rounding::Ceiling => rest > 0,
        Rounding::Up => true,
        Rounding::Down => false,
        Rounding::HalfUp => twice >= unit,
        Rounding::HalfDown => twice > unit,
        Rounding::HalfEven => twice > unit || (twice == unit && kept % 2 != 0),
    };
    let kept = if away { kept + rest.signum() } else { kept };
    let zeros = 10i128.pow(u32::try_from(-scale).unwrap_or(0).min(31));
    let units = kept.checked_mul(zeros).ok_or_else(too_large)?;
    Decimal::try_from_i128_with_scale(units, places).map_err(|_| too_large())
}
