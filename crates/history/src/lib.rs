//! Reads Owlet's stored records into runs and series.
