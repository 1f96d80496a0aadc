//! VM options, as `java` spells them.

use jaot_vm::{AssertionRule, Options};

/// The module options that take a value, each with the numbered property that the JDK reads it from.
const MODULE_OPTIONS: [(&str, &str); 5] = [
    ("--add-opens", "jdk.module.addopens"),
    ("--add-exports", "jdk.module.addexports"),
    ("--add-reads", "jdk.module.addreads"),
    ("--add-modules", "jdk.module.addmods"),
    ("--enable-native-access", "jdk.module.enable.native.access"),
];

/// HotSpot options that mean nothing here.
const IGNORED: [&str; 15] = [
    "-XX:",
    "-Xlog",
    "-Xshare",
    "-Xverify",
    "-Xmn",
    "-Xint",
    "-Xmixed",
    "-Xcomp",
    "-Xbatch",
    "-Xrs",
    "-Xnoclassgc",
    "-Xcheck:",
    "-server",
    "-client",
    "-verbose",
];

/// The options in `JAVA_TOOL_OPTIONS` and then `JAOT_OPTIONS`.
pub fn from_environment() -> Vec<String> {
    let read =
        |name| std::env::var_os(name).map(|text| text.to_string_lossy().into_owned()).filter(|text| !text.is_empty());
    let for_tools = read("JAVA_TOOL_OPTIONS").inspect(|text| eprintln!("Picked up JAVA_TOOL_OPTIONS: {text}"));
    for_tools.into_iter().chain(read("JAOT_OPTIONS")).flat_map(|text| split(&text)).collect()
}

/// Splits at white space that is outside single or double quotes, and drops the quotes.
fn split(text: &str) -> Vec<String> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    for character in text.chars() {
        match character {
            _ if quote == Some(character) => quote = None,
            '"' | '\'' if quote.is_none() => {
                quote = Some(character);
                word.get_or_insert_default();
            }
            _ if quote.is_none() && character.is_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(character),
        }
    }
    words.extend(word);
    words
}

/// A number of bytes with an optional suffix `k`, `m`, `g` or `t`.
fn size(text: &str) -> Option<usize> {
    let digits = text.trim_end_matches(char::is_alphabetic);
    let scale = ["", "k", "m", "g", "t"].iter().position(|suffix| text[digits.len()..].eq_ignore_ascii_case(suffix))?;
    digits.parse::<usize>().ok()?.checked_mul(1 << (10 * scale))
}

/// Later options override earlier ones. The error is the message for the user.
pub fn parse(words: impl IntoIterator<Item = String>) -> Result<Options, String> {
    let (mut options, mut words) = (Options::default(), words.into_iter());
    while let Some(mut word) = words.next() {
        if MODULE_OPTIONS.iter().any(|(name, _)| word == *name) {
            word = format!("{word}={}", words.next().ok_or_else(|| format!("Error: {word} requires a value"))?);
        }
        apply(&mut options, &word)?;
        options.arguments.push(word);
    }
    Ok(options)
}

fn apply(options: &mut Options, word: &str) -> Result<(), String> {
    let after = |prefixes: &[&str]| prefixes.iter().find_map(|prefix| word.strip_prefix(prefix));
    let invalid = |what: &str| format!("Invalid {what}: {word}");
    let (name, value) = word.split_once('=').unwrap_or((word, ""));
    if let Some(key) = name.strip_prefix("-D") {
        options.properties.push((key.to_owned(), value.to_owned()));
    } else if let Some(text) = after(&["-Xmx", "-XX:MaxHeapSize="]) {
        options.max_heap = Some(size(text).filter(|&size| size > 0).ok_or_else(|| invalid("maximum heap size"))?);
    } else if let Some(text) = after(&["-Xms", "-XX:InitialHeapSize="]) {
        options.initial_heap = Some(size(text).ok_or_else(|| invalid("initial heap size"))?);
    } else if let Some(text) = after(&["-Xss"]) {
        options.stack_size = Some(size(text).ok_or_else(|| invalid("thread stack size"))?).filter(|&size| size > 0);
    } else if name == "-Xgc-stress" {
        options.gc_stress = value.parse().map_err(|_| invalid("number of allocations"))?;
    } else if name == "-XX:ModulePathLength" {
        options.module_path_length = value.parse().map_err(|_| invalid("number of modules"))?;
    } else if name == "-XX:ActiveProcessorCount" {
        options.processors =
            Some(value.parse().map_err(|_| invalid("number of processors"))?).filter(|&count| count > 0);
    } else if name == "-XX:MaxDirectMemorySize" {
        let bytes = size(value).ok_or_else(|| invalid("direct memory size"))?;
        options.properties.push(("sun.nio.MaxDirectMemorySize".to_owned(), bytes.to_string()));
    } else if let Some((_, property)) = MODULE_OPTIONS.iter().find(|(option, _)| name == *option) {
        let earlier = options.properties.iter().filter(|(key, _)| key.starts_with(property)).count();
        options.properties.push((format!("{property}.{earlier}"), value.to_owned()));
    } else if matches!(name, "--illegal-native-access" | "--sun-misc-unsafe-memory-access") {
        let property = if name.starts_with("--sun") {
            "sun.misc.unsafe.memory.access"
        } else {
            "jdk.module.illegal.native.access"
        };
        options.properties.push((property.to_owned(), value.to_owned()));
    } else if word == "--enable-preview" {
        options.preview = true;
    } else if word == "-Xlog:interpreted" {
        options.logs_interpreted = true;
    } else if matches!(word, "-verbose:gc" | "-Xlog:gc") {
        options.verbose_gc = true;
    } else if !apply_assertions(options, word) && after(&IGNORED).is_none() {
        return Err(format!("Unrecognized option: {word}"));
    }
    Ok(())
}

fn apply_assertions(options: &mut Options, word: &str) -> bool {
    let (switch, target) = word.split_once(':').map_or((word, None), |(switch, target)| (switch, Some(target)));
    let enabled = switch.starts_with("-e");
    match (switch, target) {
        ("-ea" | "-enableassertions" | "-da" | "-disableassertions", None) => options.assertions = enabled,
        ("-ea" | "-enableassertions" | "-da" | "-disableassertions", Some(target)) => {
            let package = target.strip_suffix("...");
            let name = package.unwrap_or(target).to_owned();
            options.assertion_rules.push(AssertionRule { name, is_package: package.is_some(), enabled });
        }
        ("-esa" | "-enablesystemassertions" | "-dsa" | "-disablesystemassertions", None) => {
            options.system_assertions = enabled
        }
        _ => return false,
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(text: &str) -> Result<Options, String> {
        parse(split(text))
    }

    #[test]
    fn later_options_win() {
        let options = parsed("-Xmx1g -Xss512K -Xmx32m -XX:+UseG1GC").unwrap();
        assert_eq!((options.max_heap, options.stack_size), (Some(32 << 20), Some(512 << 10)));
    }

    #[test]
    fn quotes_keep_spaces() {
        let options =
            parsed("  -Dname='two words' \"-Dempty=\" -Dflag\n--add-opens a/b=ALL-UNNAMED --add-opens=c/d=e").unwrap();
        let expected = [
            ("name", "two words"),
            ("empty", ""),
            ("flag", ""),
            ("jdk.module.addopens.0", "a/b=ALL-UNNAMED"),
            ("jdk.module.addopens.1", "c/d=e"),
        ];
        assert_eq!(options.properties, expected.map(|(key, value)| (key.to_owned(), value.to_owned())));
    }

    #[test]
    fn the_most_specific_assertion_rule_applies() {
        let options = parsed("-ea -da:a.b... -ea:a.b.C -da:...").unwrap();
        let enabled = ["x.Y", "a.b.c.D", "a.b.C", "Main"].map(|class| options.enables_assertions(class, false));
        assert_eq!(enabled, [true, false, true, false]);
        assert!(!options.enables_assertions("java.lang.String", true));
    }

    #[test]
    fn mistakes_are_named() {
        assert_eq!(parsed("-Xmx12q").unwrap_err(), "Invalid maximum heap size: -Xmx12q");
        assert_eq!(parsed("-Xmx99999999999t").unwrap_err(), "Invalid maximum heap size: -Xmx99999999999t");
        assert_eq!(parsed("-foo").unwrap_err(), "Unrecognized option: -foo");
        assert_eq!(parsed("--add-opens").unwrap_err(), "Error: --add-opens requires a value");
    }
}
