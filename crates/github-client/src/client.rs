//! One repository's API: requests, redirects, retries and rate limits.

use http::header::{ACCEPT, LOCATION};
use http::{HeaderMap, HeaderValue, Method};
use octocrab::Octocrab;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::OnceCell;
use tokio::time::{sleep, timeout};
use url::Url;

use crate::{Error, Pages, Patience, Result, User};

const PUBLIC_API: &str = "https://api.github.com";
const MOST_REDIRECTS: usize = 5;

pub struct Client {
    octocrab: Octocrab,
    /// Its path ends with a slash.
    base: Url,
    repository: String,
    token: String,
    patience: Patience,
    identity: OnceCell<Identity>,
}

/// Whom the token speaks for.
enum Identity {
    User(String),
    /// A workflow's own token, or an app's.
    App,
    Unknown,
}

pub(crate) struct Answer {
    pub(crate) call: String,
    pub(crate) headers: HeaderMap,
    status: u16,
    body: String,
}

impl Answer {
    pub(crate) fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_str(&self.body).map_err(|cause| Error::Unreadable {
            call: self.call.clone(),
            cause: cause.to_string(),
        })
    }

    /// The server's own words, with those on each field.
    fn message(&self) -> String {
        let json: Value = serde_json::from_str(&self.body).unwrap_or_default();
        let fields = json["errors"].as_array().into_iter().flatten();
        let fields =
            fields.filter_map(|field| field["message"].as_str().or(field["code"].as_str()));
        let parts: Vec<_> = json["message"].as_str().into_iter().chain(fields).collect();
        let standard = http::StatusCode::from_u16(self.status)
            .ok()
            .and_then(|status| status.canonical_reason());
        if parts.is_empty() {
            standard.unwrap_or("no message").to_owned()
        } else {
            parts.join(": ")
        }
    }
}

impl Client {
    /// The client that `GITHUB_TOKEN`, `GITHUB_REPOSITORY` and `GITHUB_API_URL` describe; none
    /// unless the first two are set. Call it inside a tokio runtime.
    pub fn from_env() -> Result<Option<Self>> {
        let variable = |name| {
            Some(std::env::var(name).ok()?.trim().to_owned()).filter(|value| !value.is_empty())
        };
        let (Some(token), Some(repository)) =
            (variable("GITHUB_TOKEN"), variable("GITHUB_REPOSITORY"))
        else {
            return Ok(None);
        };
        Self::new(variable("GITHUB_API_URL").as_deref().unwrap_or(PUBLIC_API), &repository, &token)
            .map(Some)
    }

    /// `repository` is `owner/name`. Call it inside a tokio runtime.
    pub fn new(api_url: &str, repository: &str, token: &str) -> Result<Self> {
        let base = Url::parse(&format!("{}/", api_url.trim_end_matches('/')))
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https") && url.username().is_empty())
            .ok_or_else(|| {
                Error::Settings(format!(
                    "GITHUB_API_URL is no plain URL; write it like {PUBLIC_API}"
                ))
            })?;
        if !repository.split_once('/').is_some_and(|(owner, name)| is_name(owner) && is_name(name))
        {
            return Err(Error::Settings(format!(
                "GITHUB_REPOSITORY is {repository:?}; write it like owner/name"
            )));
        }
        if HeaderValue::from_str(token).is_err() {
            return Err(Error::Settings(
                "GITHUB_TOKEN holds a character that no token has".to_owned(),
            ));
        }
        let builder = Octocrab::builder().personal_token(token.to_owned()).base_uri(base.as_str());
        let octocrab = builder.and_then(|builder| builder.build()).map_err(|error| {
            Error::Settings(format!(
                "cannot set up HTTPS: {}; install the system's CA certificates",
                root_cause(&error)
            ))
        })?;
        let (repository, token) = (repository.to_owned(), token.to_owned());
        Ok(Self {
            octocrab,
            base,
            repository,
            token,
            patience: Patience::default(),
            identity: OnceCell::new(),
        })
    }

    #[must_use]
    pub fn with_patience(self, patience: Patience) -> Self {
        Self { patience, ..self }
    }

    /// `owner/name`.
    pub fn repository(&self) -> &str {
        &self.repository
    }

    /// One answer from `path`, which is relative to the repository: `actions/runs/7/jobs`.
    pub async fn get<T: DeserializeOwned>(&self, path: &str, query: &[(&str, &str)]) -> Result<T> {
        self.repeated(Method::GET, &self.url(path, query), None).await?.parse()
    }

    /// The pages of a list, of up to 100 items each. `T` is one whole page.
    pub fn pages<T: DeserializeOwned>(&self, path: &str, query: &[(&str, &str)]) -> Pages<'_, T> {
        let mut url = self.url(path, query);
        if !query.iter().any(|(name, _)| *name == "per_page") {
            url.query_pairs_mut().append_pair("per_page", "100");
        }
        Pages::new(self, url)
    }

    /// Whether Owlet may have written what `author` wrote. A person can copy a marker, but not its
    /// author.
    pub async fn may_have_written(&self, author: Option<&User>) -> Result<bool> {
        let Some(author) = author else { return Ok(false) };
        if author.login.ends_with("[bot]") {
            return Ok(true);
        }
        Ok(match self.identity.get_or_try_init(|| self.identify()).await? {
            Identity::User(login) => login.eq_ignore_ascii_case(&author.login),
            Identity::App => false,
            // The marker must do: doubting it would open a new issue every night.
            Identity::Unknown => true,
        })
    }

    async fn identify(&self) -> Result<Identity> {
        let mut url = self.base.clone();
        url.set_path(&format!("{}user", self.base.path()));
        match self.repeated(Method::GET, &url, None).await {
            Ok(answer) => Ok(answer
                .parse::<User>()
                .map_or(Identity::Unknown, |user| Identity::User(user.login))),
            Err(Error::Refused { status: 403, message, .. }) if message.contains("integration") => {
                Ok(Identity::App)
            }
            Err(Error::Refused { status: 403 | 404, .. }) => Ok(Identity::Unknown),
            Err(error) => Err(error),
        }
    }

    /// A write that does no harm when it arrives twice.
    pub(crate) async fn write(&self, method: Method, path: &str, body: Value) -> Result<Answer> {
        self.repeated(method, &self.url(path, &[]), Some(&body)).await
    }

    /// A POST that must take effect once. When its answer is lost, `find` looks for what it made.
    pub(crate) async fn create<T: DeserializeOwned>(
        &self,
        path: &str,
        body: Value,
        find: impl AsyncFn() -> Result<Option<T>>,
    ) -> Result<T> {
        let mut attempt = 1;
        loop {
            match self.send(Method::POST, &self.url(path, &[]), Some(&body)).await {
                Err(error) if error.is_in_doubt() => {
                    sleep(self.patience.after_error(attempt)).await;
                    match find().await? {
                        Some(made) => return Ok(made),
                        None if attempt >= self.patience.tries => return Err(error),
                        None => attempt += 1,
                    }
                }
                result => return result?.parse(),
            }
        }
    }

    pub(crate) async fn repeated(
        &self,
        method: Method,
        url: &Url,
        body: Option<&Value>,
    ) -> Result<Answer> {
        let mut attempt = 1;
        loop {
            match self.send(method.clone(), url, body).await {
                Err(error) if error.is_in_doubt() && attempt < self.patience.tries => {
                    sleep(self.patience.after_error(attempt)).await;
                    attempt += 1;
                }
                result => return result,
            }
        }
    }

    /// Tries again only after a rate limit or a redirect, which say that nothing was done.
    async fn send(&self, method: Method, url: &Url, body: Option<&Value>) -> Result<Answer> {
        let (mut url, mut attempt, mut redirects) = (url.clone(), 1, 0);
        loop {
            let answer = self.exchange(&method, &url, body).await?;
            let keeps_method = matches!(answer.status, 307 | 308) || method == Method::GET;
            let location = answer.headers.get(LOCATION).and_then(|value| value.to_str().ok());
            if (200..300).contains(&answer.status) {
                return Ok(answer);
            } else if let (300..400, Some(location), true) = (answer.status, location, keeps_method)
                && redirects < MOST_REDIRECTS
            {
                url = self.inside(&url, location, &answer.call)?;
                redirects += 1;
            } else if let Some(wait) =
                self.patience.after_limit(answer.status, &answer.headers, &answer.body, attempt)
            {
                if attempt >= self.patience.tries || wait > self.patience.longest_wait {
                    return Err(Error::RateLimited { call: answer.call, wait_sec: wait.as_secs() });
                }
                sleep(wait).await;
                attempt += 1;
            } else {
                let message = self.without_token(&answer.message());
                return Err(Error::Refused { call: answer.call, status: answer.status, message });
            }
        }
    }

    async fn exchange(&self, method: &Method, url: &Url, body: Option<&Value>) -> Result<Answer> {
        let call = format!("{method} {}", url.path());
        let request = http::Request::builder()
            .method(method)
            .uri(url.as_str())
            .header(ACCEPT, "application/vnd.github+json, application/json")
            .header("x-github-api-version", "2022-11-28");
        let exchange = async {
            let response =
                self.octocrab.execute(self.octocrab.build_request(request, body)?).await?;
            let (status, headers) = (response.status().as_u16(), response.headers().clone());
            let body = self.octocrab.body_to_string(response).await?;
            Ok::<_, octocrab::Error>(Answer { call: call.clone(), status, headers, body })
        };
        let cause = match timeout(self.patience.timeout, exchange).await {
            Ok(Ok(answer)) => return Ok(answer),
            Ok(Err(error)) => root_cause(&error),
            Err(_) => format!("timed out after {:?}", self.patience.timeout),
        };
        Err(Error::NoAnswer { call, cause })
    }

    /// Resolves a link that the server gave, unless it leads away from the API.
    pub(crate) fn inside(&self, from: &Url, link: &str, call: &str) -> Result<Url> {
        from.join(link).ok().filter(|url| url.as_str().starts_with(self.base.as_str())).ok_or_else(
            || Error::ForeignLink { call: call.to_owned(), link: self.without_token(link) },
        )
    }

    fn url(&self, path: &str, query: &[(&str, &str)]) -> Url {
        let mut url = self.base.clone();
        url.set_path(&format!(
            "{}repos/{}/{}",
            self.base.path(),
            self.repository,
            path.trim_start_matches('/')
        ));
        if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(query);
        }
        url
    }

    /// A server may quote the request. A token of a few letters would match ordinary words.
    fn without_token(&self, text: &str) -> String {
        if self.token.len() < 8 { text.to_owned() } else { text.replace(&self.token, "***") }
    }
}

fn is_name(name: &str) -> bool {
    !matches!(name, "" | "." | "..")
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
}

/// octocrab's own messages hold a backtrace or only a kind; the innermost says what happened.
fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    let innermost =
        std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error);
    innermost.to_string().lines().next().unwrap_or_default().to_owned()
}
