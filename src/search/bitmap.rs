//! A set of small numbers that says at once how many of its members lie below one.

#[derive(Default)]
pub struct Bitmap {
    words: Vec<u64>,
    /// How many members come before each word.
    before: Vec<u32>,
    len: u32,
}

impl Bitmap {
    /// Members from `limit` on are left out.
    pub fn new(limit: usize, members: impl Iterator<Item = u32>) -> Self {
        let mut words = vec![0u64; limit.div_ceil(64)];
        for member in members.filter(|member| (*member as usize) < limit) {
            words[member as usize / 64] |= 1 << (member % 64);
        }
        let mut len = 0;
        let before = words.iter().map(|word| {
            len += word.count_ones();
            len - word.count_ones()
        });
        Self { before: before.collect(), words, len }
    }

    pub fn len(&self) -> usize {
        self.len as usize
    }

    #[inline]
    pub fn has(&self, number: u32) -> bool {
        self.words.get(number as usize / 64).is_some_and(|word| word >> (number % 64) & 1 == 1)
    }

    /// How many members lie below `number`, if it is one.
    #[inline]
    pub fn rank(&self, number: u32) -> Option<u32> {
        let (at, bit) = (number as usize / 64, 1 << (number % 64));
        let word = self.words.get(at).filter(|word| *word & bit != 0)?;
        Some(self.before[at] + (word & (bit - 1)).count_ones())
    }

    /// In ascending order.
    pub fn members(&self) -> Vec<u32> {
        let mut members = Vec::with_capacity(self.len());
        for (at, mut word) in (0u32..).zip(self.words.iter().copied()) {
            members.extend((0..word.count_ones()).map(|_| {
                let lowest = word.trailing_zeros();
                word &= word - 1;
                at * 64 + lowest
            }));
        }
        members
    }
}
