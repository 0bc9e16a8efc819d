//! Owlet's child processes: own group, deadline, capped logs.
