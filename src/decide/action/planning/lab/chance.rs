//! Random numbers that depend only on seed, episode and purpose, so that every agent and every
//! intervention meets the same world.

/// One step of SplitMix64.
fn mix(state: u64) -> u64 {
    let mut z = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
    z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ (z >> 31)
}

#[derive(Clone, Copy)]
pub struct Dice(u64);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(mix(seed))
    }

    /// Independent dice for one purpose.
    pub fn fork(self, purpose: u64) -> Self {
        Self(mix(self.0 ^ purpose))
    }

    /// From 0 up to, but not including, 1.
    pub fn unit(self) -> f64 {
        (self.0 >> 11) as f64 / (1u64 << 53) as f64
    }

    /// A seed that any program or model server can take.
    pub fn seed(self) -> u32 {
        (self.0 >> 33) as u32
    }

    /// An index below `count`, drawn by `weight`, which sums to 1.
    pub fn weighted(self, count: usize, weight: impl Fn(usize) -> f64) -> usize {
        let (mut left, mut chosen, mut index) = (self.unit(), 0, 0);
        while index < count && left >= 0.0 {
            let weight = weight(index);
            if weight > 0.0 {
                (chosen, left) = (index, left - weight);
            }
            index += 1;
        }
        chosen
    }

    /// One of the indexes below `count` that `fits`, each as likely as the next.
    pub fn among(self, count: usize, mut fits: impl FnMut(usize) -> bool) -> Option<usize> {
        let (mut chosen, mut seen, mut index) = (None, 0, 0);
        while index < count {
            if fits(index) {
                seen += 1;
                if seen == 1 || self.fork(seen).0.is_multiple_of(seen) {
                    chosen = Some(index);
                }
            }
            index += 1;
        }
        chosen
    }
}

#[test]
fn the_stream_is_splitmix64() {
    assert_eq!(mix(0), 0xe220_a839_7b1d_cdaf);
    assert_eq!(mix(0x9e37_79b9_7f4a_7c15), 0x6e78_9e6a_a1b9_65f4);
}
