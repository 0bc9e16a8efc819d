//! Reads Owlet's configuration and expands it to jobs.
