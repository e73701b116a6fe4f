//! Parses Kubernetes quantities, such as `1500m`, `2Gi` and `12e6`, exactly.
//!
//! This is Kubernetes' own grammar, in which `2G` is two thousand million. Sizes in a spec are read more leniently,
//! by `skerry_core`.

use std::collections::BTreeMap;
use std::fmt;
use std::iter::Sum;
use std::ops::{Add, Sub};
use std::str::FromStr;

use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use skerry_core::spec::values::Cores;

/// Kubernetes keeps nine decimal places of a quantity.
const DECIMAL_PLACES: i64 = 9;
const NANOS_PER_UNIT: i128 = 1_000_000_000;
const NANOS_PER_MILLI: i128 = 1_000_000;

/// Quantities by the names of their resources, as in a container's requests or a node's capacity.
pub type Resources = BTreeMap<String, Quantity>;

/// The value of a quantity, in cores, bytes or whatever else its resource is counted in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Amount {
    nanos: i128,
}

/// The error for a text that is no quantity, or whose value is too large to hold.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InvalidQuantity(String);

impl fmt::Display for InvalidQuantity {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{:?} is not a valid quantity", self.0)
    }
}

impl std::error::Error for InvalidQuantity {}

/// Returns the amount of the named resource, which is zero if the resource is absent.
pub fn amount(resources: &Resources, name: &str) -> Result<Amount, InvalidQuantity> {
    resources.get(name).map_or(Ok(Amount::default()), |quantity| quantity.0.parse())
}

impl Amount {
    /// Returns the amount as cores, to the nearest thousandth. A negative amount counts as zero.
    pub fn to_cores(self) -> Cores {
        let millis = self.nanos.max(0).saturating_add(NANOS_PER_MILLI / 2) / NANOS_PER_MILLI;
        Cores(u32::try_from(millis).unwrap_or(u32::MAX))
    }

    /// Returns the amount as whole bytes. A negative amount counts as zero.
    pub fn to_bytes(self) -> u64 {
        u64::try_from(self.nanos.max(0) / NANOS_PER_UNIT).unwrap_or(u64::MAX)
    }
}

impl FromStr for Amount {
    type Err = InvalidQuantity;

    /// Parses a quantity. As in Kubernetes, what is finer than nine decimal places is rounded away from zero.
    fn from_str(text: &str) -> Result<Self, InvalidQuantity> {
        parse_nanos(text).map(|nanos| Self { nanos }).ok_or_else(|| InvalidQuantity(text.into()))
    }
}

impl Add for Amount {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { nanos: self.nanos.saturating_add(other.nanos) }
    }
}

impl Sub for Amount {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { nanos: self.nanos.saturating_sub(other.nanos) }
    }
}

impl Sum for Amount {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        amounts.fold(Self::default(), Add::add)
    }
}

/// The factor that a suffix stands for.
enum Scale {
    PowerOf10(i32),
    PowerOf1024(u32),
}

fn parse_suffix(suffix: &str) -> Option<Scale> {
    Some(match suffix {
        "n" => Scale::PowerOf10(-9),
        "u" => Scale::PowerOf10(-6),
        "m" => Scale::PowerOf10(-3),
        "" => Scale::PowerOf10(0),
        "k" => Scale::PowerOf10(3),
        "M" => Scale::PowerOf10(6),
        "G" => Scale::PowerOf10(9),
        "T" => Scale::PowerOf10(12),
        "P" => Scale::PowerOf10(15),
        "E" => Scale::PowerOf10(18),
        "Ki" => Scale::PowerOf1024(1),
        "Mi" => Scale::PowerOf1024(2),
        "Gi" => Scale::PowerOf1024(3),
        "Ti" => Scale::PowerOf1024(4),
        "Pi" => Scale::PowerOf1024(5),
        "Ei" => Scale::PowerOf1024(6),
        exponent => Scale::PowerOf10(exponent.strip_prefix(['e', 'E'])?.parse().ok()?),
    })
}

fn parse_nanos(text: &str) -> Option<i128> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let suffix = unsigned.trim_start_matches(|letter: char| letter.is_ascii_digit() || letter == '.');
    let number = unsigned.strip_suffix(suffix)?;
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));

    // The value is kept as decimal digits and a power of ten, so that no number of digits loses precision.
    let mut digits: Vec<u32> =
        whole.chars().chain(fraction.chars()).map(|digit| digit.to_digit(10)).collect::<Option<_>>()?;
    if digits.is_empty() {
        return None;
    }
    let mut exponent = DECIMAL_PLACES - i64::try_from(fraction.len()).ok()?;
    match parse_suffix(suffix)? {
        Scale::PowerOf10(power) => exponent += i64::from(power),
        Scale::PowerOf1024(power) => (0..power).for_each(|_| multiply(&mut digits, 1024)),
    }
    let nanos = round_up(&digits, exponent)?;
    Some(if text.starts_with('-') { -nanos } else { nanos })
}

/// Multiplies a number that is given as its decimal digits.
fn multiply(digits: &mut Vec<u32>, factor: u32) {
    let mut carry = 0;
    for digit in digits.iter_mut().rev() {
        carry += *digit * factor;
        *digit = carry % 10;
        carry /= 10;
    }
    while carry > 0 {
        digits.insert(0, carry % 10);
        carry /= 10;
    }
}

/// Returns the digits times ten to the `exponent`, rounded up to a whole number, or `None` if that is too large.
fn round_up(digits: &[u32], exponent: i64) -> Option<i128> {
    let fraction_length = usize::try_from(-exponent).unwrap_or(0).min(digits.len());
    let (whole, fraction) = digits.split_at(digits.len() - fraction_length);
    let mut value: i128 = 0;
    for digit in whole {
        value = value.checked_mul(10)?.checked_add(i128::from(*digit))?;
    }
    if value != 0 && exponent > 0 {
        value = value.checked_mul(10_i128.checked_pow(u32::try_from(exponent).ok()?)?)?;
    }
    value.checked_add(i128::from(fraction.iter().any(|digit| *digit != 0)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Amount {
        text.parse().unwrap()
    }

    #[test]
    fn every_suffix_has_its_factor() {
        for (power, suffix) in (0..).zip(["n", "u", "m", "", "k", "M", "G", "T", "P", "E"]) {
            assert_eq!(parse(&format!("3{suffix}")).nanos, 3 * 1000_i128.pow(power), "{suffix}");
        }
        for (power, suffix) in (1..).zip(["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"]) {
            assert_eq!(parse(&format!("3{suffix}")).to_bytes(), 3 * 1024_u64.pow(power), "{suffix}");
        }
    }

    #[test]
    fn signs_fractions_and_exponents_are_exact() {
        let equal = [("12e6", "12M"), ("1E3", "1k"), ("5e-1", ".5"), ("+1.", "1e+0"), ("1.5Gi", "1536Mi")];
        for (one, other) in equal {
            assert_eq!(parse(one), parse(other), "{one}");
        }
        assert_eq!(parse("9007199254740993").to_bytes(), (1 << 53) + 1);
        assert_eq!(parse("0.1") + parse("0.2"), parse("300m"));
        assert_eq!(parse("1") - parse("3"), parse("-2"));
        assert_eq!(parse("0e999"), Amount::default());
    }

    #[test]
    fn what_is_finer_than_a_billionth_is_rounded_away_from_zero() {
        assert_eq!(parse("1.1n"), parse("2n"));
        assert_eq!(parse("-1e-999"), parse("-1n"));
        assert_eq!(parse(&format!("1.{}1Ki", "0".repeat(60))), parse("1Ki") + parse("1n"));
    }

    #[test]
    fn what_is_no_quantity_is_an_error() {
        for text in [
            "", ".", "-", "Gi", "1K", "1gi", "1 Gi", " 1", "1.2.3", "1e", "1e1.5", "1e3Ki", "--1", "NaN",
            "1e99",
        ] {
            assert!(text.parse::<Amount>().is_err(), "{text}");
        }
    }

    #[test]
    fn cores_and_bytes_stay_in_their_ranges() {
        assert_eq!(parse("1500500u").to_cores(), Cores(1501));
        assert_eq!(parse("-1").to_cores(), Cores(0));
        assert_eq!(parse("1900m").to_bytes(), 1);
        assert_eq!(parse("100E").to_bytes(), u64::MAX);
    }
}
