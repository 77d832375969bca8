//! Keeps the child from crowding out the server and the other reviews. Its time is the server's to
//! watch.

use std::time::{Duration, Instant};
use std::{fs, process, thread};

use nix::sys::resource::{Resource, UsageWho, getrusage, setrlimit};

use crate::bot::analyse::protocol::OUT_OF_MEMORY;

const WATCH_INTERVAL: Duration = Duration::from_millis(10);
/// Nearly every review is done by then. One that is not gives way to them.
const HEAD_START: Duration = Duration::from_secs(5);
const NICENESS: i32 = 10;

/// The system's own limits count reserved pages, of which thread stacks and the allocator hold
/// gigabytes that they never touch. So a thread watches what is really in use.
pub fn enforce(memory_bytes: u64) {
    // A core dump would put private code on the disk.
    setrlimit(Resource::RLIMIT_CORE, 0, 0).ok();
    // If the machine runs out of memory first, Linux is to end this process and not the server.
    fs::write("/proc/self/oom_score_adj", "1000").ok();
    thread::spawn(move || {
        let (started, mut gives_way) = (Instant::now(), false);
        while resident_bytes() <= memory_bytes {
            if !gives_way && started.elapsed() > HEAD_START {
                // Only the priority of a process group reaches all its threads.
                rustix::process::setpriority_pgrp(None, NICENESS).ok();
                gives_way = true;
            }
            thread::sleep(WATCH_INTERVAL);
        }
        process::exit(OUT_OF_MEMORY);
    });
}

/// On Linux `getrusage` counts the server's memory too, from before this program replaced it.
fn resident_bytes() -> u64 {
    if !cfg!(target_os = "linux") {
        return getrusage(UsageWho::RUSAGE_SELF).map_or(0, |usage| usage.max_rss() as u64);
    }
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let kilobytes = status
        .lines()
        .find_map(|line| line.strip_prefix("VmRSS:"))
        .and_then(|size| size.trim_end_matches("kB").trim().parse::<u64>().ok());
    kilobytes.unwrap_or(0) << 10
}
