//! Running sums, and the estimates made from them. Every interval is for 95%.

use serde::{Deserialize, Serialize};

use crate::decide::action::planning::rounded;

const Z: f64 = 1.959_964;
const TAIL: f64 = 0.05;
const BINS: usize = 10;

#[derive(Clone, Copy, Default)]
pub struct Count {
    hits: u64,
    cases: u64,
}

/// A proportion with its Wilson interval. With no case there is no rate.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rate {
    pub rate: Option<f64>,
    pub low: f64,
    pub high: f64,
    pub hits: u64,
    pub cases: u64,
}

impl Count {
    pub fn add(&mut self, hit: bool) {
        self.hits += hit as u64;
        self.cases += 1;
    }

    pub fn rate(self) -> Rate {
        let Self { hits, cases } = self;
        let (k, n) = (hits as f64, cases as f64);
        let spread = if cases == 0 { 0.0 } else { k * (n - k) / n };
        let (middle, half) = (k + Z * Z / 2.0, Z * (spread + Z * Z / 4.0).sqrt());
        let bound = |at: f64| rounded(at / (n + Z * Z));
        Rate {
            rate: (cases > 0).then(|| rounded(k / n)),
            low: if hits == 0 { 0.0 } else { bound(middle - half) },
            high: if hits == cases { 1.0 } else { bound(middle + half) },
            hits,
            cases,
        }
    }
}

/// Welford's running mean and variance.
#[derive(Clone, Copy, Default)]
pub struct Sample {
    count: f64,
    mean: f64,
    squares: f64,
}

/// A mean with its normal interval, which takes two cases.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mean {
    pub mean: f64,
    pub low: Option<f64>,
    pub high: Option<f64>,
}

impl Sample {
    pub fn add(&mut self, value: f64) {
        self.count += 1.0;
        let step = value - self.mean;
        self.mean += step / self.count;
        self.squares += step * (value - self.mean);
    }

    pub fn mean(self) -> Option<Mean> {
        let Self { count, mean, squares } = self;
        let half = (count > 1.0).then(|| Z * (squares / (count - 1.0) / count).sqrt());
        let bound = |sign: f64| half.map(|half| rounded(mean + sign * half));
        (count > 0.0).then(|| Mean { mean: rounded(mean), low: bound(-1.0), high: bound(1.0) })
    }
}

/// How often each utility came about, lowest first.
#[derive(Default)]
pub struct Outcomes(Vec<(f64, u64)>);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tail {
    pub worst: f64,
    pub fifth_percentile: f64,
    /// The mean of the worst 5% of episodes.
    pub worst_twentieth: f64,
}

impl Outcomes {
    pub fn add(&mut self, utility: f64) {
        match self.0.binary_search_by(|(known, _)| known.total_cmp(&utility)) {
            Ok(at) => self.0[at].1 += 1,
            Err(at) => self.0.insert(at, (utility, 1)),
        }
    }

    pub fn tail(&self) -> Option<Tail> {
        let size = TAIL * self.0.iter().map(|(_, count)| *count as f64).sum::<f64>();
        let (worst, _) = *self.0.first()?;
        let (mut left, mut sum, mut edge) = (size, 0.0, worst);
        for (utility, count) in &self.0 {
            if left > 0.0 {
                let taken = left.min(*count as f64);
                (left, sum, edge) = (left - taken, sum + taken * utility, *utility);
            }
        }
        let [worst, fifth_percentile, worst_twentieth] = [worst, edge, sum / size].map(rounded);
        Some(Tail { worst, fifth_percentile, worst_twentieth })
    }
}

/// Stated probabilities against the states that held.
#[derive(Default)]
pub struct Forecasts {
    bins: [(f64, Count); BINS],
    brier: Sample,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Calibration {
    /// The squared error, summed over the states.
    pub brier: Mean,
    /// The gap between stated and observed, averaged over the bins by their size.
    pub expected_error: f64,
    pub bins: Vec<Bin>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bin {
    pub stated: f64,
    pub observed: Rate,
}

impl Forecasts {
    pub fn add(&mut self, stated: &[f64], truth: usize) {
        let mut error = 0.0;
        for (state, p) in stated.iter().enumerate() {
            let (sum, count) = &mut self.bins[((p * BINS as f64) as usize).min(BINS - 1)];
            *sum += p;
            count.add(state == truth);
            let gap = if state == truth { 1.0 - p } else { *p };
            error += gap * gap;
        }
        self.brier.add(error);
    }

    pub fn calibration(&self) -> Option<Calibration> {
        let used = self.bins.iter().filter(|(_, count)| count.cases > 0);
        let gap: f64 = used.clone().map(|(sum, count)| (sum - count.hits as f64).abs()).sum();
        let cases: f64 = used.clone().map(|(_, count)| count.cases as f64).sum();
        let bin = |(sum, count): &(f64, Count)| Bin {
            stated: rounded(sum / count.cases as f64),
            observed: count.rate(),
        };
        let (brier, bins) = (self.brier.mean()?, used.map(bin).collect());
        Some(Calibration { brier, expected_error: rounded(gap / cases), bins })
    }
}
