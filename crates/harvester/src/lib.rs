//! Turns result files into Owlet's cells.
