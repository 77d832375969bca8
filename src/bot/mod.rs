//! What to do about an event or a slash command.
