//! Reads one file over the settings so far, so that a mistake costs only the key that has it.

use std::collections::{BTreeMap, BTreeSet};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde::de::{DeserializeOwned, IntoDeserializer};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::overrides::Override;
use super::{Mistake, RuleLevel, Settings, nearest, rule_named};
use crate::catalog::orders::Order;
use crate::catalog::values::Constraint;
use crate::environments::Declared;
use crate::terraform::tree::join;

const MAX_FILE_BYTES: usize = 256 << 10;
/// A file that is not TOML at all has a mistake on every line.
const MAX_MISTAKES: usize = 20;
/// Each is compiled when the settings are read, which takes up to some milliseconds.
const MAX_PATTERNS: usize = 200;
/// Each finding is held against all of them.
const MAX_OVERRIDES: usize = 200;
const KEYS: [&str; 12] = [
    "check_only",
    "constraint",
    "dialect",
    "environment",
    "exclude",
    "fail_on",
    "fail_on_outage",
    "ignore_comments",
    "ignore_needs_reason",
    "order",
    "override",
    "rules",
];
const OVERRIDE_KEYS: [&str; 3] = ["paths", "rules", "types"];
const NOT_AN_OVERRIDE: &str = "an override is an `[[override]]` table";

type Value<'t> = Spanned<DeValue<'t>>;

/// Returns the file's first mistakes, by line.
pub fn overlay(settings: &mut Settings, name: &str, bytes: &[u8]) -> Vec<Mistake> {
    let at_line = |line, message| Mistake {
        file: name.to_owned(),
        line,
        message,
    };
    if bytes.len() > MAX_FILE_BYTES {
        let limit = MAX_FILE_BYTES >> 10;
        return vec![at_line(
            1,
            format!("the file is past the limit of {limit} KiB"),
        )];
    }
    let is_utf16 = bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff");
    if is_utf16 {
        return vec![at_line(1, "the file is saved as UTF-16, not UTF-8".into())];
    }

    let text = String::from_utf8_lossy(bytes);
    let headers = (text.lines().zip(1..)).filter(|(line, _)| line.trim_start().starts_with('['));
    let mut reader = Reader {
        header_lines: headers.map(|(_, number)| number).collect(),
        line_ends: memchr::memchr_iter(b'\n', text.as_bytes()).collect(),
        broken_lines: BTreeSet::new(),
        mistakes: Vec::new(),
    };
    if let Err(error) = str::from_utf8(bytes) {
        reader.note(error.valid_up_to(), "this line is not saved as UTF-8");
    }
    let table = reader.parse(&text);
    reader.apply(&table, settings);

    reader.mistakes.sort_by_key(|(line, _)| *line);
    let first = reader.mistakes.into_iter().take(MAX_MISTAKES);
    first
        .map(|(line, message)| at_line(line, message))
        .collect()
}

struct Reader {
    /// The lines on which a table starts.
    header_lines: BTreeSet<u32>,
    line_ends: Vec<usize>,
    /// The lines with a syntax error. What the parser makes of them is a guess, and is not used.
    broken_lines: BTreeSet<u32>,
    mistakes: Vec<(u32, String)>,
}

impl Reader {
    fn line(&self, offset: usize) -> u32 {
        self.line_ends.partition_point(|end| *end < offset) as u32 + 1
    }

    fn note(&mut self, offset: usize, message: &str) {
        let line = self.line(offset);
        if !self.broken_lines.contains(&line) {
            self.mistakes.push((line, message.trim().to_owned()));
        }
    }

    fn parse<'t>(&mut self, text: &'t str) -> DeTable<'t> {
        let (table, errors) = DeTable::parse_recoverable(text);
        for error in errors {
            let offset = error.span().map_or(0, |span| span.start);
            // The parser takes a bare `never` for a misspelt `nan`.
            if error.message() == "invalid float, expected `nan`" {
                self.note(offset, "string values must be quoted");
            } else {
                self.note(offset, error.message());
            }
            self.broken_lines.insert(self.line(offset));
        }
        table.into_inner()
    }

    fn apply(&mut self, table: &DeTable, settings: &mut Settings) {
        for (key, value) in table {
            let strictness = &mut settings.strictness;
            match key.get_ref().as_ref() {
                "check_only" => self.set(&mut settings.check_only, value),
                "constraint" => self.add_constraints(settings, value),
                "dialect" => self.set(&mut settings.dialect, value),
                "environment" => self.add_environments(settings, value),
                "exclude" => self.set_exclude(settings, value),
                "fail_on" => self.set(&mut strictness.fail_on, value),
                "fail_on_outage" => self.set(&mut strictness.fail_on_outage, value),
                "ignore_comments" => self.set(&mut settings.ignore_comments, value),
                "ignore_needs_reason" => self.set(&mut strictness.ignore_needs_reason, value),
                "order" => self.add_orders(settings, value),
                "override" => self.add_overrides(settings, value),
                "rules" => self.set_rules(&mut settings.rules, value),
                unknown => self.note(key.span().start, &no_such_key(unknown, &KEYS)),
            }
        }
    }

    fn read<T: DeserializeOwned>(&mut self, value: &Value) -> Option<T> {
        let span = value.span();
        let lines = self.line(span.start)..=self.line(end_of(value));
        if self.broken_lines.range(lines).next().is_some() {
            return None;
        }
        match T::deserialize(value.clone().into_deserializer()) {
            Ok(read) => Some(read),
            Err(error) => {
                self.note(error.span().unwrap_or(span).start, error.message());
                None
            }
        }
    }

    fn set<T: DeserializeOwned>(&mut self, setting: &mut T, value: &Value) {
        if let Some(read) = self.read(value) {
            *setting = read;
        }
    }

    /// A list of patterns as in `.gitignore`, without those that have a mistake.
    fn patterns(&mut self, key: &str, value: &Value) -> Option<Gitignore> {
        let Some(patterns) = value.get_ref().as_array() else {
            let message = format!("`{key}` must be a list of patterns");
            self.note(value.span().start, &message);
            return None;
        };
        let mut builder = GitignoreBuilder::new(".");
        builder.allow_unclosed_class(false);
        for item in patterns {
            let Some(mut pattern) = self.read::<String>(item) else {
                continue;
            };
            if pattern.starts_with("./") {
                pattern.remove(0);
            }
            if key == "types" && pattern.contains(['.', '/']) {
                let message = format!("`{pattern}` is no resource type, such as `aws_s3_*`");
                self.note(item.span().start, &message);
            } else if let Err(error) = builder.add_line(None, &pattern) {
                self.note(item.span().start, &error.to_string());
            }
        }
        let built = builder.build();
        if let Err(error) = &built {
            self.note(value.span().start, &error.to_string());
        }
        built.ok()
    }

    fn set_exclude(&mut self, settings: &mut Settings, value: &Value) {
        if let Some(patterns) = self.patterns("exclude", value) {
            settings.exclude = Some(patterns);
        }
    }

    fn set_rules(&mut self, levels: &mut BTreeMap<&'static str, RuleLevel>, value: &Value) {
        let Some(rules) = value.get_ref().as_table() else {
            let message = "`rules` must be a table: `rules = { missing-moved = \"off\" }`";
            return self.note(value.span().start, message);
        };
        for (id, level) in rules {
            match rule_named(id.get_ref()) {
                Ok(rule) => {
                    if let Some(level) = self.read(level) {
                        levels.insert(rule.id, level);
                    }
                }
                Err(message) => self.note(id.span().start, &message),
            }
        }
    }

    fn add_overrides(&mut self, settings: &mut Settings, value: &Value) {
        let Some(tables) = value.get_ref().as_array() else {
            return self.note(value.span().start, NOT_AN_OVERRIDE);
        };
        for table in tables.iter().take(MAX_OVERRIDES) {
            settings.overrides.extend(self.one_override(table));
        }
        if let Some(further) = tables.get(MAX_OVERRIDES) {
            let message = format!("a file may have up to {MAX_OVERRIDES} overrides");
            self.note(further.span().start, &message);
        }
    }

    /// Without one of its keys an override would reach further than was meant, so a mistake that
    /// may have cost it one leaves all of it out.
    fn one_override(&mut self, value: &Value) -> Option<Override> {
        let start = value.span().start;
        let Some(table) = value.get_ref().as_table() else {
            self.note(start, NOT_AN_OVERRIDE);
            return None;
        };
        let after = self
            .header_lines
            .range(self.line(end_of(value)) + 1..)
            .next();
        let lines = self.line(start)..after.copied().unwrap_or(u32::MAX);
        let mut is_sound = self.broken_lines.range(lines).next().is_none();

        let mut read = Override::default();
        for (key, value) in table {
            let name: &str = key.get_ref();
            let patterns = match name {
                "paths" => &mut read.paths,
                "types" => &mut read.types,
                "rules" => {
                    self.set_rules(&mut read.rules, value);
                    continue;
                }
                _ => {
                    self.note(key.span().start, &no_such_key(name, &OVERRIDE_KEYS));
                    is_sound = false;
                    continue;
                }
            };
            if value.get_ref().as_array().is_some_and(|it| it.is_empty()) {
                let message = format!("`{name}` is empty, so the override matches nothing");
                self.note(key.span().start, &message);
            }
            *patterns = self.patterns(name, value);
            is_sound &= patterns.is_some();
        }
        if !is_sound {
            return None;
        }
        if read.paths.is_none() && read.types.is_none() {
            self.note(start, "an override needs `paths`, `types` or both");
            return None;
        }
        if !table.keys().any(|key| key.get_ref() == "rules") {
            self.note(start, "an override needs `rules`");
            return None;
        }
        Some(read)
    }

    fn add_environments(&mut self, settings: &mut Settings, value: &Value) {
        let Some(tables) = value.get_ref().as_array() else {
            return self.note(
                value.span().start,
                "an environment is an `[[environment]]` table",
            );
        };
        for table in tables {
            let Some(mut declared) = self.read::<Declared>(table) else {
                continue;
            };
            let mut is_outside = false;
            for path in declared.var_files.iter_mut().chain([&mut declared.root]) {
                is_outside |= path.starts_with('/');
                *path = join("", path);
                is_outside |= path.split('/').next() == Some("..");
            }
            let mut known = settings.environments.iter();
            if is_outside {
                self.note(
                    table.span().start,
                    "an environment's paths must be in the repository",
                );
            } else if known.any(|it| it.name == declared.name && it.root == declared.root) {
                self.note(
                    table.span().start,
                    "this root has an environment of this name already",
                );
            } else {
                settings.environments.push(declared);
            }
        }
    }

    fn add_constraints(&mut self, settings: &mut Settings, value: &Value) {
        let Some(tables) = value.get_ref().as_array() else {
            let message = "a constraint is a `[[constraint]]` table";
            return self.note(value.span().start, message);
        };
        let mut patterns = 0;
        for table in tables {
            let Some(constraint) = self.read::<Constraint>(table) else {
                continue;
            };
            let own = constraint.patterns().count();
            patterns += own;
            let mistake = if own > 0 && patterns > MAX_PATTERNS {
                Some(format!("a file may have up to {MAX_PATTERNS} patterns"))
            } else {
                constraint
                    .patterns()
                    .find_map(|test| test.mistake_in_pattern())
            };
            match mistake {
                Some(mistake) => self.note(table.span().start, &mistake),
                None => settings.constraints.push(constraint),
            }
        }
    }

    fn add_orders(&mut self, settings: &mut Settings, value: &Value) {
        let Some(orders) = value.get_ref().as_array() else {
            return self.note(value.span().start, "an order is an `[[order]]` table");
        };
        for order in orders {
            settings.orders.extend(self.read::<Order>(order));
        }
    }
}

/// The offset at which the last part of a value ends. The span of a `[table]` is only its header.
fn end_of(value: &Value) -> usize {
    let last_part = match value.get_ref() {
        DeValue::Table(table) => table.values().map(end_of).max(),
        DeValue::Array(items) => items.iter().map(end_of).max(),
        _ => None,
    };
    value.span().end.max(last_part.unwrap_or(0))
}

fn no_such_key(key: &str, known: &[&'static str]) -> String {
    match nearest(key, known.iter().copied()) {
        Some(meant) => format!("there is no setting `{key}`: did you mean `{meant}`?"),
        None => format!("there is no setting `{key}`"),
    }
}
