//! A communication runtime for robots.
