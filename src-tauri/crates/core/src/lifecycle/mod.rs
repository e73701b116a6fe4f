//! Pure decisions about what becomes of clusters over time.
