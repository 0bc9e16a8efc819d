//! Delimited rows, as programs and spreadsheets save them.
