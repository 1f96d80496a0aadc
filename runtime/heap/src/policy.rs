//! How large the generations are and when the old one is collected. All sizes are in bytes.

use crate::blocks::BLOCK_SIZE;
use crate::minor::Survival;
use std::time::Duration;

const MIB: usize = 1 << 20;
const SMALLEST_HEAP: usize = MIB;
/// Leaves address space for copying and for the gaps between large objects.
const LARGEST_HEAP: usize = 24 << 30;
const FIRST_NURSERY: usize = 4 * MIB;
const LARGEST_NURSERY: usize = 512 * MIB;
/// Up to this size, one costly collection is reason enough to double the nursery.
const MODEST_NURSERY: usize = 32 * MIB;
/// The old space may always grow by this much between major collections.
const LEAST_OLD_GROWTH: usize = 32 * MIB;
/// The nursery is halved after this many cheap collections in a row.
const CALM_COLLECTIONS: u32 = 8;
/// For how many collections survivors are promoted at once, after aging them proved useless.
const EAGER_COLLECTIONS: u32 = 4;

pub struct MinorReport {
    pub survival: Survival,
    /// Since the collection before: what was allocated, and how much more is in use.
    pub allocated: usize,
    pub growth: usize,
    pub pause: Duration,
    pub mutator: Duration,
}

pub struct Policy {
    pub max: usize,
    initial: usize,
    nursery: usize,
    nursery_floor: usize,
    nursery_ceiling: usize,
    /// A major collection is due when more than this has survived minor ones.
    major_threshold: usize,
    live_after_major: usize,
    calm_collections: u32,
    eager_collections: u32,
    aged: usize,
    last_was_costly: bool,
}

impl Policy {
    pub fn new(max: usize, initial: usize) -> Self {
        let max = max.clamp(SMALLEST_HEAP, LARGEST_HEAP) / BLOCK_SIZE * BLOCK_SIZE;
        let initial = initial.min(max);
        let nursery_ceiling = (max / 3).min(LARGEST_NURSERY);
        let nursery = (initial / 3).max(FIRST_NURSERY).min(nursery_ceiling);
        let mut policy = Self {
            max,
            initial,
            nursery,
            nursery_floor: nursery,
            nursery_ceiling,
            major_threshold: 0,
            live_after_major: 0,
            calm_collections: 0,
            eager_collections: 0,
            aged: 0,
            last_was_costly: false,
        };
        policy.after_major(0);
        policy
    }

    /// How much may be allocated before the next collection: `wanted` if it fits, and half of what room is left, so
    /// that the survivors' copies fit too.
    pub fn allocation_budget(&self, used: usize, wanted: usize) -> usize {
        let room = self.max.saturating_sub(used);
        let wanted = if wanted <= room { wanted.next_multiple_of(BLOCK_SIZE) } else { 0 };
        wanted + self.nursery.min(room.saturating_sub(wanted) / 2)
    }

    pub fn survivor_budget(&self) -> usize {
        if self.eager_collections > 0 { BLOCK_SIZE } else { self.nursery / 4 }
    }

    /// How much a round of compaction may copy.
    pub fn copy_budget(&self, used: usize) -> usize {
        self.nursery.max(used / 4)
    }

    pub fn is_major_due(&self, survived: usize) -> bool {
        survived > self.major_threshold
    }

    fn leaves(&self, used: usize, wanted: usize, margin: usize) -> bool {
        used.saturating_add(wanted).saturating_add(margin) <= self.max
    }

    /// Whether a minor collection freed enough. A heap that is full of live data must not be marked every time.
    pub fn minor_sufficed(&self, used: usize, wanted: usize) -> bool {
        self.leaves(used, wanted, (self.max / 8).min(self.max.saturating_sub(self.live_after_major) / 2))
            && !self.is_exhausted(used, wanted)
    }

    /// Whether it is time to squeeze out gaps and give up soft references.
    pub fn is_tight(&self, used: usize, wanted: usize) -> bool {
        !self.leaves(used, wanted, self.max / 16)
    }

    /// Whether going on would mean doing little but collect.
    pub fn is_exhausted(&self, used: usize, wanted: usize) -> bool {
        !self.leaves(used, wanted, self.max / 64)
    }

    /// How much memory to keep from the kernel: what will be used again before the next major collection.
    pub fn retained(&self, used: usize) -> usize {
        (used.max(self.major_threshold) + 2 * self.nursery).min(self.max)
    }

    /// Sizes the nursery by the share of time that collecting it takes. Each doubling has to be justified by a larger
    /// share, as it costs more memory and more cache misses.
    pub fn after_minor(&mut self, report: MinorReport) {
        let MinorReport { survival, allocated, growth, pause, mutator } = report;
        let nearly_all_survived_again = self.aged >= self.nursery / 16 && survival.tenured > self.aged / 8 * 7;
        self.eager_collections =
            if nearly_all_survived_again { EAGER_COLLECTIONS } else { self.eager_collections.saturating_sub(1) };
        self.aged = survival.aged;

        // A collection that came early, for a large object, says nothing about the nursery's size.
        if allocated < self.nursery / 2 {
            return;
        }
        let share = pause.as_secs_f64() / (pause + mutator).as_secs_f64();
        let tolerated = 0.025 + self.nursery as f64 / (1536 * MIB) as f64;
        self.calm_collections = if share < tolerated / 5.0 { self.calm_collections + 1 } else { 0 };
        let costly = share > tolerated;
        let costly_again = std::mem::replace(&mut self.last_was_costly, costly) && costly;
        // While a program builds up its data, that survives a nursery of any size.
        let building = growth > allocated / 4 * 3;
        if (costly && self.nursery < MODEST_NURSERY) || (costly_again && !building) {
            self.nursery = (self.nursery * 2).min(self.nursery_ceiling);
        } else if self.calm_collections >= CALM_COLLECTIONS {
            self.nursery = (self.nursery / 2).max(self.nursery_floor);
            self.calm_collections = 0;
        }
    }

    pub fn after_major(&mut self, live: usize) {
        self.live_after_major = live;
        self.major_threshold = (live + live.max(LEAST_OLD_GROWTH).max(self.nursery / 2)).max(self.initial / 3 * 2);
    }

    /// A program that asks for a collection has probably dropped its data.
    pub fn shrink_nursery(&mut self) {
        self.nursery = self.nursery.min(self.live_after_major.max(self.nursery / 4)).max(self.nursery_floor);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A full nursery, collected in that many thousandths of the time.
    fn collect(policy: &mut Policy, permille: u64, growth: usize) -> usize {
        let (pause, mutator) = (Duration::from_millis(permille), Duration::from_millis(1000 - permille));
        let (survival, allocated) = (Survival::default(), policy.nursery);
        policy.after_minor(MinorReport { survival, allocated, growth, pause, mutator });
        policy.nursery / MIB
    }

    #[test]
    fn the_nursery_follows_the_cost_of_collections() {
        let mut policy = Policy::new(4096 * MIB, 0);
        assert_eq!([20, 100, 100, 100, 100].map(|cost| collect(&mut policy, cost, 0)), [4, 8, 16, 32, 64]);
        assert_eq!([30, 500, 30].map(|cost| collect(&mut policy, cost, 0)), [64; 3], "one slow pause is no trend");
        assert_eq!([1; 40].map(|cost| collect(&mut policy, cost, 0))[6..].iter().min(), Some(&4));
    }

    #[test]
    fn the_nursery_stays_modest_while_everything_survives() {
        let mut policy = Policy::new(4096 * MIB, 0);
        assert_eq!([600; 6].map(|cost| collect(&mut policy, cost, 32 * MIB)), [8, 16, 32, 32, 32, 32]);
    }

    #[test]
    fn aging_pauses_when_survivors_do_not_die() {
        let mut policy = Policy::new(4096 * MIB, 0);
        let budgets = [(MIB, 0), (MIB, MIB / 2), (MIB, MIB), (0, 0), (0, 0), (0, 0), (0, 0)].map(|(aged, tenured)| {
            let (survival, pause) = (Survival { aged, tenured }, Duration::ZERO);
            policy.after_minor(MinorReport { survival, allocated: 0, growth: 0, pause, mutator: pause });
            policy.survivor_budget()
        });
        assert_eq!(budgets, [MIB, MIB, BLOCK_SIZE, BLOCK_SIZE, BLOCK_SIZE, BLOCK_SIZE, MIB]);
    }
}
