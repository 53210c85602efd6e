//! Follows the operations that draw paths, to find ruled lines and coloured ground.

use pdf_extract::Transform;

/// A page with more is a drawing, and the rest tell nothing about tables.
const MAX_SHAPES: usize = 5000;
/// A filled shape that is no thicker than this is a line.
const MAX_THICKNESS: f64 = 2.5;

pub type Point = (f64, f64);
/// Two opposite corners, the lower coordinates first.
pub type Area = [Point; 2];

pub fn apply(matrix: &Transform, x: f64, y: f64) -> Point {
    (x * matrix.m11 + y * matrix.m21 + matrix.m31, x * matrix.m12 + y * matrix.m22 + matrix.m32)
}

pub fn around(points: impl IntoIterator<Item = Point>) -> Area {
    let nowhere = [(f64::MAX, f64::MAX), (f64::MIN, f64::MIN)];
    points.into_iter().fold(nowhere, |[low, high], (x, y)| {
        [(low.0.min(x), low.1.min(y)), (high.0.max(x), high.1.max(y))]
    })
}

pub fn holds([low, high]: &Area, (x, y): Point) -> bool {
    (low.0..=high.0).contains(&x) && (low.1..=high.1).contains(&y)
}

/// The line along the middle of an area, the long way.
fn spine([low, high]: Area) -> (Point, Point) {
    let (x, y) = (low.0.midpoint(high.0), low.1.midpoint(high.1));
    if high.0 - low.0 > high.1 - low.1 {
        ((low.0, y), (high.0, y))
    } else {
        ((x, low.1), (x, high.1))
    }
}

#[derive(Default)]
pub struct Shapes {
    /// Straight lines, and the edges of filled shapes.
    pub strokes: Vec<(Point, Point)>,
    /// What shows as a line.
    pub bars: Vec<(Point, Point)>,
    /// Where something other than white paper lies.
    grounds: Vec<Area>,
}

impl Shapes {
    pub fn add_ground(&mut self, area: Area) {
        let is_full = self.grounds.len() >= MAX_SHAPES / 10;
        match self.grounds.last_mut().filter(|_| is_full) {
            Some(last) => *last = around(last.iter().copied().chain(area)),
            None => self.grounds.push(area),
        }
    }

    pub fn has_ground(&self, at: Point) -> bool {
        self.grounds.iter().rev().any(|area| holds(area, at))
    }
}

/// How shapes are painted.
#[derive(Clone, Copy, Default)]
pub struct Ink {
    pub fills_white: bool,
    pub strokes_white: bool,
    pub width: f64,
}

impl Ink {
    pub fn follow(&mut self, operator: &[u8], numbers: &[f64]) {
        // One number in a colour space of the file's own may be a tint, where 1 is darkest.
        let is_white = match (&operator.to_ascii_lowercase()[..], numbers) {
            (b"w", &[width]) if operator == b"w" => return self.width = width,
            (b"g", [_]) | (b"rg" | b"sc" | b"scn", [_, _, _]) => {
                numbers.iter().all(|it| (0.99..=1.0).contains(it))
            }
            (b"k", _) => numbers.iter().all(|it| *it < 0.01),
            (b"sc" | b"scn" | b"cs", _) => false,
            _ => return,
        };
        *if operator[0].is_ascii_lowercase() {
            &mut self.fills_white
        } else {
            &mut self.strokes_white
        } = is_white;
    }
}

#[derive(Default)]
pub struct Path {
    strokes: Vec<(Point, Point)>,
    /// What each part covers.
    areas: Vec<Area>,
    at: Point,
}

impl Path {
    fn reach(&mut self, to: Point) {
        self.at = to;
        self.areas.last_mut().into_iter().for_each(|area| *area = around([area[0], area[1], to]));
    }

    pub fn follow(
        &mut self,
        operator: &[u8],
        numbers: &[f64],
        (matrix, ink): (&Transform, Ink),
        out: &mut Shapes,
    ) {
        let point = |x, y| apply(matrix, x, y);
        match (operator, numbers) {
            (b"m", &[x, y]) => {
                self.at = point(x, y);
                self.areas.push([self.at; 2]);
            }
            (b"c" | b"v" | b"y", &[.., x, y]) => self.reach(point(x, y)),
            (b"l", &[x, y]) => {
                self.strokes.push((self.at, point(x, y)));
                self.reach(point(x, y));
            }
            (b"re", &[x, y, width, height]) => {
                let (right, top) = (x + width, y + height);
                let corners = [point(x, y), point(right, y), point(right, top), point(x, top)];
                self.strokes.extend((0..4).map(|at| (corners[at], corners[(at + 1) % 4])));
                self.areas.push(around(corners));
            }
            ([b'S' | b's' | b'f' | b'F' | b'B' | b'b'] | b"f*" | b"B*" | b"b*", _) => {
                let Self { strokes, areas, .. } = std::mem::take(self);
                let kind = operator[0].to_ascii_lowercase();
                let (is_filled, is_stroked) =
                    (kind != b's' && !ink.fills_white, kind != b'f' && !ink.strokes_white);
                let half = ink.width * matrix.determinant().abs().sqrt() / 2.0;
                if is_stroked && half <= MAX_THICKNESS / 2.0 {
                    out.bars.extend(&strokes);
                }
                for [low, high] in areas {
                    if is_filled && (high.0 - low.0).min(high.1 - low.1) <= MAX_THICKNESS {
                        out.bars.push(spine([low, high]));
                    } else if is_filled || is_stroked && half > MAX_THICKNESS / 2.0 {
                        out.add_ground([
                            (low.0 - half, low.1 - half),
                            (high.0 + half, high.1 + half),
                        ]);
                    }
                }
                out.strokes.extend(strokes);
                out.strokes.truncate(MAX_SHAPES);
                out.bars.truncate(MAX_SHAPES);
            }
            (b"n", _) => *self = Self::default(),
            _ => {}
        }
        self.strokes.truncate(MAX_SHAPES);
        self.areas.truncate(MAX_SHAPES);
    }
}
