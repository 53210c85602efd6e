//! Timing, and one line for each comparison.

use std::{fs::Metadata, path::Path, time::Instant};

use crate::common::Outcome;

/// The result of `work`, and the seconds that it took.
pub fn timed<T>(work: impl FnOnce() -> Outcome<T>) -> Outcome<(T, f64)> {
    let start = Instant::now();
    Ok((work()?, start.elapsed().as_secs_f64()))
}

/// The mean seconds that `work` takes for an item.
pub fn mean<T, R>(items: &[T], mut work: impl FnMut(&T) -> Outcome<R>) -> Outcome<f64> {
    let all =
        || items.iter().try_for_each(|item| work(item).map(|it| drop(std::hint::black_box(it))));
    Ok(timed(all)?.1 / items.len() as f64)
}

/// The middle of several measurements, for work that is short or can be done again.
pub fn median(times: usize, mut measure: impl FnMut() -> Outcome<f64>) -> Outcome<f64> {
    let mut all = (0..times).map(|_| measure()).collect::<Outcome<Vec<_>>>()?;
    all.sort_by(f64::total_cmp);
    Ok(all[times / 2])
}

pub fn seconds(time: f64) -> String {
    match time {
        ..1e-3 => format!("{:.1} µs", time * 1e6),
        ..1.0 => format!("{:.1} ms", time * 1e3),
        _ => format!("{time:.1} s"),
    }
}

pub fn bytes(size: f64) -> String {
    format!("{:.2} MB", size / 1e6)
}

/// The ratio is theirs over ours, and should be at least `target`, where there is one.
pub fn compare(
    what: &str,
    ours: f64,
    theirs: Option<f64>,
    unit: fn(f64) -> String,
    target: Option<f64>,
) {
    print!("{what:<78} {:>10}", unit(ours));
    if let Some(theirs) = theirs {
        print!(" {:>10} {:>9.2}×", unit(theirs), theirs / ours);
        if let Some(target) = target {
            print!("  {} {target:.2}×", if theirs / ours >= target { "meets" } else { "MISSES" });
        }
    }
    println!();
}

fn sum_over(path: &Path, size: fn(Metadata) -> u64) -> Outcome<f64> {
    match path.is_dir() {
        true => path.read_dir()?.map(|entry| sum_over(&entry?.path(), size)).sum(),
        false => Ok(size(path.metadata()?) as f64),
    }
}

/// The lengths of the files.
pub fn size_of(path: &Path) -> Outcome<f64> {
    sum_over(path, |about| about.len())
}

/// The disk that the files take. redb lengthens its file ahead of need, and leaves that part empty.
pub fn blocks_of(path: &Path) -> Outcome<f64> {
    #[cfg(unix)]
    return sum_over(path, |about| std::os::unix::fs::MetadataExt::blocks(&about) * 512);
    #[cfg(not(unix))]
    size_of(path)
}

/// The most memory that a process has held, mapped files included. Only Linux tells.
pub fn peak_memory(process: u32) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(line.trim().trim_end_matches(" kB").parse::<f64>().ok()? * 1024.0)
}

pub fn memory(what: &str, peak: Option<f64>, most_mb: u32) {
    if let Some(peak) = peak {
        compare(what, peak, Some(f64::from(most_mb) * 1e6), bytes, Some(1.0));
    }
}

/// The seconds that a process has spent on all cores together. Only Linux tells.
pub fn processor_time(process: u32) -> Outcome<f64> {
    let stat = std::fs::read_to_string(format!("/proc/{process}/stat"))?;
    let ticks = stat.rsplit(") ").next().unwrap_or_default().split(' ').skip(11).take(2);
    Ok(ticks.map(str::parse::<f64>).sum::<Result<f64, _>>()? / 100.0)
}

/// Like [`timed`], in processor time, for work that uses more cores than its rival.
pub fn worked<T>(work: impl FnOnce() -> Outcome<T>) -> Outcome<(T, f64)> {
    let before = processor_time(std::process::id())?;
    Ok((work()?, processor_time(std::process::id())? - before))
}
