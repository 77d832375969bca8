//! Opened against fixed, day by day. Widths are percentages, so that it fits any screen with its
//! text unscaled.

use maud::{Markup, html};

use super::text::number;
use crate::store::dashboard::Day;

const HEIGHT: i64 = 140;

pub fn card(days: &[Day]) -> Markup {
    let (opened, fixed) = days.iter().fold((0, 0), |(opened, fixed), day| {
        (opened + day.opened, fixed + day.fixed)
    });
    let top = round_up(
        days.iter()
            .map(|day| day.opened.max(day.fixed))
            .max()
            .unwrap_or(0),
    );
    let percent = |slots: f32| format!("{:.2}%", slots * 100.0 / days.len() as f32);
    let bar = |class: &str, slot: f32, count: i64| {
        let height = (count * HEIGHT / top).max(2);
        let (x, y, width) = (percent(slot), HEIGHT - height, percent(0.34));
        html! { @if count > 0 { rect class=(class) x=(x) y=(y) width=(width) height=(height) rx="1.5" {} } }
    };
    let key = |class: &str, count: i64| {
        html! {
            span.row {
                svg width="10" height="10" aria-hidden="true" { rect class=(class) width="10" height="10" rx="2" {} }
                (number(count)) " " (class)
            }
        }
    };
    let described = format!(
        "In the last {} days, {opened} findings were opened and {fixed} were fixed",
        days.len()
    );
    html! {
        section.card {
            header {
                h2 { "Opened and fixed, last " (days.len()) " days" }
                .row.soft { (key("opened", opened)) (key("fixed", fixed)) }
            }
            .chart {
                svg height=(HEIGHT + 22) role="img" aria-label=(described) {
                    @for (y, count) in [(0, top), (HEIGHT / 2, top / 2), (HEIGHT, 0)] {
                        line x2="100%" y1=(y) y2=(y) {}
                        text x="-8" y=(y + 4) text-anchor="end" { (tick(count)) }
                    }
                    @for (n, day) in days.iter().enumerate() {
                        @let (slot, date) = (n as f32, day.day.format("%-d %b"));
                        g {
                            title { (date) ": " (number(day.opened)) " opened, " (number(day.fixed)) " fixed" }
                            rect.day x=(percent(slot)) width=(percent(1.0)) height=(HEIGHT) {}
                            (bar("opened", slot + 0.14, day.opened))
                            (bar("fixed", slot + 0.52, day.fixed))
                        }
                        @if (days.len() - n) % 7 == 1 {
                            text x=(percent(slot + 0.5)) y=(HEIGHT + 18) text-anchor="middle" { (date) }
                        }
                    }
                }
            }
        }
    }
}

/// The top of the scale: a round number whose half is whole.
fn round_up(highest: i64) -> i64 {
    let unit = 10_i64.pow(highest.max(1).ilog10());
    [2, 4, 6, 8, 10]
        .map(|step| step * unit)
        .into_iter()
        .find(|top| *top >= highest)
        .unwrap_or(highest)
}

fn tick(count: i64) -> String {
    if count < 10_000 {
        number(count)
    } else {
        format!("{}k", count / 1000)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_scale_holds_the_highest_bar() {
        assert_eq!(
            [0, 1, 3, 9, 10, 41, 999].map(round_up),
            [2, 2, 4, 10, 20, 60, 1000]
        );
    }
}
