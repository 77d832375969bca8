//! Fetches the settings that hold at a commit: the organisation's defaults, and the repository's
//! own file.

use serde::{Deserialize, Serialize};

use super::{Result, Work};
use crate::github::File;
use crate::settings::{FILE_NAME, Mistake, Settings};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct SettingsFiles {
    /// Each with its name, in the order in which they apply.
    read: Vec<(String, Vec<u8>)>,
    too_large: Vec<String>,
}

impl SettingsFiles {
    pub fn load(&self) -> (Settings, Vec<Mistake>) {
        let files: Vec<(&str, &[u8])> = self
            .read
            .iter()
            .map(|(name, bytes)| (name.as_str(), bytes.as_slice()))
            .collect();
        let (settings, mut mistakes) = Settings::load(&files);
        mistakes.extend(self.too_large.iter().map(|name| Mistake {
            file: name.clone(),
            line: 1,
            message: "the file is too large".into(),
        }));
        (settings, mistakes)
    }
}

impl Work {
    pub async fn settings_files(&self, commit: &str) -> Result<SettingsFiles> {
        let (defaults, own) = tokio::try_join!(
            self.repo.organisation_file(FILE_NAME),
            self.repo.file(FILE_NAME, commit)
        )?;
        let (owner, _) = self.repo.info.owner_and_name();
        let mut files = SettingsFiles::default();
        for (name, file) in [
            (format!("{owner}/.github/{FILE_NAME}"), defaults),
            (FILE_NAME.to_owned(), own),
        ] {
            match file {
                File::Bytes(bytes) => files.read.push((name, bytes)),
                File::TooLarge => files.too_large.push(name),
                File::Missing => {}
            }
        }
        Ok(files)
    }

    /// At the tip of a branch, or of the default branch if that one is gone.
    pub async fn settings_of_branch(&self, branch: &str) -> Result<Settings> {
        let tip = match self.repo.branch_tip(branch).await? {
            Some(tip) => Some(tip),
            None => self.repo.branch_tip(&self.repo.info.default_branch).await?,
        };
        match tip {
            Some(tip) => Ok(self.settings_files(&tip).await?.load().0),
            None => Ok(Settings::default()),
        }
    }
}
