//! What blocks a merge, what the check run says, and what only a real day on GitHub brings.
