//! Adds to and fetches Owlet's history branch.
