//! The files that Terragrunt puts into a module's folder, which the repository does not have there.

use std::cell::OnceCell;

use crate::analysis::analyser::Analyser;
use crate::environments::Environment;
use crate::environments::terragrunt::{Source, Unit};
use crate::terraform::tree::{UNIT_FILE, below, file_name, files_under, is_terraform_file, join};

/// Most rehearsals read no file, so the units are asked only once one does.
pub struct Supplies<'a> {
    analyser: &'a Analyser<'a>,
    environment: &'a Environment,
    paths: OnceCell<Vec<String>>,
}

impl<'a> Supplies<'a> {
    pub fn new(analyser: &'a Analyser<'a>, environment: &'a Environment) -> Self {
        Self {
            analyser,
            environment,
            paths: OnceCell::new(),
        }
    }

    /// Whether one is at or under this path.
    pub fn reach(&self, path: &str) -> bool {
        let paths = self.paths.get_or_init(|| self.find());
        paths.iter().any(|supplied| below(path, supplied).is_some())
    }

    fn find(&self) -> Vec<String> {
        let Analyser { loader, survey, .. } = self.analyser;
        let mut paths = Vec::new();
        if let Some(unit) = &self.environment.unit {
            // A unit's rehearsal reads the files of its folder itself.
            paths.extend(in_source(unit, unit.written.iter().map(String::as_str)));
        } else {
            let files = loader.tree.files();
            let users = self.analyser.with_users([self.environment.root.clone()]);
            for unit in users
                .iter()
                .filter_map(|user| survey.units.unit(loader, user))
            {
                let own = files_under(&files, &unit.folder).iter();
                let copied = own.filter_map(|file| below(&unit.folder, &file.path));
                let copied = copied.filter(|_| unit.source != Source::Local(unit.folder.clone()));
                let written = unit.written.iter().map(String::as_str);
                paths.extend(in_source(&unit, written.chain(copied)));
            }
        }
        // Every unit adds such files, and no function reads them.
        paths.retain(|path| {
            !is_terraform_file(path)
                && ![UNIT_FILE, ".terraform.lock.hcl"].contains(&file_name(path))
        });
        paths
    }
}

fn in_source<'n>(unit: &Unit, names: impl Iterator<Item = &'n str>) -> Vec<String> {
    match &unit.source {
        Source::Local(source) => names.map(|name| join(source, name)).collect(),
        Source::Remote { .. } | Source::Unsure => Vec::new(),
    }
}
