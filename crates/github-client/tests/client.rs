//! The client against scripted servers on loopback.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use owlet_github_client::{Client, Error, NewIssue, Patience, User};
use serde_json::{Value, json};
use tiny_http::{Header, Response, Server};

const TOKEN: &str = "test-token-0123";

struct Reply {
    status: u16,
    body: String,
    headers: Vec<(&'static str, String)>,
}

fn reply(status: u16, body: Value) -> Reply {
    Reply { status, body: body.to_string(), headers: Vec::new() }
}

impl Reply {
    /// `BASE` in the value stands for the server's own address.
    fn with(mut self, name: &'static str, value: &str) -> Self {
        self.headers.push((name, value.to_owned()));
        self
    }
}

/// Gives its replies in order, then keeps every request waiting.
struct Scripted {
    base: String,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Scripted {
    fn start(replies: Vec<Reply>) -> Self {
        let server = Server::http("127.0.0.1:0").unwrap();
        let (base, requests) =
            (format!("http://{}/api", server.server_addr()), Arc::<Mutex<Vec<String>>>::default());
        let scripted = Self { base: base.clone(), requests: requests.clone() };
        std::thread::spawn(move || {
            let (mut replies, mut waiting) = (replies.into_iter(), Vec::new());
            for request in server.incoming_requests() {
                let token = request
                    .headers()
                    .iter()
                    .any(|header| header.value == format!("Bearer {TOKEN}").as_str());
                let line = format!(
                    "{} {}{}",
                    request.method(),
                    request.url(),
                    if token { "" } else { " without a token" }
                );
                requests.lock().unwrap().push(line.replace("/api/repos/o/r/", ""));
                let Some(reply) = replies.next() else {
                    waiting.push(request);
                    continue;
                };
                let mut response = Response::from_string(reply.body).with_status_code(reply.status);
                for (name, value) in reply.headers {
                    response.add_header(
                        Header::from_bytes(name, value.replace("BASE", &base)).unwrap(),
                    );
                }
                request.respond(response).unwrap();
            }
        });
        scripted
    }

    fn client(&self) -> Client {
        let brief = Duration::from_millis(1);
        let patience = Patience { backoff: brief, limit_backoff: brief, ..Patience::default() };
        Client::new(&self.base, "o/r", TOKEN).unwrap().with_patience(patience)
    }

    fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }
}

#[tokio::test]
async fn pages_follow_links_and_redirects_inside_the_api() {
    let server = Scripted::start(vec![
        reply(200, json!([1])).with(
            "link",
            r#"<BASE/x?page=9>; rel="last", <BASE/repositories/7/x?a=1%2C2>; rel="next""#,
        ),
        reply(301, json!({})).with("location", "/api/moved"),
        reply(200, json!([2, 3])),
    ]);
    assert_eq!(
        server.client().pages::<u8>("x", &[("created", ">=1")]).all().await.unwrap(),
        [1, 2, 3]
    );
    assert_eq!(
        server.requests(),
        [
            "GET x?per_page=100&created=%3E%3D1",
            "GET /api/repositories/7/x?a=1%2C2",
            "GET /api/moved"
        ]
    );
}

#[tokio::test]
async fn nothing_is_sent_outside_the_base_url() {
    let other = Scripted::start(Vec::new());
    let next = |url: &str| reply(200, json!([1])).with("link", &format!("<{url}/x>; rel=\"next\""));
    let redirect = reply(307, json!({})).with("location", &other.base);
    for first in [next(&other.base), next("BASE-other"), next("BASE/.."), redirect] {
        let server = Scripted::start(vec![first]);
        let result = server.client().pages::<u8>("x", &[]).all().await;
        assert!(matches!(result, Err(Error::ForeignLink { .. })), "{result:?}");
        assert_eq!((server.requests().len(), other.requests().len()), (1, 0));
    }
}

#[tokio::test]
async fn a_link_that_cannot_be_read_does_not_end_the_list() {
    let first = reply(200, json!([1])).with("link", r#"<BASE/x?a=1,2>; rel="next""#);
    let server = Scripted::start(vec![first]);
    assert!(server.client().pages::<u8>("x", &[]).all().await.is_err());
    assert_eq!(server.requests().len(), 1);
}

#[tokio::test]
async fn pages_that_form_a_loop_are_an_error() {
    let server = Scripted::start(
        (0..3).map(|_| reply(200, json!([])).with("link", "<BASE/x>; rel=\"next\"")).collect(),
    );
    assert!(
        server.client().pages::<u8>("x", &[]).all().await.unwrap_err().to_string().contains("loop")
    );
}

#[tokio::test]
async fn every_form_of_rate_limit_is_waited_out() {
    let server = Scripted::start(vec![
        reply(429, json!({})).with("retry-after", "1"),
        reply(403, json!({})).with("x-ratelimit-remaining", "0").with("x-ratelimit-reset", "5"),
        reply(403, json!({"message": "You have exceeded a secondary rate limit"})),
        reply(200, json!([7])),
    ]);
    let start = Instant::now();
    assert_eq!(server.client().pages::<u8>("x", &[]).all().await.unwrap(), [7]);
    assert!(start.elapsed() >= Duration::from_secs(1));
}

#[tokio::test]
async fn a_refusal_or_a_long_limit_ends_the_call_with_a_remedy() {
    let refused = reply(403, json!({"message": format!("{TOKEN} may not do that")}));
    for (answer, expected) in [
        (refused, "*** may not do that; check the job's"),
        (Reply { body: "<html>".into(), ..reply(404, json!({})) }, "404: Not Found; check"),
        (reply(429, json!({})).with("retry-after", "3000"), "3000 s"),
    ] {
        let server = Scripted::start(vec![answer]);
        let error = server.client().pages::<u8>("x", &[]).all().await.unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
        assert_eq!(server.requests().len(), 1);
    }
}

#[tokio::test]
async fn a_silent_server_times_out() {
    let patience = Patience { timeout: Duration::from_millis(50), tries: 1, ..Patience::default() };
    let error = Scripted::start(Vec::new())
        .client()
        .with_patience(patience)
        .pages::<u8>("x", &[])
        .all()
        .await
        .unwrap_err();
    assert!(error.to_string().contains("timed out"), "{error}");
}

#[tokio::test]
async fn a_post_is_repeated_only_when_it_did_not_take_effect() {
    let issue = json!({"number": 5, "title": "t", "state": "open", "user": null, "body": "b\r\n", "state_reason": "new"});
    let pull = json!({"number": 4, "title": "t", "state": "open", "body": "b", "pull_request": {}});
    let lost = || reply(502, json!("Bad gateway"));
    let server = Scripted::start(vec![
        lost(),
        reply(200, json!([pull])),
        lost(),
        lost(),
        reply(200, json!([issue])),
    ]);
    let made = server
        .client()
        .create_issue(NewIssue { title: "t", body: "b", assignees: &[] })
        .await
        .unwrap();
    let list = "GET issues?per_page=100&state=open";
    assert_eq!(
        (made.number, server.requests()),
        (5, ["POST issues", list, "POST issues", list, list].map(String::from).into())
    );
}

#[tokio::test]
async fn only_a_bot_or_the_tokens_own_user_may_have_written() {
    let app = reply(403, json!({"message": "Resource not accessible by integration"}));
    for (identity, expected) in
        [(app, [true, false, false]), (reply(200, json!({"login": "Me"})), [true, true, false])]
    {
        let client = Scripted::start(vec![identity]).client();
        for (login, expected) in ["github-actions[bot]", "me", "someone"].into_iter().zip(expected)
        {
            assert_eq!(
                client.may_have_written(Some(&User { login: login.to_owned() })).await.unwrap(),
                expected,
                "{login}"
            );
        }
    }
}

#[tokio::test]
async fn bad_settings_name_their_variable() {
    let base = Scripted::start(Vec::new()).base;
    for (url, repository, token, variable) in [
        ("api", "o/r", TOKEN, "GITHUB_API_URL"),
        (&base, "o/../r", TOKEN, "GITHUB_REPOSITORY"),
        (&base, "o/r", "a\nb", "GITHUB_TOKEN"),
    ] {
        assert!(
            Client::new(url, repository, token)
                .is_err_and(|error| error.to_string().starts_with(variable))
        );
    }
}
