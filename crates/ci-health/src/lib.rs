//! Collects workflow and merge figures for Owlet.
