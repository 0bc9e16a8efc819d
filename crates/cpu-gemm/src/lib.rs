//! Owlet's built-in workload: sampled GEMMs on the CPU.
