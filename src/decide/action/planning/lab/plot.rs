//! Small SVG plots. Colours come from the page's classes `s0`, `s1` and so on, one for each agent.

use maud::{Markup, html};

use crate::decide::action::planning::figure;

const LEFT: f64 = 56.0;
const TOP: f64 = 12.0;
const WIDTH: f64 = 390.0;
const HEIGHT: f64 = 210.0;

/// An estimate at `x`, with its interval.
pub struct Point {
    pub x: f64,
    pub y: f64,
    pub low: f64,
    pub high: f64,
}

pub struct Plot {
    x: [f64; 2],
    y: [f64; 2],
    marks: Vec<Markup>,
}

impl Plot {
    /// Axes over these ranges, with a label at each of `ticks`.
    pub fn new(x: [f64; 2], y: [f64; 2], ticks: &[(f64, String)], titles: [&str; 2]) -> Self {
        let mut plot = Self { x, y, marks: Vec::new() };
        for step in 0..=4 {
            let value = y[0] + (y[1] - y[0]) * f64::from(step) / 4.0;
            plot.line("grid", &[(x[0], value), (x[1], value)]);
            let place = (LEFT - 6.0, plot.place(x[0], value).1 + 4.0);
            plot.marks.push(text(place, "end", &figure(value)));
        }
        for (at, label) in ticks {
            let place = (plot.place(*at, y[0]).0, TOP + HEIGHT + 18.0);
            plot.marks.push(text(place, "middle", label));
        }
        plot.marks.push(html! {
            (text((LEFT + WIDTH / 2.0, TOP + HEIGHT + 38.0), "middle", titles[0]))
            g transform="rotate(-90)" { (text((-TOP - HEIGHT / 2.0, 12.0), "middle", titles[1])) }
        });
        plot
    }

    fn place(&self, x: f64, y: f64) -> (f64, f64) {
        let share = |at: f64, [from, to]: [f64; 2]| (at - from) / (to - from);
        (LEFT + WIDTH * share(x, self.x), TOP + HEIGHT * (1.0 - share(y, self.y)))
    }

    pub fn line(&mut self, class: &str, points: &[(f64, f64)]) {
        let placed = points.iter().map(|(x, y)| self.place(*x, *y));
        let points = Vec::from_iter(placed.map(|(x, y)| format!("{x:.1},{y:.1}"))).join(" ");
        self.marks.push(html! { polyline class=(class) points=(points) {} });
    }

    /// One agent's points with their intervals.
    pub fn series(&mut self, index: usize, name: &str, points: &[Point], joined: bool) {
        let class = format!("s{index}");
        if joined {
            self.line(&class, &Vec::from_iter(points.iter().map(|point| (point.x, point.y))));
        }
        for Point { x, y, low, high } in points {
            self.line(&class, &[(*x, *low), (*x, *high)]);
            let (cx, cy) = self.place(*x, *y);
            self.marks.push(html! {
                circle class=(class) cx=(format!("{cx:.1}")) cy=(format!("{cy:.1}")) r="3.5" {
                    title { (name) ": " (figure(*y)) }
                }
            });
        }
    }

    pub fn finish(self, caption: &str) -> Markup {
        html! {
            figure {
                svg viewBox="0 0 460 270" role="img" aria-label=(caption) { @for mark in self.marks { (mark) } }
                figcaption { (caption) }
            }
        }
    }
}

fn text((x, y): (f64, f64), anchor: &str, words: &str) -> Markup {
    html! { text x=(format!("{x:.1}")) y=(format!("{y:.1}")) text-anchor=(anchor) { (words) } }
}
