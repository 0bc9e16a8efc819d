//! The groups of cells that share something in their names.

use eval_model::{IndexMap, names};

/// Fewer cells than this are no family.
pub(super) const LEAST_CELLS: usize = 3;
/// The median of more cells than this is hardly any steadier.
pub(super) const MOST_SAMPLED: usize = 15;
/// Bounds the families of a cell with a very long name.
const MOST_WORDS: usize = 16;

/// What the cells of a family share. With neither, they are the whole suite.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Trait<'a> {
    pub(super) entry: Option<&'a str>,
    /// A word of their names, such as `bf16` or `batch=4`, or how they begin.
    pub(super) part: Option<&'a str>,
    pub(super) is_start: bool,
}

pub(super) struct Families<'a> {
    /// Each family's cells, by their places among the keys.
    cells: IndexMap<Trait<'a>, Vec<usize>>,
    /// Each key's families, by their places in `cells`.
    of_key: IndexMap<&'a str, Vec<usize>>,
}

impl<'a> Families<'a> {
    pub(super) fn of(keys: impl Iterator<Item = &'a str>) -> Self {
        let mut cells = IndexMap::<_, Vec<usize>>::new();
        let mut of_key = IndexMap::<_, Vec<usize>>::new();
        for key in keys {
            let (place, mut own) = (of_key.len(), Vec::new());
            for shared in traits(key) {
                let family = cells.entry(shared);
                if !own.contains(&family.index()) {
                    own.push(family.index());
                    family.or_default().push(place);
                }
            }
            of_key.insert(key, own);
        }
        Self { cells, of_key }
    }

    /// The families of the cell `key`; none if the history has no such cell.
    pub(super) fn of_cell(&self, key: &str) -> &[usize] {
        self.of_key.get(key).map_or(&[], Vec::as_slice)
    }

    pub(super) fn get(&self, family: usize) -> (Trait<'a>, &[usize]) {
        let (shared, cells) = self.cells.get_index(family).expect("it came from `of_cell`");
        (*shared, cells)
    }

    /// The distinct families among these cells, the largest first, each as places in `keys`.
    pub(super) fn among<'k>(&self, keys: impl Iterator<Item = &'k str>) -> Vec<Vec<usize>> {
        let mut families = IndexMap::<_, Vec<usize>>::new();
        for (place, key) in keys.enumerate() {
            let large = self.of_cell(key).iter().filter(|&&it| self.cells[it].len() >= LEAST_CELLS);
            large.for_each(|&family| families.entry(family).or_default().push(place));
        }
        let mut families: Vec<_> = families.into_values().collect();
        families.retain(|cells| cells.len() >= LEAST_CELLS);
        families.sort_unstable_by(|a, b| b.len().cmp(&a.len()).then_with(|| a.cmp(b)));
        families.dedup();
        families
    }
}

/// Where several describe the same cells, the plainest comes first.
fn traits(key: &str) -> impl Iterator<Item = Trait<'_>> {
    let (entry, cell) = names::split_key(key);
    let cell = cell.unwrap_or_default();
    let within = move |part, is_start| Trait { entry: Some(entry), part, is_start };
    let anywhere = |word| Trait { part: Some(word), ..Trait::default() };
    let starts = cell.match_indices(is_separator).map(|(end, _)| &cell[..end]).take(MOST_WORDS);
    let starts = starts.chain([cell]).filter(|start| !start.is_empty());
    [Trait::default(), within(None, false)]
        .into_iter()
        .chain(words(cell).map(move |word| within(Some(word), false)))
        .chain(starts.map(move |start| within(Some(start), true)))
        .chain(words(entry).chain(words(cell)).map(anywhere))
}

/// A parameter, as in `causal_mask=true/`, is one word.
fn words(name: &str) -> impl Iterator<Item = &str> {
    let words = name.split('/').flat_map(|part| {
        let is_parameter = part.matches('=').count() == 1;
        part.split(move |c| is_separator(c) && !(is_parameter && "_-".contains(c)))
    });
    words.filter(|word| !word.is_empty()).take(MOST_WORDS)
}

fn is_separator(c: char) -> bool {
    "/_-,;: ()[]<>".contains(c)
}

/// Spread by the golden ratio, so that no period of a grid of parameters decides who is taken.
pub(super) fn sample(family: &[usize]) -> Vec<usize> {
    if family.len() <= MOST_SAMPLED {
        return family.to_vec();
    }
    let place = |draw: usize| (draw as f64 * 0.618_033_988_75).fract() * family.len() as f64;
    let mut sample: Vec<_> = (0..MOST_SAMPLED).map(|draw| family[place(draw) as usize]).collect();
    sample.sort_unstable();
    sample.dedup();
    sample
}
