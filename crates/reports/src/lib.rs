//! Owlet's Markdown, JUnit and CSV reports.
