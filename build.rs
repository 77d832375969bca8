use std::error::Error;
use std::path::Path;
use std::{env, fs};

use toml::Value;

#[path = "src/catalog/families.rs"]
mod families;

const CONSTRAINTS: &str = "src/catalog/values/data/curated";
const ORDERS: &str = "src/catalog/orders/data";
/// It is a table, and no list of orders.
const GOOGLE_APIS: &str = "google_apis.toml";

fn main() -> Result<(), Box<dyn Error>> {
    // The migrations are compiled in, and cargo would not notice a new one.
    println!("cargo::rerun-if-changed=migrations");
    list_entries(CONSTRAINTS, "constraint", "type")?;
    list_entries(ORDERS, "order", "dependent")
}

/// Writes each `[[key]]` of a folder's files as a text of its own, beside the types that it is
/// about. `catalog/entries.rs` then parses only those that a configuration needs.
fn list_entries(folder: &str, key: &str, types_key: &str) -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={folder}");
    let mut paths = Vec::new();
    for file in fs::read_dir(folder)? {
        let path = file?.path();
        if path.extension().is_some_and(|it| it == "toml") && !path.ends_with(GOOGLE_APIS) {
            paths.push(path);
        }
    }
    paths.sort();

    let mut rows = Vec::new();
    for path in paths {
        let entries = families::entries(&fs::read_to_string(&path)?, key);
        for entry in entries.map_err(|error| format!("{}: {error}", path.display()))? {
            let types = entry.get(types_key).cloned().map(families::as_list);
            let types = Vec::from_iter(types.iter().flatten().filter_map(Value::as_str));
            rows.push(format!("(&{types:?}, {:?})", entry.to_string()));
        }
    }
    let list = format!("&[{}]", rows.join(",\n"));
    let target = Path::new(&env::var("OUT_DIR")?).join(format!("{key}s.rs"));
    Ok(fs::write(target, list)?)
}
