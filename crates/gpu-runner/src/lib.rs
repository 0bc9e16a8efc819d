//! Finds devices and runs Owlet's jobs locally, in a container or on Slurm.
