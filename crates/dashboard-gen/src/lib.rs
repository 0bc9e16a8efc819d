//! Builds Owlet's static dashboard.
