//! Keeps Owlet's regression issue and pull-request comment.
