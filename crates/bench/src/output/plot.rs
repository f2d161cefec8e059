//! Plots, as SVG.

use crate::statistics::Interval;
use anyhow::Result;
use hauberk_recipe::printable;
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use std::ops::Range;

const ADDED_COST: &str = "added cost, %";

const WIDTH: u32 = 860;
const FONT: (&str, u32) = ("sans-serif", 16);
const LABEL_CHARACTERS: usize = 36;
const CHARACTER_WIDTH: u32 = 8;
const ROW_HEIGHT: u32 = 22;
const AXIS_HEIGHT: u32 = 44;
const MARGIN: u32 = 10;
const GRID: RGBColor = RGBColor(230, 233, 237);
/// They stay apart under the common kinds of colour blindness.
const COLOURS: [RGBColor; 6] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(90, 90, 90),
];

pub struct Bar {
    pub label: String,
    pub colour: usize,
    pub percent: Interval,
}

pub struct Series {
    pub name: String,
    pub points: Vec<(f64, Interval)>,
}

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;

/// A row for each interval of added cost.
pub fn bars(bars: &[Bar]) -> Result<String> {
    let rows = bars.len() as f64;
    let height = bars.len() as u32 * ROW_HEIGHT + AXIS_HEIGHT + 2 * MARGIN;
    let labels = labels_width(bars.iter().map(|bar| &bar.label));
    draw(height, |area| {
        let mut chart = ChartBuilder::on(area)
            .margin(MARGIN)
            .margin_left(labels)
            .x_label_area_size(AXIS_HEIGHT)
            .build_cartesian_2d(span(bars.iter().map(|bar| bar.percent)), 0.0..rows)?;
        let mut mesh = chart.configure_mesh();
        mesh.disable_y_mesh()
            .max_light_lines(0)
            .bold_line_style(GRID);
        mesh.label_style(FONT).x_label_formatter(&tick);
        mesh.x_desc(ADDED_COST).draw()?;
        chart.draw_series(LineSeries::new([(0.0, 0.0), (0.0, rows)], BLACK))?;

        let right_aligned = TextStyle::from(FONT).pos(Pos::new(HPos::Right, VPos::Center));
        for (row, bar) in bars.iter().enumerate() {
            let (y, style) = (rows - row as f64 - 0.5, colour(bar.colour));
            let ends = [(bar.percent.low, y), (bar.percent.high, y)];
            if bar.percent.high.is_finite() {
                chart.draw_series(LineSeries::new(ends, style.stroke_width(2)))?;
            }
            chart.draw_series([Circle::new((bar.percent.estimate, y), 4, style)])?;
            let place = ((labels - MARGIN) as i32, chart.backend_coord(&(0.0, y)).1);
            area.draw_text(&shorten(&bar.label), &right_aligned, place)?;
        }
        Ok(())
    })
}

/// Points with their intervals, and a legend beside them.
pub fn points(series: &[Series], x_axis: &str) -> Result<String> {
    const HEIGHT: u32 = 280;
    let all = || series.iter().flat_map(|series| &series.points);
    let across = widen(all().map(|point| point.0));
    let legend = labels_width(series.iter().map(|series| &series.name)) + 2 * MARGIN;
    draw(HEIGHT.max((series.len() as u32 + 1) * ROW_HEIGHT), |area| {
        let mut chart = ChartBuilder::on(area)
            .margin(MARGIN)
            .margin_right(legend)
            .x_label_area_size(AXIS_HEIGHT)
            .y_label_area_size(AXIS_HEIGHT + 2 * MARGIN)
            .build_cartesian_2d(across.clone(), span(all().map(|point| point.1)))?;
        let whole = |x: &f64| String::from_iter((x.fract() == 0.0).then(|| tick(x)));
        let mut mesh = chart.configure_mesh();
        mesh.max_light_lines(0)
            .bold_line_style(GRID)
            .label_style(FONT);
        mesh.x_labels(12).x_label_formatter(&whole);
        mesh.y_labels(8).y_label_formatter(&tick);
        mesh.x_desc(x_axis).y_desc(ADDED_COST).draw()?;
        chart.draw_series(LineSeries::new(
            [(across.start, 0.0), (across.end, 0.0)],
            BLACK,
        ))?;

        let left_aligned = TextStyle::from(FONT).pos(Pos::new(HPos::Left, VPos::Center));
        for (index, series) in series.iter().enumerate() {
            let style = colour(index);
            for &(x, y) in &series.points {
                if y.low < y.high {
                    chart.draw_series(LineSeries::new([(x, y.low), (x, y.high)], style))?;
                }
                chart.draw_series([Circle::new((x, y.estimate), 3, style)])?;
            }
            let x = (WIDTH - legend + 2 * MARGIN) as i32;
            let y = ((index as u32 + 1) * ROW_HEIGHT) as i32;
            area.draw(&Circle::new((x, y), 4, style))?;
            area.draw_text(
                &shorten(&series.name),
                &left_aligned,
                (x + MARGIN as i32, y),
            )?;
        }
        Ok(())
    })
}

fn draw(height: u32, paint: impl FnOnce(&Area) -> Result<()>) -> Result<String> {
    let mut svg = String::new();
    let area = SVGBackend::with_string(&mut svg, (WIDTH, height)).into_drawing_area();
    area.fill(&WHITE)?;
    paint(&area)?;
    area.present()?;
    drop(area);
    Ok(svg)
}

fn colour(index: usize) -> ShapeStyle {
    COLOURS[index % COLOURS.len()].filled()
}

/// What the intervals and zero take up.
fn span(intervals: impl Iterator<Item = Interval>) -> Range<f64> {
    let ends = |it: Interval| match it.high.is_finite() {
        true => [it.low, it.high],
        false => [it.estimate; 2],
    };
    widen(intervals.flat_map(ends).chain([0.0]))
}

/// From the least to the greatest, with room around them.
fn widen(values: impl Iterator<Item = f64>) -> Range<f64> {
    let outer = |(low, high): (f64, f64), value: f64| (low.min(value), high.max(value));
    let finite = values.filter(|value| value.is_finite());
    let (low, high) = finite.fold((f64::MAX, f64::MIN), outer);
    let room = if high - low > 1e-6 {
        (high - low) / 20.0
    } else {
        1.0
    };
    low - room..high + room
}

/// Without the traces of rounding, or a sign before zero.
fn tick(value: &f64) -> String {
    ((value * 1e9).round() / 1e9 + 0.0).to_string()
}

fn labels_width<'a>(labels: impl Iterator<Item = &'a String>) -> u32 {
    let longest = labels.map(|label| shorten(label).chars().count()).max();
    longest.unwrap_or(0) as u32 * CHARACTER_WIDTH + 2 * MARGIN
}

/// Keeps both ends, since that is where commands and names differ.
fn shorten(label: &str) -> String {
    let mut characters: Vec<_> = printable(label).chars().collect();
    if characters.len() > LABEL_CHARACTERS {
        let kept = LABEL_CHARACTERS / 2;
        characters.splice(kept - 1..characters.len() - kept, ['…']);
    }
    characters.into_iter().collect()
}
