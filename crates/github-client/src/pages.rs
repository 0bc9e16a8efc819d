//! Following a list by its `Link` headers.

use std::collections::HashSet;
use std::marker::PhantomData;

use http::header::LINK;
use http::{HeaderMap, Method};
use serde::de::DeserializeOwned;
use url::Url;

use crate::{Client, Error, Result};

/// The pages of a list, each fetched when it is asked for.
pub struct Pages<'a, T> {
    client: &'a Client,
    /// A bad link fails only the caller that needs the page behind it.
    upcoming: Option<Result<Url>>,
    seen: HashSet<Url>,
    page: PhantomData<T>,
}

impl<'a, T: DeserializeOwned> Pages<'a, T> {
    pub(crate) fn new(client: &'a Client, first: Url) -> Self {
        Self { client, upcoming: Some(Ok(first)), seen: HashSet::new(), page: PhantomData }
    }

    /// The next page; none after the last. A list that cannot be read to its end is an error.
    pub async fn next(&mut self) -> Result<Option<T>> {
        let Some(url) = self.upcoming.take().transpose()? else { return Ok(None) };
        let answer = self.client.repeated(Method::GET, &url, None).await?;
        if !self.seen.insert(url.clone()) {
            return Err(Error::Unreadable {
                call: answer.call,
                cause: "its pages form a loop".to_owned(),
            });
        }
        self.upcoming =
            next_link(&answer.headers).map(|link| self.client.inside(&url, link, &answer.call));
        answer.parse().map(Some)
    }
}

impl<Item: DeserializeOwned> Pages<'_, Vec<Item>> {
    /// The items of every page.
    pub async fn all(mut self) -> Result<Vec<Item>> {
        let mut items = Vec::new();
        while let Some(page) = self.next().await? {
            items.extend(page);
        }
        Ok(items)
    }

    /// The first item that is wanted, reading no further than its page.
    pub async fn find(
        mut self,
        wanted: impl AsyncFn(&Item) -> Result<bool>,
    ) -> Result<Option<Item>> {
        while let Some(page) = self.next().await? {
            for item in page {
                if wanted(&item).await? {
                    return Ok(Some(item));
                }
            }
        }
        Ok(None)
    }
}

/// Links are split at their brackets, because a URL may hold a comma.
fn next_link(headers: &HeaderMap) -> Option<&str> {
    let values = headers.get_all(LINK).iter().filter_map(|value| value.to_str().ok());
    let mut links =
        values.flat_map(|value| value.split('<')).filter_map(|link| link.split_once('>'));
    links
        .find(|(_, rest)| rest.contains("rel=\"next\"") || rest.contains("rel=next"))
        .map(|(url, _)| url)
}
