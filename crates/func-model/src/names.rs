//! The rules that Kubernetes sets for names, labels and quantities.

use crate::InvalidValue;

/// Checks a function's name, which becomes a Service's.
pub fn check_function_name(name: &str) -> Result<(), InvalidValue> {
    let valid = is_dns_label(name) && name.starts_with(|c: char| c.is_ascii_lowercase());
    let rule = "use at most 63 lower-case letters, digits and `-`; start with a letter and do not end with `-`";
    require(valid, "function name", name, rule)
}

/// Checks a namespace's name.
pub fn check_namespace(name: &str) -> Result<(), InvalidValue> {
    let rule = "use at most 63 lower-case letters, digits and `-`, with no `-` at either end";
    require(is_dns_label(name), "namespace", name, rule)
}

/// Checks a DNS name.
pub fn check_domain(domain: &str) -> Result<(), InvalidValue> {
    let valid = is_subdomain(domain) && domain.split('.').all(is_dns_label);
    require(
        valid,
        "domain",
        domain,
        "use a lower-case DNS name such as `api.example.com`, with no scheme, port or path",
    )
}

/// Checks the name of a Secret, ConfigMap or like object; `what` is how the error calls it.
pub(crate) fn check_object_name(what: &str, name: &str) -> Result<(), InvalidValue> {
    let rule = "use at most 253 lower-case letters, digits, `-` and `.`, with a letter or digit at both ends";
    require(is_subdomain(name), what, name, rule)
}

/// Checks the key of a label or annotation.
pub(crate) fn check_label_key(key: &str) -> Result<(), InvalidValue> {
    let valid = match key.split_once('/') {
        Some((prefix, name)) => is_subdomain(prefix) && is_label_text(name),
        None => is_label_text(key),
    };
    let rule = "use an optional `dns.prefix/`, then at most 63 letters, digits, `-`, `_` and `.`, \
                with a letter or digit at both ends";
    require(valid, "key", key, rule)
}

/// Checks a label's value.
pub(crate) fn check_label_value(value: &str) -> Result<(), InvalidValue> {
    let rule = "use at most 63 letters, digits, `-`, `_` and `.`, with a letter or digit at both ends";
    require(value.is_empty() || is_label_text(value), "label value", value, rule)
}

/// Checks an environment variable's name. The error does not quote it: a mistyped `NAME:value` may hold a secret.
pub fn check_env_name(name: &str) -> Result<(), InvalidValue> {
    if is_data_key(name) && !name.starts_with(|c: char| c.is_ascii_digit()) {
        return Ok(());
    }
    let rule = "use letters, digits, `_`, `-` and `.`, and do not start with a digit";
    Err(InvalidValue::new("this is not a valid name for an environment variable", rule))
}

/// The approximate number that a quantity such as `500m` or `1Gi` stands for.
pub fn parse_quantity(text: &str) -> Result<f64, InvalidValue> {
    let unsigned = text.strip_prefix('+').unwrap_or(text);
    let digits = unsigned.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(unsigned.len());
    let (number, suffix) = unsigned.split_at(digits);
    let power = |suffixes: &[&str]| suffixes.iter().zip(0..).find(|(known, _)| **known == suffix).map(|(_, n)| n);
    let binary = power(&["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"]).map(|n| 1024f64.powi(n));
    let decimal = power(&["n", "u", "m", "", "k", "M", "G", "T", "P", "E"]).map(|n| 1000f64.powi(n - 3));
    let exponent = suffix.strip_prefix(['e', 'E']).and_then(|n| n.parse().ok()).map(|n| 10f64.powi(n));
    match (number.parse::<f64>(), binary.or(decimal).or(exponent)) {
        (Ok(number), Some(scale)) => Ok(number * scale),
        _ => {
            Err(InvalidValue::not_a("quantity", text, "use a number with an optional unit, such as `500m` or `256Mi`"))
        }
    }
}

/// Whether `key` can name an entry of a Secret or ConfigMap.
pub(crate) fn is_data_key(key: &str) -> bool {
    !key.is_empty() && key != "." && !key.starts_with("..") && key.chars().all(is_word_character)
}

fn require(valid: bool, what: &str, text: &str, rule: &str) -> Result<(), InvalidValue> {
    if valid { Ok(()) } else { Err(InvalidValue::not_a(what, text, rule)) }
}

fn is_dns_label(text: &str) -> bool {
    text.len() <= 63 && is_dns_part(text)
}

fn is_subdomain(text: &str) -> bool {
    text.len() <= 253 && text.split('.').all(is_dns_part)
}

fn is_dns_part(text: &str) -> bool {
    has_alphanumeric_ends(text) && text.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '-'))
}

fn is_label_text(text: &str) -> bool {
    text.len() <= 63 && has_alphanumeric_ends(text) && text.chars().all(is_word_character)
}

pub(crate) fn is_word_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.')
}

pub(crate) fn has_alphanumeric_ends(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphanumeric()) && text.ends_with(|c: char| c.is_ascii_alphanumeric())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(rule: fn(&str) -> Result<(), InvalidValue>, good: &[&str], bad: &[&str]) {
        good.iter().for_each(|text| assert_eq!(rule(text), Ok(()), "{text}"));
        bad.iter().for_each(|text| assert!(rule(text).is_err(), "{text}"));
    }

    #[test]
    fn names_follow_kubernetes() {
        let (longest, too_long) = ("a".repeat(63), "a".repeat(64));
        check(check_function_name, &["a", "a--1", &longest], &["", "1a", "A", "a-", "a.b", "a_b", &too_long]);
        check(check_namespace, &["1a"], &["", "-a", "a.b"]);
        check(check_domain, &["a.example.com"], &["https://a.com", "a..b", "A.com", "a.com.", &too_long]);
        check(check_label_key, &["A_b", "a.io/B"], &["", "/a", "a/", "a/b/c", "A.io/b", &too_long]);
        check(check_label_value, &["", "1.0"], &["a b", "-a", &too_long]);
        check(check_env_name, &["_A", "a.b-c", ".a"], &["", "1A", "A=B", ".", "..a"]);
    }

    #[test]
    fn quantities() {
        for (text, number) in [("1", 1.0), ("500m", 0.5), (".5", 0.5), ("2Ki", 2048.0), ("1e3", 1e3), ("1E", 1e18)] {
            assert_eq!(parse_quantity(text), Ok(number), "{text}");
        }
        for text in ["", "Mi", "1MB", "1 Mi", "-1", "1.2.3", "1K"] {
            assert!(parse_quantity(text).is_err(), "{text}");
        }
    }
}
