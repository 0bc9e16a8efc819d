//! The declared ways in which cells are combined or held back before they are judged.

pub(crate) mod across;
pub(crate) mod roll_up;
pub(crate) mod timing;

/// `a, b, c and 4 more`.
fn some_of<'a>(names: impl ExactSizeIterator<Item = &'a str>) -> String {
    const SHOWN: usize = 5;
    let rest = names.len().saturating_sub(SHOWN);
    let shown = names.take(SHOWN).collect::<Vec<_>>().join(", ");
    if rest == 0 { shown } else { format!("{shown} and {rest} more") }
}
