//! Which jobs to run again, because tonight's value looks like a step.
