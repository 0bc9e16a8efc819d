//! Figures on the health of a repository's workflows, and their stored form.
