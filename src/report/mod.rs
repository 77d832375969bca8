//! Findings as text, JSON, SARIF and Markdown.
