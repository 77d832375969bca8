//! Look-ups in sorted, tab-separated text, straight from the bytes embedded in the binary.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::remembered::Remembered;

thread_local! {
    /// The sections that each table has given. A table is known by its address.
    static REMEMBERED: RefCell<FxHashMap<*const str, Remembered<Section>>> = RefCell::default();
}

/// Lines sorted by their bytes, each ending in a line feed.
#[derive(Clone, Copy, Debug)]
pub(super) struct Table(pub(super) &'static str);

impl Table {
    /// The lines whose first column is `key`.
    pub(super) fn section(self, key: &str) -> Section {
        REMEMBERED.with_borrow_mut(|tables| {
            let sections = tables.entry(self.0).or_default();
            sections.get(key, || self.search(key))
        })
    }

    /// Each first column, once.
    #[cfg(test)]
    pub(super) fn keys(self) -> impl Iterator<Item = &'static str> {
        let keys = self.0.lines().filter_map(|line| line.split('\t').next());
        let mut last = "";
        keys.filter(move |key| std::mem::replace(&mut last, key) != *key)
    }

    fn search(self, key: &str) -> Section {
        let start = self.partition_point(|column| column < key);
        // A second search would touch pages of the binary that nothing else reads.
        let rest = &self.0[start..];
        let has_key = |line: &str| {
            line.strip_prefix(key)
                .is_some_and(|it| it.starts_with('\t'))
        };
        let lines = rest.split_inclusive('\n').take_while(|line| has_key(line));
        Section(&rest[..lines.map(str::len).sum()])
    }

    /// The offset of the first line whose first column fails `is_before`.
    fn partition_point(self, is_before: impl Fn(&str) -> bool) -> usize {
        let bytes = self.0.as_bytes();
        let (mut low, mut high) = (0, bytes.len());
        while low < high {
            let middle = low.midpoint(high);
            let start = memchr::memrchr(b'\n', &bytes[low..middle]).map_or(low, |at| low + at + 1);
            let width = memchr::memchr(b'\t', &bytes[start..]).unwrap_or(0);
            if is_before(&self.0[start..start + width]) {
                low = memchr::memchr(b'\n', &bytes[middle..]).map_or(high, |at| middle + at + 1);
            } else {
                high = start;
            }
        }
        low
    }
}

/// Consecutive lines that share their first column.
#[derive(Clone, Copy, Debug)]
pub(super) struct Section(&'static str);

impl Section {
    /// It differs between any two sections that are not empty.
    pub(super) fn id(self) -> usize {
        self.0.as_ptr().addr()
    }

    pub(super) fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    /// Each line's `N` columns after the first.
    pub(super) fn rows<const N: usize>(self) -> impl Iterator<Item = [&'static str; N]> {
        // Lines are long, and this finds their ends faster than `str::lines` does.
        let mut start = 0;
        memchr::memchr_iter(b'\n', self.0.as_bytes()).map(move |end| {
            let line = &self.0[start..end];
            start = end + 1;
            let (_, mut rest) = split_at_tab(line);
            std::array::from_fn(|position| {
                let column;
                (column, rest) = if position + 1 < N {
                    split_at_tab(rest)
                } else {
                    (rest, "")
                };
                column
            })
        })
    }
}

fn split_at_tab(text: &str) -> (&str, &str) {
    match memchr::memchr(b'\t', text.as_bytes()) {
        Some(tab) => (&text[..tab], &text[tab + 1..]),
        None => (text, ""),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_table_remembers_its_own_sections() {
        let tables = [Table("a\t1\n"), Table("a\t2\n")];
        for _ in 0..2 {
            let rows = tables.map(|table| table.section("a").rows().next());
            assert_eq!(rows, [Some(["1"]), Some(["2"])]);
        }
    }

    #[test]
    fn finds_exactly_the_lines_of_a_key() {
        let table = Table("a\t1\tx\nab\t2\ty\nab\t3\t\nabc\t4\tz\n");
        let rows = |key| table.section(key).rows().collect::<Vec<[_; 2]>>();
        assert_eq!(rows("a"), [["1", "x"]]);
        assert_eq!(rows("ab"), [["2", "y"], ["3", ""]]);
        assert_eq!(rows("abc"), [["4", "z"]]);
        for absent in ["", "aa", "abcd", "z"] {
            assert!(table.section(absent).is_empty(), "{absent}");
        }
    }
}
