//! Owlet's GitHub calls: paging, retries and limits.
