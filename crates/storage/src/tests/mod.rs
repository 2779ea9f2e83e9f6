//! Storage on a simulated disk. The tests with real files and processes are in `tests/storage`.

mod crashes;
mod damage;
mod driver;
mod epochs;
mod format;
mod fuzzy;
mod simulated_disk;
mod snapshots;
