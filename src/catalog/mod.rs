//! What providers mean, loaded from data files.
