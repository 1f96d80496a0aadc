//! The locale of the environment, in Java's terms.

use std::os::unix::ffi::OsStrExt;
use std::sync::OnceLock;

use jaot_vm::vm;

use crate::sys::copy_c_string;

pub struct Settings {
    /// The C library's names for the locales of `LC_CTYPE` and `LC_MESSAGES`.
    pub format: String,
    pub display: String,
    pub encoding: String,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Locale<'a> {
    pub language: &'a str,
    pub script: Option<&'a str>,
    pub country: Option<&'a str>,
    pub variant: Option<&'a str>,
}

pub fn current() -> &'static Settings {
    static SETTINGS: OnceLock<Settings> = OnceLock::new();
    SETTINGS.get_or_init(|| {
        let uniform = |name: &str, encoding: &str| Settings {
            format: name.into(),
            display: name.into(),
            encoding: encoding.into(),
        };
        if vm().is_building {
            return uniform("C", "UTF-8");
        }
        // `setlocale` opens a dozen files, which the locales that are built into the C library do not need.
        let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
        let has_categories = || std::env::vars_os().any(|(name, _)| name.as_bytes().starts_with(b"LC_"));
        let only = variable("LC_ALL").or_else(|| (!has_categories()).then(|| variable("LANG").unwrap_or("C".into())));
        match only.as_ref().and_then(|name| name.to_str()) {
            Some("C" | "POSIX") => uniform("C", "ANSI_X3.4-1968"),
            Some(name @ ("C.UTF-8" | "C.utf8")) => uniform(name, "UTF-8"),
            _ => ask_c_library(),
        }
    })
}

fn ask_c_library() -> Settings {
    let text = |result: Result<*mut libc::c_char, _>| {
        result.map_or_else(|_| "C".into(), |it| String::from_utf8_lossy(&copy_c_string(it)).into_owned())
    };
    // A locale that is not installed leaves every category as "C".
    let _ = syscall!(setlocale(libc::LC_ALL, c"".as_ptr()));
    let format = text(syscall!(setlocale(libc::LC_CTYPE, std::ptr::null())));
    let display = text(syscall!(setlocale(libc::LC_MESSAGES, std::ptr::null())));
    let encoding = match text(syscall!(nl_langinfo(libc::CODESET))).as_str() {
        _ if format.split(['.', '@']).nth(1) == Some("ISO8859-15") => "ISO8859-15".into(),
        "" => "ISO8859-1".into(),
        "EUC-JP" => "EUC-JP-LINUX".into(),
        other => other.into(),
    };
    Settings { format, display, encoding }
}

/// Names without a country that stand for a whole locale.
const ALIASES: &str = "POSIX=en_US ar=ar_EG be=be_BY bg=bg_BG br=br_FR ca=ca_ES cs=cs_CZ cz=cs_CZ da=da_DK de=de_DE \
    el=el_GR en=en_US es=es_ES et=et_EE eu=eu_ES fi=fi_FI fr=fr_FR ga=ga_IE gl=gl_ES he=iw_IL hr=hr_HR hu=hu_HU \
    id=in_ID in=in_ID is=is_IS it=it_IT iw=iw_IL ja=ja_JP kl=kl_GL ko=ko_KR lt=lt_LT lv=lv_LV mk=mk_MK nl=nl_NL \
    no=no_NO pl=pl_PL pt=pt_PT ro=ro_RO ru=ru_RU se=se_NO sk=sk_SK sl=sl_SI sq=sq_AL sr=sr_CS su=fi_FI sv=sv_SE \
    th=th_TH tr=tr_TR uk=uk_UA vi=vi_VN wa=wa_BE zh=zh_CN bokmal=nb_NO catalan=ca_ES croatian=hr_HR czech=cs_CZ \
    danish=da_DK dansk=da_DK deutsch=de_DE dutch=nl_NL eesti=et_EE estonian=et_EE finnish=fi_FI french=fr_FR \
    galego=gl_ES galician=gl_ES german=de_DE greek=el_GR hebrew=iw_IL hrvatski=hr_HR hungarian=hu_HU \
    icelandic=is_IS italian=it_IT japanese=ja_JP korean=ko_KR lithuanian=lt_LT norwegian=no_NO nynorsk=nn_NO \
    polish=pl_PL portuguese=pt_PT romanian=ro_RO russian=ru_RU slovak=sk_SK slovene=sl_SI slovenian=sl_SI \
    spanish=es_ES swedish=sv_SE thai=th_TH turkish=tr_TR";
const LANGUAGES: &str = "C=en cz=cs he=iw id=in sh=sr su=fi";
const SCRIPTS: &str = "cyrillic=Cyrl devanagari=Deva iqtelif=Latn latin=Latn Arab=Arab Cyrl=Cyrl Deva=Deva Ethi=Ethi \
    Hans=Hans Hant=Hant Latn=Latn Sund=Sund Syrc=Syrc Tfng=Tfng";

fn look_up(table: &'static str, key: &str) -> Option<&'static str> {
    table.split(' ').find_map(|pair| pair.strip_prefix(key)?.strip_prefix('='))
}

impl<'a> Locale<'a> {
    /// Reads a name of the form `language_COUNTRY.encoding@modifier`.
    pub fn parse(name: &'a str) -> Self {
        let (name, modifier) = name.split_once('@').map_or((name, None), |(name, modifier)| (name, Some(modifier)));
        let name = match if name == "C" { "en_US" } else { name.split('.').next().unwrap_or(name) } {
            name if name == "C" || name.contains('_') => name,
            name => look_up(ALIASES, name).unwrap_or(name),
        };
        let (language, country) = name.split_once('_').map_or((name, None), |(first, rest)| (first, Some(rest)));
        Self {
            language: look_up(LANGUAGES, language).unwrap_or(language),
            script: modifier.and_then(|it| look_up(SCRIPTS, it)),
            country: country.map(|it| if it == "YU" { "CS" } else { it }),
            variant: (modifier == Some("nynorsk")).then_some("NY"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Locale;

    #[test]
    fn names_become_java_locales() {
        let of = |language, country| Locale { language, country, ..Locale::default() };
        assert_eq!(Locale::parse("C"), of("en", Some("US")));
        assert_eq!(Locale::parse("C.UTF-8"), of("en", None));
        assert_eq!(Locale::parse("de_CH.UTF-8@euro"), of("de", Some("CH")));
        assert_eq!(Locale::parse("french"), of("fr", Some("FR")));
        assert_eq!(Locale::parse("sr_RS@latin"), Locale { script: Some("Latn"), ..of("sr", Some("RS")) });
    }
}
