//! The one strict loader of configuration files.
