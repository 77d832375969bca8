//! All that each node waits for, as one bit for each pair.

/// Its size grows with the square of the nodes, so it is only for programs up to this size.
pub const MAX_NODES: usize = 8_192;
const BITS: usize = u64::BITS as usize;

/// It knows the nodes by their ranks. The nodes of a cycle share one.
pub struct Closure {
    words_per_row: usize,
    words: Vec<u64>,
}

impl Closure {
    /// Each pair is a rank and one that it waits for directly, which is never higher.
    pub fn new(rank_count: usize, mut pairs: Vec<(u32, u32)>) -> Self {
        let words_per_row = rank_count.div_ceil(BITS);
        let mut words = vec![0; rank_count * words_per_row];
        pairs.sort_unstable();
        for (from, to) in pairs {
            let (from, to) = (from as usize, to as usize);
            let (lower_rows, row) = words.split_at_mut(from * words_per_row);
            row[to / BITS] |= 1 << (to % BITS);
            if to < from {
                let beyond = &lower_rows[to * words_per_row..][..=to / BITS];
                for (word, further) in row.iter_mut().zip(beyond) {
                    *word |= further;
                }
            }
        }
        Self {
            words_per_row,
            words,
        }
    }

    pub fn leads(&self, from: u32, to: u32) -> bool {
        let (from, to) = (from as usize, to as usize);
        self.words[from * self.words_per_row + to / BITS] & (1 << (to % BITS)) != 0
    }
}
