//! Orders that a cloud needs and no argument shows. `docs/orders.md` describes the format.

mod format;
mod path;

pub use format::Order;
