//! Numbers as people read them, spelt the same in reasons, reports and pages.

use crate::Value;

/// Like C's `%.{digits}g`.
pub fn significant(number: f64, digits: usize) -> String {
    let scientific = format!("{number:.*e}", digits.saturating_sub(1));
    let Some((mantissa, Ok(power))) =
        scientific.split_once('e').map(|(m, power)| (m, power.parse::<i32>()))
    else {
        return scientific;
    };
    if (-4..digits as i32).contains(&power) {
        without_trailing_zeros(&format!("{number:.*}", (digits as i32 - 1 - power) as usize))
            .to_owned()
    } else {
        format!("{}e{power:+03}", without_trailing_zeros(mantissa))
    }
}

/// Four significant digits, but every digit before the point: `0.1235`, `12.35`, `123456`.
pub fn short(number: f64) -> String {
    if (1e3..1e15).contains(&number.abs()) {
        format!("{number:.0}")
    } else {
        significant(number, 4)
    }
}

/// A measurement with its unit. Integers and texts keep every digit.
pub fn with_unit(value: &Value, unit: Option<&str>) -> String {
    let text = match value {
        Value::Float(number) => short(*number),
        exact => exact.to_string(),
    };
    match unit {
        Some(unit) if !unit.is_empty() => format!("{text} {unit}"),
        _ => text,
    }
}

/// A signed percentage: `+6.1%`.
pub fn percent(percent: f64) -> String {
    format!("{percent:+.1}%")
}

/// `850 ms`, `12.3 s`, `4 min 05 s` or `2 h 10 min`.
pub fn duration(seconds: f64) -> String {
    let whole = seconds.round() as u64;
    match seconds {
        ..1.0 => format!("{:.0} ms", seconds * 1000.0),
        ..60.0 => format!("{seconds:.1} s"),
        ..3600.0 => format!("{} min {:02} s", whole / 60, whole % 60),
        _ => format!("{} h {:02} min", whole / 3600, whole % 3600 / 60),
    }
}

/// `1 cell`, `2 cells`.
pub fn count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The middle of `values`, which are left in another order. None if there are none.
pub fn median(values: &mut [f64]) -> Option<f64> {
    let count = values.len();
    if count == 0 {
        return None;
    }
    let (below, &mut upper, _) = values.select_nth_unstable_by(count / 2, f64::total_cmp);
    let lower = if count % 2 == 1 {
        upper
    } else {
        below.iter().copied().fold(f64::NEG_INFINITY, f64::max)
    };
    Some(lower.midpoint(upper))
}

fn without_trailing_zeros(text: &str) -> &str {
    if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.') } else { text }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn significant_digits_follow_c() {
        let printed = [12345.678, 2.5, 0.00012345, 1e-5, 0.0, 9999.9, 200.0]
            .map(|number| significant(number, 4));
        assert_eq!(printed, ["1.235e+04", "2.5", "0.0001234", "1e-05", "0", "1e+04", "200"]);
    }

    #[test]
    fn the_median_of_an_even_count_is_between_the_middle_two() {
        assert_eq!(median(&mut [4.0, 1.0, 3.0, 2.0]), Some(2.5));
        assert_eq!(median(&mut [9.0, 1.0, 3.0]), Some(3.0));
        assert_eq!(median(&mut []), None);
    }
}
