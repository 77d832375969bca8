"""Works out whether an API checks that what an argument names exists. See docs/evidence.md."""
