//! JSON as Python and C++ harnesses write it.
