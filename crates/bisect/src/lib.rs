//! Drives git bisect for Owlet, given a way to measure.
