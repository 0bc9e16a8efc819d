//! The draws, in the order that fixes the stream.

use rand_mt::Mt;

use crate::{Case, Problem, Profile, Seed};

/// The cases of one seed. One generator serves them all, so there is no per-case seed.
pub struct Stream<'a> {
    profile: &'a Profile,
    generator: Mt,
    drawn: u32,
}

impl Profile {
    /// Cases 1, 2, 3 and so on of this seed.
    pub fn stream(&self, seed: &Seed) -> Stream<'_> {
        Stream { profile: self, generator: Mt::new_with_key(seed.key()), drawn: 0 }
    }

    /// One case, found by discarding those before it. None for 0, as cases count from 1.
    pub fn case(&self, seed: &Seed, number: u32) -> Option<Case> {
        self.stream(seed).nth(number.checked_sub(1)? as usize)
    }
}

impl<'a> Stream<'a> {
    /// CPython's `_randbelow`. It takes the bit length of `count` itself, so one choice still costs
    /// draws.
    fn below(&mut self, count: usize) -> usize {
        let unused_bits = (count as u32).leading_zeros();
        loop {
            let drawn = (self.generator.next_u32() >> unused_bits) as usize;
            if drawn < count {
                return drawn;
            }
        }
    }

    fn choose<T>(&mut self, choices: &'a [T]) -> &'a T {
        &choices[self.below(choices.len())]
    }

    fn problem(&mut self) -> Problem {
        let policy = &self.profile.0;
        let family = self.choose(&policy.families);
        let output = self.choose(&family.outputs);
        let [m, n, k] = [(); 3].map(|()| *self.choose(&policy.sizes));
        let (trans_a, trans_b) = self.choose(&family.transposes).transposes();
        let alpha = *self.choose(&policy.alphas);
        let beta = *self.choose(&policy.betas);
        let epilogue = self.below(2 * policy.activations.len());
        Problem {
            family: family.name.clone(),
            a_type: family.input.clone(),
            b_type: family.input.clone(),
            c_type: output.clone(),
            d_type: output.clone(),
            compute_type: policy.compute_type.clone(),
            scale_a: family.scale,
            scale_b: family.scale,
            m,
            n,
            k,
            trans_a,
            trans_b,
            batch_count: 1,
            alpha,
            beta,
            bias_vector: epilogue % 2 == 1,
            bias_type: policy.bias_type.clone(),
            activation_type: policy.activations[epilogue / 2],
        }
    }
}

impl Iterator for Stream<'_> {
    type Item = Case;

    fn next(&mut self) -> Option<Case> {
        self.drawn = self.drawn.checked_add(1)?;
        Some(Case { number: self.drawn, problem: self.problem() })
    }
}
