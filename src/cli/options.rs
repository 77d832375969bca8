//! The flags that every analysing command takes.

use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::inventory::read_file;
use super::modules::ModuleArgs;
use super::output::{self, Progress};
use crate::analysis::Options;
use crate::finding::Severity;
use crate::rules::{RULES, Rule};
use crate::settings::{self, Settings};
use crate::terraform::tree::ModuleFetcher;

#[derive(clap::Args)]
#[command(next_help_heading = "Analysis")]
#[group(id = "analysis")]
pub struct AnalysisArgs {
    /// Run only these rules, even if the settings turn them off
    #[arg(long, value_name = "RULE", value_delimiter = ',', value_parser = rule_parser(), hide_possible_values = true)]
    only: Vec<&'static Rule>,

    /// Leave out these rules
    #[arg(long, value_name = "RULE", value_delimiter = ',', value_parser = rule_parser(), hide_possible_values = true)]
    skip: Vec<&'static Rule>,

    /// Read these settings instead of the project's .firstapply.toml
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,

    /// The organisation's settings, which the project's override key by key
    #[arg(long, value_name = "FILE", env = "FIRSTAPPLY_DEFAULTS")]
    defaults: Option<PathBuf>,

    /// Skip the modules that are not done by then
    #[arg(long, value_name = "SECONDS", default_value_t = 300)]
    timeout: u32,

    #[command(flatten)]
    modules: ModuleArgs,
}

pub fn rule_parser() -> impl TypedValueParser<Value = &'static Rule> {
    PossibleValuesParser::new(RULES.iter().map(|rule| rule.id))
        .try_map(|id| settings::rule_named(&id))
}

/// A settings file's name for messages, and its bytes.
pub type SettingsFile = (String, Vec<u8>);

pub fn settings_on_disk(root: &Path, name: String) -> Result<Option<SettingsFile>> {
    match read_file(&root.join(settings::FILE_NAME)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        read => Ok(Some((
            name.clone(),
            read.with_context(|| format!("cannot read {name}"))?,
        ))),
    }
}

impl AnalysisArgs {
    /// Warns of any mistake in the files, and goes on without them.
    pub fn settings(&self, project: Option<SettingsFile>) -> Result<Settings> {
        let (settings, warnings) = self.settings_and_warnings(project)?;
        for warning in warnings {
            output::complain(Severity::Warning, &warning);
        }
        Ok(settings)
    }

    pub fn settings_and_warnings(
        &self,
        project: Option<SettingsFile>,
    ) -> Result<(Settings, Vec<String>)> {
        let read = |path: &PathBuf| -> Result<SettingsFile> {
            let name = path.display().to_string();
            Ok((
                name.clone(),
                std::fs::read(path).with_context(|| format!("cannot read {name}"))?,
            ))
        };
        let files = [
            self.defaults.as_ref().map(read).transpose()?,
            self.config.as_ref().map(read).transpose()?.or(project),
        ];
        let files: Vec<(&str, &[u8])> = files
            .iter()
            .flatten()
            .map(|(name, bytes)| (name.as_str(), &bytes[..]))
            .collect();

        let (mut settings, mistakes) = Settings::load(&files);
        if !self.only.is_empty() {
            RULES.iter().for_each(|rule| {
                settings.switch(rule, self.only.iter().any(|only| only.id == rule.id))
            });
        }
        self.skip
            .iter()
            .for_each(|rule| settings.switch(rule, false));
        let warning = |mistake| format!("{mistake} (going on without it)");
        Ok((settings, mistakes.iter().map(warning).collect()))
    }

    pub fn analyse<T>(&self, settings: &Settings, work: impl FnOnce(Options) -> T) -> Result<T> {
        let progress = Progress::new();
        let fetcher = self.modules.fetcher()?;
        Ok(work(Options {
            fetcher: fetcher
                .as_ref()
                .map(|fetcher| fetcher as &dyn ModuleFetcher),
            deadline: Some(Instant::now() + Duration::from_secs(self.timeout.into())),
            progress: Some(&|done, total| progress.show(done, total)),
            ..Options::new(settings)
        }))
    }
}
