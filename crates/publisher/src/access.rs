//! Where a remote is, and the settings with which git reaches it. They travel in the environment
//! only.

use std::path::PathBuf;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use percent_encoding::percent_decode_str;
use url::Url;

use crate::{Error, Result};

/// The remote's name in the private repository.
pub(crate) const NAME: &str = "owlet-history";

/// The keys of the user's checkout that matter here.
pub(crate) const KEYS: &str =
    r"^(http\.|credential\.|url\.|remote\..*\.(push)?url$|core\.sshcommand$)";

/// One line of git's configuration.
#[derive(Clone)]
pub(crate) struct Setting {
    /// Whether it belongs to the user's checkout, and so is not seen from another repository.
    is_local: bool,
    key: String,
    value: String,
}

/// Reads the output of `git config --null --show-scope`.
pub(crate) fn settings(listing: &str) -> Vec<Setting> {
    let fields: Vec<_> = listing.split('\0').collect();
    let setting = |&[scope, line]: &[&str; 2]| {
        let (key, value) = line.split_once('\n').unwrap_or((line, "true"));
        let is_local = matches!(scope, "local" | "worktree");
        Setting { is_local, key: key.to_owned(), value: value.to_owned() }
    };
    fields.as_chunks().0.iter().map(setting).collect()
}

/// A workflow's token, and the one server that may see it.
pub struct Token {
    server: Url,
    user: &'static str,
    value: String,
    weaker_user: Option<&'static str>,
}

impl Token {
    /// None if `server` is no URL.
    pub fn new(server: &str, user: &'static str, value: String) -> Option<Self> {
        Some(Self { server: server.parse().ok()?, user, value, weaker_user: None })
    }

    /// Makes it win over this user's password in a URL.
    #[must_use]
    pub fn in_place_of(self, user: &'static str) -> Self {
        Self { weaker_user: Some(user), ..self }
    }

    /// The variables with which git, in any repository, shows it to its server alone.
    pub fn variables(&self) -> Vec<(String, String)> {
        let mut access = Access::default();
        access.authenticate(self.server.clone(), &[], Some(self));
        as_variables(access.config.iter().map(|(key, value)| (key.as_str(), value.as_str())))
    }

    fn login(&self) -> (String, String) {
        (self.user.to_owned(), self.value.clone())
    }
}

#[derive(Default)]
pub(crate) struct Access {
    /// The address, fit to be printed.
    pub(crate) shown: String,
    /// Set for a repository on this machine.
    pub(crate) folder: Option<PathBuf>,
    pub(crate) config: Vec<(String, String)>,
    secrets: Vec<String>,
}

impl Access {
    /// `remote` is the name of a remote in `settings`, a URL or a path.
    pub(crate) fn new(remote: &str, settings: &[Setting], token: Option<&Token>) -> Result<Self> {
        let named = |field| {
            settings.iter().find(|setting| setting.key == format!("remote.{remote}.{field}"))
        };
        let mut access = Self::default();
        for Setting { is_local, key, value } in settings {
            if key.ends_with(".extraheader") {
                access.secrets.extend(value.split_whitespace().last().map(str::to_owned));
            }
            // A global `includeIf` may choose an SSH key for this checkout alone.
            if key == "core.sshcommand" || (*is_local && !key.starts_with("remote.")) {
                access.config.push((key.clone(), value.clone()));
            }
        }
        let address = named("url").map_or(remote, |setting| &setting.value);
        let address = access.add_address("url", address, settings, token)?;
        access.shown = without_userinfo(&address);
        if address.starts_with("file://") {
            // The server is our own child. It would otherwise send every file, and spend seconds on
            // making them small for a pipe.
            let server = "git -c uploadpack.allowFilter=true -c pack.window=0 -c pack.compression=0 upload-pack";
            access.config.push((format!("remote.{NAME}.uploadpack"), server.to_owned()));
        }
        access.folder = Some(PathBuf::from(address)).filter(|folder| folder.is_absolute());
        if access.folder.is_some() {
            // Nothing crosses a network, and the receiver compresses anew.
            access.config.push(("pack.compression".to_owned(), "1".to_owned()));
        }
        if let Some(setting) = named("pushurl") {
            access.add_address("pushurl", &setting.value, settings, token)?;
        }
        Ok(access)
    }

    fn add_address(
        &mut self,
        field: &str,
        address: &str,
        settings: &[Setting],
        token: Option<&Token>,
    ) -> Result<String> {
        let address = match Url::parse(address) {
            Ok(url) if matches!(url.scheme(), "http" | "https") => {
                self.authenticate(url, settings, token).into()
            }
            _ => match std::fs::canonicalize(address) {
                Ok(folder) => folder.to_string_lossy().into_owned(),
                Err(_) if address.contains(':') => address.to_owned(),
                Err(_) => {
                    return Err(Error::UnknownRemote(format!("{:?}", without_userinfo(address))));
                }
            },
        };
        self.config.push((format!("remote.{NAME}.{field}"), address.clone()));
        Ok(address)
    }

    /// A password in the URL wins, then the checkout's header, then the token.
    fn authenticate(&mut self, mut url: Url, settings: &[Setting], token: Option<&Token>) -> Url {
        let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let mut login = url.password().map(|password| (decoded(url.username()), decoded(password)));
        let token = token.filter(|token| token.server.origin() == url.origin());
        if let Some(stronger) = token.filter(|token| token.weaker_user == Some(url.username())) {
            login = Some(stronger.login());
        }
        if login.is_some() {
            // git would put it on the command line of its HTTP helper.
            let _ = url.set_password(None).and(url.set_username(""));
        } else if url.username().is_empty()
            && !settings.iter().any(|setting| authorises(setting, &url))
        {
            login = token.map(Token::login);
        }
        if let Some((user, password)) = login {
            let encoded = BASE64_STANDARD.encode(format!("{user}:{password}"));
            // An empty header drops the earlier ones. After a redirect, git would send ours to the
            // new host.
            let header = format!("Authorization: Basic {encoded}");
            let lines = [
                ("extraheader", String::new()),
                ("extraheader", header),
                ("followredirects", "false".into()),
            ];
            self.config.extend(lines.map(|(key, value)| (format!("http.{url}.{key}"), value)));
            self.secrets.extend([password, encoded]);
        }
        url
    }

    /// `text` without any credential.
    pub(crate) fn scrub(&self, text: &str) -> String {
        let secrets = self.secrets.iter().filter(|secret| secret.len() >= 4);
        secrets.fold(without_userinfo(text), |text, secret| text.replace(secret, "***"))
    }
}

/// Settings as the variables that add them to those which this process was given.
pub(crate) fn as_variables<'a>(
    config: impl Iterator<Item = (&'a str, &'a str)>,
) -> Vec<(String, String)> {
    let given = std::env::var("GIT_CONFIG_COUNT").ok().and_then(|count| count.parse().ok());
    let (mut count, mut variables) = (given.unwrap_or(0_usize), Vec::new());
    for (key, value) in config {
        variables.push((format!("GIT_CONFIG_KEY_{count}"), key.to_owned()));
        variables.push((format!("GIT_CONFIG_VALUE_{count}"), value.to_owned()));
        count += 1;
    }
    variables.push(("GIT_CONFIG_COUNT".to_owned(), count.to_string()));
    variables
}

/// Whether this setting gives `url` an Authorization header.
fn authorises(setting: &Setting, url: &Url) -> bool {
    let covers = |scope: Url| {
        let below = url.path().strip_prefix(scope.path().trim_end_matches('/'));
        scope.origin() == url.origin()
            && below.is_some_and(|below| below.is_empty() || below.starts_with('/'))
    };
    let scope = setting.key.strip_prefix("http.").and_then(|rest| rest.strip_suffix("extraheader"));
    setting.value.to_ascii_lowercase().starts_with("authorization:")
        && scope.is_some_and(|scope| {
            scope.is_empty() || Url::parse(scope.trim_end_matches('.')).is_ok_and(covers)
        })
}

/// Hides what stands between `://` and `@`, wherever it is in `text`.
fn without_userinfo(text: &str) -> String {
    let mut parts = text.split("://");
    let mut clean = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let word = part.split(char::is_whitespace).next().unwrap_or_default();
        clean += "://";
        match word.rfind('@') {
            Some(at) => clean.extend(["***", &part[at..]]),
            None => clean += part,
        }
    }
    clean
}

#[cfg(test)]
mod tests {
    use super::*;

    fn headers(remote: &str, listing: &str) -> Vec<String> {
        let token = Token::new("https://forge.invalid", "x-access-token", "workflow-token".into());
        let token = token.unwrap().in_place_of("job");
        let access = Access::new(remote, &settings(listing), Some(&token)).unwrap();
        let headers = access
            .config
            .iter()
            .filter(|(key, value)| key.ends_with("extraheader") && !value.is_empty());
        let login =
            |value: &str| BASE64_STANDARD.decode(value.rsplit(' ').next().unwrap()).unwrap();
        headers.map(|(_, value)| String::from_utf8(login(value)).unwrap()).collect()
    }

    #[test]
    fn the_token_goes_to_its_own_server_only() {
        assert_eq!(headers("https://forge.invalid/a/b", ""), ["x-access-token:workflow-token"]);
        for other in [
            "http://forge.invalid/a",
            "https://forge.invalid.invalid/a",
            "https://forge.invalid:8/a",
            "git@forge.invalid:a",
        ] {
            assert_eq!(headers(other, ""), [""; 0], "{other}");
        }
    }

    #[test]
    fn the_token_replaces_a_weaker_password_on_its_own_server_only() {
        assert_eq!(
            headers("https://job:pw@forge.invalid/a", ""),
            ["x-access-token:workflow-token"]
        );
        assert_eq!(headers("https://job:pw@other.invalid/a", ""), ["job:pw"]);
    }

    #[test]
    fn the_checkouts_header_comes_before_the_token() {
        let listing = "local\0remote.origin.url\nhttps://forge.invalid/a/b\0\
                       local\0http.https://forge.invalid/.extraheader\nAUTHORIZATION: basic bWU6cHc=\0";
        assert_eq!(headers("origin", listing), ["me:pw"]);
    }

    #[test]
    fn a_password_leaves_the_url_and_every_message() {
        let url = "https://me:p%40ssword@forge.invalid/a";
        assert_eq!(headers(url, ""), ["me:p@ssword"]);
        let access = Access::new(url, &[], None).unwrap();
        assert_eq!(access.shown, "https://forge.invalid/a");
        assert_eq!(
            access.scrub("'https://tok/en@host/a' refused p@ssword"),
            "'https://***@host/a' refused ***"
        );
    }
}
