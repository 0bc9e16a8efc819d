//! The flags that choose a configuration and a suite.
