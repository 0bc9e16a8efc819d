//! The commands of an SVG path, in whole numbers.

use std::fmt::Write;
use std::sync::LazyLock;

use super::scale::LEVELS;

/// Upright strokes from each point. One without length is a dot.
pub(super) fn strokes(
    svg: &mut String,
    class: &str,
    strokes: impl Iterator<Item = ((i32, i32), i32)>,
) {
    let mut strokes = strokes.peekable();
    if strokes.peek().is_none() {
        return;
    }
    let _ = write!(svg, "<path class=\"{class}\" d=\"");
    for ((x, y), length) in strokes {
        push_pair(svg, 'M', x, y);
        svg.push('v');
        push_number(svg, length);
    }
    svg.push_str("\"/>");
}

pub(super) fn push_pair(path: &mut String, command: char, x: i32, y: i32) {
    path.push(command);
    push_number(path, x);
    if y >= 0 {
        path.push(' ');
    }
    push_number(path, y);
}

/// Pairs that each go one slot on, and so many levels up. A site has millions, and copying a text of
/// one length is several times as fast as spelling a number.
pub(super) fn push_rises(path: &mut String, rises: impl Iterator<Item = i32>) {
    const MOST: i32 = LEVELS as i32;
    const ROOM: usize = " 1-1000".len() + 1;
    static PADDED: LazyLock<String> = LazyLock::new(|| {
        let spell = |rise| {
            let mut pair = String::new();
            push_pair(&mut pair, ' ', 1, rise);
            format!("{pair:ROOM$}")
        };
        (-MOST..=MOST).map(spell).collect()
    });
    let padded = &*PADDED;
    for rise in rises {
        let digits =
            1 + [10, 100, 1000].map(|it| usize::from(rise.abs() >= it)).iter().sum::<usize>();
        let (at, end) = ((rise + MOST) as usize * ROOM, path.len() + 3 + digits);
        path.push_str(&padded[at..at + ROOM]);
        path.truncate(end);
    }
}

fn push_number(path: &mut String, number: i32) {
    path.push_str(itoa::Buffer::new().format(number));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_rise_is_spelt_as_a_pair_is() {
        let (mut copied, mut spelt) = (String::new(), String::new());
        push_rises(&mut copied, -1000..=1000);
        (-1000..=1000).for_each(|rise| push_pair(&mut spelt, ' ', 1, rise));
        assert_eq!(copied, spelt);
    }
}
