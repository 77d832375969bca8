//! The process of one analysis. Whatever goes wrong in it, the server goes on.

mod limits;
mod server;

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;
use std::{fs, io};

use self::server::{Server, ServerModules, ServerTree};
use super::protocol::Request;
use super::tasks::{AnyTask, Task, Trees};
use crate::analysis::{Cache, Options};
use crate::terraform::tree::FileTree;

/// Enough for the files of the largest checkout. Every review of the repository loads the cache, so
/// what one pull request puts there must not use up the memory of the others.
const MAX_CACHE_BYTES: usize = 16 << 20;

/// Reads one request from standard input, and answers it on standard output.
pub fn answer_the_server() -> io::Result<()> {
    let mut line = String::new();
    io::stdin().read_line(&mut line)?;
    let request: Request<AnyTask> = serde_json::from_str(&line)?;
    limits::enforce(request.memory_bytes);

    let server = Server::listen();
    let outlined = |outline| ServerTree::outlined(server.clone(), outline);
    let (base, head) = (request.base.map(outlined), outlined(request.head));
    let (settings, _) = request.settings.load();
    let modules = ServerModules(server.clone());
    let cache = KeptCache::load(request.cache_file.as_deref());
    let analysis = Analysis {
        trees: Trees {
            base: base.as_ref().map(|base| base as &dyn FileTree),
            head: &head,
        },
        options: Options {
            fetcher: Some(&modules),
            cache: Some(&cache.cache),
            deadline: Some(Instant::now() + request.time_left),
            ..Options::new(&settings)
        },
        cache: &cache,
        server,
    };
    match request.task {
        AnyTask::Examine(task) => analysis.answer(task),
        AnyTask::Fix(task) => analysis.answer(task),
        AnyTask::Draw(task) => analysis.answer(task),
        AnyTask::Plan(task) => analysis.answer(task),
        AnyTask::LoadBase(task) => analysis.answer(task),
    }
}

struct Analysis<'a> {
    trees: Trees<'a>,
    options: Options<'a>,
    cache: &'a KeptCache<'a>,
    server: Arc<Server>,
}

impl Analysis<'_> {
    fn answer(self, task: impl Task) -> io::Result<()> {
        let answer = task.perform(self.trees, self.options);
        // Without it the next review is only slower.
        self.cache.save().ok();
        self.server.finish(answer)
    }
}

/// The analyser's cache, kept in a file so that the next review need not read the whole repository.
struct KeptCache<'a> {
    cache: Cache,
    file: Option<&'a Path>,
    loaded_bytes: usize,
}

impl<'a> KeptCache<'a> {
    /// A file that is missing or damaged counts as empty.
    fn load(file: Option<&'a Path>) -> Self {
        let saved = file
            .and_then(|file| fs::read(file).ok())
            .unwrap_or_default();
        let (cache, loaded_bytes) = match serde_json::from_slice(&saved) {
            Ok(cache) => (cache, saved.len()),
            Err(_) => (Cache::default(), 0),
        };
        Self {
            cache,
            file,
            loaded_bytes,
        }
    }

    /// Replaces the file at one stroke, since other reviews may be reading it.
    fn save(&self) -> io::Result<()> {
        let Some((file, folder)) = self.file.and_then(|file| Some((file, file.parent()?))) else {
            return Ok(());
        };
        let saved = serde_json::to_vec(&self.cache)?;
        if saved.len() == self.loaded_bytes {
            return Ok(());
        }
        if saved.len() > MAX_CACHE_BYTES {
            return fs::remove_file(file);
        }
        let draft = tempfile::NamedTempFile::new_in(folder)?;
        fs::write(&draft, saved)?;
        draft.persist(file)?;
        Ok(())
    }
}
