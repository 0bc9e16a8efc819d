//! A list, one page after another.

use std::collections::HashSet;
use std::marker::PhantomData;

use octocrab::Page;
use serde::de::DeserializeOwned;

use crate::api::{Api, Call};
use crate::{Error, Result};

/// The pages of a list, each fetched when it is asked for.
pub struct Pages<'a, T> {
    api: &'a Api,
    /// A bad link fails only the caller that needs the page behind it.
    upcoming: Option<Result<Call>>,
    links: HashSet<String>,
    item: PhantomData<T>,
}

impl<'a, T: DeserializeOwned> Pages<'a, T> {
    pub(crate) fn new(api: &'a Api, first: Call) -> Self {
        Self { api, upcoming: Some(Ok(first)), links: HashSet::new(), item: PhantomData }
    }

    /// The next page; none after the last. A list that cannot be read to its end is an error.
    pub async fn next(&mut self) -> Result<Option<Page<T>>> {
        let Some(call) = self.upcoming.take().transpose()? else { return Ok(None) };
        let page: Page<T> = self.api.repeat(&call).await?;
        self.upcoming = page.next.as_ref().map(ToString::to_string).map(|link| {
            if self.links.insert(link.clone()) {
                return self.api.follow(&call, &link);
            }
            Err(Error::Unreadable { call: call.to_string(), cause: "its pages form a loop".into() })
        });
        Ok(Some(page))
    }

    /// The items of every page.
    pub async fn all(mut self) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while let Some(page) = self.next().await? {
            items.extend(page);
        }
        Ok(items)
    }

    /// The first item that is wanted, reading no further than its page.
    pub async fn find(mut self, wanted: impl AsyncFn(&T) -> Result<bool>) -> Result<Option<T>> {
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
