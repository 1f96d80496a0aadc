//! Selects methods for `JAOT_COMPILE` and `JAOT_DUMP`, which help to find one that is miscompiled.

use std::env;
use std::hash::{DefaultHasher, Hash, Hasher};

/// Terms separated by commas. A term is text that a method's symbol contains, or `#` and the binary digits that the
/// symbol's hash ends with. A method must match some term, if there is any, and no term that starts with `-`.
pub struct Filter(String);

impl Filter {
    pub fn from_variable(name: &str) -> Option<Self> {
        env::var(name).ok().filter(|terms| !terms.is_empty()).map(Self)
    }

    pub fn accepts(&self, symbol: &str) -> bool {
        let matches = |term: &str| match term.strip_prefix('#') {
            Some(digits) => {
                let mut hasher = DefaultHasher::new();
                symbol.hash(&mut hasher);
                format!("{:064b}", hasher.finish()).ends_with(digits)
            }
            None => symbol.contains(term),
        };
        let terms = self.0.split(',').filter(|term| !term.is_empty());
        let mut wanted = terms.clone().filter(|term| !term.starts_with('-')).peekable();
        (wanted.peek().is_none() || wanted.any(matches))
            && !terms.filter_map(|term| term.strip_prefix('-')).any(matches)
    }
}

#[cfg(test)]
mod tests {
    use super::Filter;

    fn accepted(terms: &str) -> Vec<String> {
        let symbols = (0..20).map(|number| format!("a/C{number} .f:()V"));
        symbols.filter(|symbol| Filter(terms.into()).accepts(symbol)).collect()
    }

    #[test]
    fn terms_select_and_halve() {
        assert_eq!(accepted("").len(), 20);
        assert_eq!(accepted("C2,C19,C18,-8"), ["a/C2 .f:()V", "a/C19 .f:()V"]);
        assert_eq!(accepted("#0"), accepted("-#1"));
        assert_eq!(accepted("#0"), accepted("#00,#10"));
        assert!((1..20).contains(&accepted("#0").len()));
    }
}
