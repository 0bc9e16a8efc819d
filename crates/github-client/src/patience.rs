//! How long to wait, and how often to try.

use std::time::Duration;

use jiff::Timestamp;
use octocrab::GitHubError;

#[derive(Debug, Clone, Copy)]
pub struct Patience {
    /// The deadline of one request, to the last byte of its answer.
    pub timeout: Duration,
    /// How often one call is tried.
    pub tries: u32,
    /// The pause after a first server error. It doubles with each try.
    pub backoff: Duration,
    /// The first pause for a rate limit that names no time. It doubles too.
    pub limit_backoff: Duration,
    /// A rate limit that asks for more than this ends the call.
    pub longest_wait: Duration,
}

impl Default for Patience {
    fn default() -> Self {
        Self {
            timeout: Duration::from_secs(30),
            tries: 4,
            backoff: Duration::from_secs(1),
            limit_backoff: Duration::from_secs(60),
            longest_wait: Duration::from_secs(300),
        }
    }
}

impl Patience {
    /// `attempt` counts from 1.
    pub(crate) fn after_error(&self, attempt: u32) -> Duration {
        doubled(self.backoff, attempt)
    }

    /// The pause that an answer asks for; none unless it is a rate limit. A 403 may be a plain
    /// refusal.
    pub(crate) fn after_limit(&self, refusal: &GitHubError, attempt: u32) -> Option<Duration> {
        let (status, headers) = (refusal.status_code.as_u16(), refusal.headers.as_ref());
        if !matches!(status, 403 | 429) {
            return None;
        }
        let number = |name: &str| headers?.get(name)?.to_str().ok()?.trim().parse::<u64>().ok();
        if let Some(seconds) = number("retry-after") {
            return Some(Duration::from_secs(seconds));
        }
        if let (Some(0), Some(reset)) = (number("x-ratelimit-remaining"), refusal.rate_limit_reset)
        {
            let left = reset.saturating_sub(Timestamp::now().as_second().unsigned_abs());
            return Some(Duration::from_secs(left).saturating_add(self.after_error(attempt)));
        }
        let limited = status == 429 || refusal.message.to_lowercase().contains("rate limit");
        limited.then(|| doubled(self.limit_backoff, attempt))
    }
}

fn doubled(first: Duration, attempt: u32) -> Duration {
    first.saturating_mul(2u32.saturating_pow(attempt.saturating_sub(1)))
}
