//! Keys as zenoh matches and spells them.

use std::borrow::Cow;

use zenoh::key_expr::{OwnedKeyExpr, keyexpr};

use crate::error::{Error, Result};

/// Whether two keys, either of which may have wildcards, have a key in common.
pub fn matches(a: &str, b: &str) -> bool {
    let by_wildcard = || Some(keyexpr::new(a).ok()?.intersects(keyexpr::new(b).ok()?));
    a == b || (a.contains('*') || b.contains('*')) && by_wildcard() == Some(true)
}

/// The one spelling of a pattern that zenoh takes: `**/**` is `**`, and `**/*` is `*/**`.
pub fn canonical(pattern: String) -> Result<String> {
    OwnedKeyExpr::autocanonize(pattern)
        .map(Into::into)
        .map_err(|error| Error::invalid(error.to_string()))
}

/// A token's or a server's key on the network.
///
/// One of Link's own, with an `@`, ends in an id that is never used again. Zenoh remembers each key
/// that has crossed a link, up to its first wildcard, for as long as that link lasts. So the id goes
/// behind a wildcard, or each restart of a node would cost the router and all other nodes some memory.
pub(super) fn spell(key: &str) -> Cow<'_, str> {
    match key.rsplit_once('/') {
        Some((rest, id)) if rest.contains("/@") => format!("{rest}/*/{id}").into(),
        _ => key.into(),
    }
}

/// The key that has been [`spell`]ed.
pub(super) fn unspell(key: &str) -> String {
    match key.rsplit_once("/*/") {
        Some((rest, id)) if rest.contains("/@") => format!("{rest}/{id}"),
        _ => key.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn zenoh_remembers_no_id_and_still_tells_them_apart() {
        let [first, second] = ["r/@nodes/arm/01", "r/@nodes/arm/02"].map(spell);
        assert_eq!(first.split('*').next(), second.split('*').next());
        assert!(!matches(&first, &second) && matches(&first, &spell("r/@nodes/*/*")));
        assert_eq!(unspell(&first), "r/@nodes/arm/01");
        for public in ["r/nodes/arm", "r/*/arm"] {
            assert_eq!([&*spell(public), &unspell(public)], [public; 2]);
        }
    }
}
