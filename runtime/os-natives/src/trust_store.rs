//! The certificates that this machine trusts, as the `cacerts` of an executable's `java.home`.

use std::fs;
use std::sync::LazyLock;

use base64::Engine;

pub const NAME: &[u8] = b"lib/security/cacerts";

/// Where Debian, Red Hat and SUSE keep a store for Java.
const KEY_STORES: [&str; 3] =
    ["/etc/ssl/certs/java/cacerts", "/etc/pki/java/cacerts", "/var/lib/ca-certificates/java-cacerts"];
const BUNDLES: [&str; 4] = [
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
    "/etc/ssl/cert.pem",
];

pub fn of_machine() -> Option<&'static [u8]> {
    static STORE: LazyLock<Option<Vec<u8>>> = LazyLock::new(|| {
        let from_bundle = |path| Some(certificates(&fs::read(path).ok()?)).filter(|all| !all.is_empty());
        let ready = KEY_STORES.into_iter().find_map(|path| fs::read(path).ok());
        ready.or_else(|| BUNDLES.into_iter().find_map(from_bundle).map(|all| key_store(&all)))
    });
    STORE.as_deref()
}

fn certificates(bundle: &[u8]) -> Vec<Vec<u8>> {
    let decode = |block: &str| {
        let text: String = block.split_once("-----END CERTIFICATE-----")?.0.split_whitespace().collect();
        base64::engine::general_purpose::STANDARD.decode(text).ok()
    };
    String::from_utf8_lossy(bundle).split("-----BEGIN CERTIFICATE-----").skip(1).filter_map(decode).collect()
}

/// In the JKS format, with the customary password.
fn key_store(certificates: &[Vec<u8>]) -> Vec<u8> {
    const MAGIC: u32 = 0xfeed_feed;
    const VERSION: u32 = 2;
    const TRUSTED_CERTIFICATE: u32 = 2;
    let text = |text: &str| [&(text.len() as u16).to_be_bytes(), text.as_bytes()].concat();
    let mut store = [MAGIC, VERSION, certificates.len() as u32].map(u32::to_be_bytes).concat();
    for (index, certificate) in certificates.iter().enumerate() {
        let (alias, creation_time) = (format!("system-{index}"), 0_u64);
        store.extend(TRUSTED_CERTIFICATE.to_be_bytes());
        store.extend(text(&alias));
        store.extend(creation_time.to_be_bytes());
        store.extend(text("X.509"));
        store.extend((certificate.len() as u32).to_be_bytes());
        store.extend(certificate);
    }
    let password: Vec<u8> = "changeit".encode_utf16().flat_map(u16::to_be_bytes).collect();
    let digest = sha1_smol::Sha1::from([&password, &b"Mighty Aphrodite"[..], &store].concat()).digest();
    store.extend(digest.bytes());
    store
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    #[test]
    fn keytool_reads_a_converted_bundle() {
        let (folder, jdk) = (tempfile::tempdir().unwrap(), jaot_sources::Jdk::find().unwrap());
        let keytool = |arguments: &str| {
            let mut command = Command::new(jdk.home().join("bin/keytool"));
            command.current_dir(folder.path()).args(arguments.split(' ')).args(["-storepass", "changeit"]);
            let output = command.output().unwrap();
            assert!(output.status.success(), "{output:?}");
            output.stdout
        };
        keytool("-genkeypair -keyalg EC -dname CN=example -keystore own");
        let pem = keytool("-exportcert -rfc -keystore own");
        let found = super::certificates(&[b"# comment\n", &pem[..], &pem].concat());
        assert_eq!(found.len(), 2);
        std::fs::write(folder.path().join("cacerts"), super::key_store(&found)).unwrap();
        assert_eq!(keytool("-exportcert -rfc -alias system-1 -keystore cacerts"), pem);
    }
}
