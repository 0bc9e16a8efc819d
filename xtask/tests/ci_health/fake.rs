//! GitHub's Actions, pull request and issue calls on loopback, with its paging and its cap on
//! searches.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};

use eval_model::Timestamp;
use serde_json::{Value, json};
use tiny_http::{Header, Request, Response, Server};

const MOST_RESULTS: usize = 1000;

#[derive(Default)]
pub(crate) struct State {
    /// By workflow file.
    pub(crate) runs: HashMap<String, Vec<Value>>,
    /// By run.
    pub(crate) jobs: HashMap<u64, Vec<Value>>,
    /// By job.
    pub(crate) annotations: HashMap<u64, &'static str>,
    pub(crate) pulls: Vec<Value>,
    pub(crate) issues: Vec<Value>,
    /// A part of a path, the status that it gets, and how many more times.
    pub(crate) faults: Vec<(&'static str, u16, usize)>,
    pub(crate) calls: Vec<Call>,
}

#[derive(Debug, Clone)]
pub(crate) struct Call {
    pub(crate) method: String,
    /// Relative to the repository.
    pub(crate) path: String,
    pub(crate) query: HashMap<String, String>,
}

pub(crate) struct Fake {
    pub(crate) url: String,
    server: Arc<Server>,
    state: Arc<Mutex<State>>,
}

impl Fake {
    pub(crate) fn start() -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let fake = Self {
            url: format!("http://{}", server.server_addr()),
            server: server.clone(),
            state: Arc::default(),
        };
        let (url, state) = (fake.url.clone(), fake.state.clone());
        std::thread::spawn(move || {
            server.incoming_requests().for_each(|request| serve(request, &url, &state))
        });
        fake
    }

    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }
}

impl Drop for Fake {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

fn serve(mut request: Request, base: &str, state: &Mutex<State>) {
    let target = request.url().to_owned();
    let (path, query) = target.split_once('?').unwrap_or((&target, ""));
    let decode = |text: &str| text.replace("%3E", ">").replace("%3D", "=").replace("%3A", ":");
    let call = Call {
        method: request.method().to_string(),
        path: path.trim_start_matches("/repos/o/r/").to_owned(),
        query: query
            .split('&')
            .filter_map(|pair| pair.split_once('='))
            .map(|(key, it)| (key.to_owned(), decode(it)))
            .collect(),
    };
    let body = serde_json::from_reader(request.as_reader()).unwrap_or(Value::Null);
    let mut state = state.lock().unwrap();
    state.calls.push(call.clone());
    let (status, answer, next) = match state.answer(&call, body) {
        Ok((answer, next)) => (200, answer, next),
        Err(status) => (status, json!({"message": "refused"}), None),
    };
    let mut response = Response::from_string(answer.to_string()).with_status_code(status);
    if let Some(page) = next {
        let others: Vec<_> = query.split('&').filter(|pair| !pair.starts_with("page=")).collect();
        let link = format!("<{base}{path}?{}&page={page}>; rel=\"next\"", others.join("&"));
        response.add_header(Header::from_bytes("Link", link).unwrap());
    }
    request.respond(response).unwrap();
}

impl State {
    /// The body and the number of the next page, or the status of a refusal.
    fn answer(&mut self, call: &Call, body: Value) -> Result<(Value, Option<usize>), u16> {
        if let Some((_, status, left)) =
            self.faults.iter_mut().find(|(part, _, left)| call.path.contains(part) && *left > 0)
        {
            *left -= 1;
            return Err(*status);
        }
        let list = |items: &[Value]| Ok(page(items, call));
        match (&*call.method, &call.path.split('/').collect::<Vec<_>>()[..]) {
            ("GET", ["actions", "workflows", file, "runs"]) => {
                let mut runs: Vec<_> = self
                    .runs
                    .get(*file)
                    .ok_or(404u16)?
                    .iter()
                    .filter(|run| is_asked(run, call))
                    .cloned()
                    .collect();
                runs.sort_by(|a, b| b["created_at"].as_str().cmp(&a["created_at"].as_str()));
                let (items, next) = page(&runs[..runs.len().min(MOST_RESULTS)], call);
                Ok((json!({"total_count": runs.len(), "workflow_runs": items}), next))
            }
            ("GET", ["actions", "runs", id, "jobs"]) => {
                let jobs = self.jobs.get(&id.parse().unwrap()).map_or(&[][..], Vec::as_slice);
                let (items, next) = page(jobs, call);
                Ok((json!({"total_count": jobs.len(), "jobs": items}), next))
            }
            ("GET", ["check-runs", id, "annotations"]) => list(&Vec::from_iter(
                self.annotations.get(&id.parse().unwrap()).map(|text| json!({"message": text})),
            )),
            ("GET", ["pulls"]) => {
                let mut pulls: Vec<_> = self
                    .pulls
                    .iter()
                    .filter(|pull| pull["state"] == call.query["state"])
                    .cloned()
                    .collect();
                pulls.sort_by(|a, b| b["updated_at"].as_str().cmp(&a["updated_at"].as_str()));
                list(&pulls)
            }
            ("GET", ["issues"]) => list(&self.issues),
            ("GET", ["labels"] | ["issues", _, "comments"]) => list(&[]),
            ("POST", ["labels"]) => Ok((body, None)),
            ("POST", ["issues", _, "labels"]) => list(&[]),
            ("POST", ["issues"]) => {
                self.issues.push(json!({
                    "number": self.issues.len() + 1, "title": body["title"], "body": body["body"], "state": "open",
                    "html_url": "http://example.invalid/issue", "labels": [], "user": {"login": "github-actions[bot]"},
                }));
                Ok((self.issues[self.issues.len() - 1].clone(), None))
            }
            _ => Err(404),
        }
    }
}

fn is_asked(run: &Value, call: &Call) -> bool {
    let created: Timestamp = run["created_at"].as_str().unwrap().parse().unwrap();
    let is_in = |range: &String| match range.split_once("..") {
        Some((from, to)) => {
            (from.parse::<Timestamp>().unwrap()..=to.parse().unwrap()).contains(&created)
        }
        None => {
            created
                >= format!("{}T00:00:00Z", range.strip_prefix(">=").unwrap())
                    .parse::<Timestamp>()
                    .unwrap()
        }
    };
    let agrees = |filter: &str, field: &str| {
        call.query.get(filter).is_none_or(|wanted| run[field] == *wanted)
    };
    call.query.get("created").is_none_or(is_in)
        && agrees("branch", "head_branch")
        && agrees("event", "event")
}

fn page(items: &[Value], call: &Call) -> (Value, Option<usize>) {
    let number = |name: &str, default: usize| {
        call.query.get(name).map_or(default, |text| text.parse().unwrap())
    };
    let (size, page) = (number("per_page", 30).min(100), number("page", 1));
    (
        items.iter().skip((page - 1) * size).take(size).cloned().collect(),
        (page * size < items.len()).then_some(page + 1),
    )
}
