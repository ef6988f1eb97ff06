//! Line plots in SVG, with one line for each campaign, and in text.

use maud::{Markup, html};

use super::grouped;

const SIZE: [f64; 2] = [520.0, 220.0];
const LEFT: f64 = 78.0;
const RIGHT: f64 = 22.0;
const TOP: f64 = 12.0;
const BOTTOM: f64 = 26.0;
const COLOURS: usize = 6;

/// A name, and points whose first number is in seconds.
pub type Line = (String, Vec<[f64; 2]>);

/// The round distance between about four marks from zero to `most`.
fn step(most: f64) -> f64 {
    let power = 10f64.powf((most / 4.0).log10().floor());
    [1.0, 2.0, 5.0, 10.0]
        .map(|factor| factor * power)
        .into_iter()
        .find(|step| most / step <= 5.0)
        .unwrap_or(power)
}

pub fn plot(title: &str, lines: &[Line]) -> Markup {
    let most = |axis: usize| {
        lines.iter().flat_map(|line| &line.1).map(|point| point[axis]).fold(0.0, f64::max)
    };
    let (unit, seconds) = [("h", 3600.0), ("min", 60.0)]
        .into_iter()
        .find(|unit| most(0) >= 4.0 * unit.1)
        .unwrap_or(("s", 1.0));
    let steps = [step((most(0) / seconds).max(0.1)), step(most(1).max(1.0)).max(1.0)];
    let marks =
        [(most(0) / seconds / steps[0]).ceil().max(1.0), (most(1) / steps[1]).ceil().max(1.0)];
    let x = |time: f64| LEFT + time / seconds / steps[0] / marks[0] * (SIZE[0] - LEFT - RIGHT);
    let y = |value: f64| SIZE[1] - BOTTOM - value / steps[1] / marks[1] * (SIZE[1] - TOP - BOTTOM);
    let points = |line: &Line| {
        String::from_iter(
            line.1.iter().map(|point| format!("{:.1},{:.1} ", x(point[0]), y(point[1]))),
        )
    };
    html! {
        figure {
            figcaption { (title) }
            svg viewBox=(format!("0 0 {} {}", SIZE[0], SIZE[1])) role="img" aria-label=(title) {
                @for value in (0..=marks[1] as u32).map(|mark| f64::from(mark) * steps[1]) {
                    line x1=(LEFT) x2=(SIZE[0] - RIGHT) y1=(y(value)) y2=(y(value)) {}
                    text x=(LEFT - 8.0) y=(y(value) + 4.0) text-anchor="end" { (grouped(value as u64)) }
                }
                @for time in (0..=marks[0] as u32).map(|mark| f64::from(mark) * steps[0]) {
                    text x=(x(time * seconds)) y=(SIZE[1] - 6.0) text-anchor="middle" { ((time * 100.0).round() / 100.0) " " (unit) }
                }
                @for (index, line) in lines.iter().enumerate() {
                    polyline class=(format!("colour{}", index % COLOURS)) points=(points(line)) { title { (line.0) } }
                }
            }
        }
    }
}

/// The mark that a campaign's line has in a legend.
pub fn swatch(index: usize) -> Markup {
    html! { span class=(format!("swatch colour{}", index % COLOURS)) {} }
}

/// A rising curve as one line of text, from zero to its last value.
pub fn bars(points: &[[f64; 2]]) -> String {
    const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    const WIDTH: u32 = 24;
    let [end, top] = points.last().copied().unwrap_or_default();
    let bar = |column: u32| {
        let time = end * f64::from(column) / f64::from(WIDTH);
        let value = points.iter().rfind(|point| point[0] <= time).map_or(0.0, |point| point[1]);
        BARS[((value / top * 7.0) as usize).min(7)]
    };
    (1..=WIDTH).map(bar).collect()
}
