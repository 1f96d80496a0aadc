//! One stop of the world: which collections run, and in what order.

use crate::blocks::{Blocks, Destination};
use crate::cards::mark_card;
use crate::dormant::DormantStacks;
use crate::heap::{Config, Outcome, Request, Usage};
use crate::immortal::Immortal;
use crate::major::{self, Compaction};
use crate::nursery::Nursery;
use crate::object::Object;
use crate::policy::{MinorReport, Policy};
use crate::roots::{RootSource, UnitRoots, find_pins};
use crate::units::Units;
use crate::verify::{Stress, verify};
use crate::{minor, snapshot};
use std::io::Write;
use std::time::{Duration, Instant};

pub struct Spaces {
    pub blocks: Blocks,
    pub nursery: Nursery,
    pub immortal: Immortal,
    pub units: Units,
    /// The old block that is being filled.
    pub promotion: Destination,
}

/// What the collections of one stop share.
pub struct Cycle<'a, 'b> {
    pub roots: &'a mut RootSource<'b>,
    /// In rising order.
    pub pins: Vec<Object>,
    pub units: UnitRoots,
    pub dormant: &'a mut DormantStacks,
    /// The references cleared so far. They are roots until the VM has them.
    pub cleared: Vec<Object>,
}

pub struct Collector {
    pub spaces: Spaces,
    pub stress: Option<Stress>,
    policy: Policy,
    /// The gaps that the last major collection left in used blocks. They do not count against the heap's limit, so
    /// that pins and rounding cannot exhaust it.
    gaps: usize,
    verbose: bool,
    totals: Usage,
    resumed: Instant,
}

impl Collector {
    pub fn new(config: &Config) -> Self {
        let policy = Policy::new(config.max_bytes, config.initial_bytes);
        let spaces = Spaces {
            blocks: Blocks::new(config.stress != 0),
            nursery: Nursery::new(policy.allocation_budget(0, 0)),
            immortal: Immortal::new(config.image),
            units: Units::new(),
            promotion: Destination::default(),
        };
        let (stress, verbose) = (Stress::new(config.stress), config.verbose);
        Self { spaces, stress, policy, gaps: 0, verbose, totals: Usage::default(), resumed: Instant::now() }
    }

    fn used(&self) -> usize {
        self.spaces.blocks.used_bytes() - self.gaps
    }

    pub fn usage(&self) -> Usage {
        let max_bytes = self.policy.max;
        let committed = self.spaces.blocks.committed_bytes().max(self.used() + self.spaces.nursery.budget);
        Usage {
            used_bytes: self.used().min(max_bytes),
            committed_bytes: committed.min(max_bytes),
            max_bytes,
            peak_used_bytes: self.totals.peak_used_bytes.max(self.used()).min(max_bytes),
            allocated_bytes: self.totals.allocated_bytes + self.spaces.nursery.allocated as u64,
            ..self.totals
        }
    }

    pub fn reset_peak(&mut self) {
        self.totals.peak_used_bytes = 0;
    }

    pub fn collect(&mut self, request: Request, roots: &mut RootSource, dormant: &mut DormantStacks) -> Outcome {
        let started = Instant::now();
        let (used_before, allocated) = (self.used(), self.spaces.nursery.allocated);
        let wanted = match request {
            Request::Allocation { wanted } => wanted,
            Request::Full => 0,
        };
        self.spaces.immortal.index();
        let (pins, units) = find_pins(roots, &self.spaces.blocks);
        let cycle = &mut Cycle { roots, pins, units, dormant, cleared: Vec::new() };
        let heap_bytes = used_before + self.spaces.immortal.range().len();
        let checks = self.stress.as_mut().map(|stress| stress.next_checks(heap_bytes)).unwrap_or_default();
        if checks.verify {
            verify(&self.spaces, cycle, "before");
        }

        let mut major = request == Request::Full || checks.major || self.policy.is_major_due(used_before - allocated);
        if !major {
            let survival = minor::collect(&mut self.spaces, cycle, self.policy.survivor_budget());
            let growth = self.used().saturating_sub(used_before - allocated);
            let (pause, mutator) = (started.elapsed(), started - self.resumed);
            self.policy.after_minor(MinorReport { survival, allocated, growth, pause, mutator });
            major = !self.policy.minor_sufficed(self.used(), wanted) || !self.spaces.blocks.can_take(wanted);
        }
        if major {
            minor::collect(&mut self.spaces, cycle, 0);
            self.collect_old(cycle, wanted);
        }
        if request == Request::Full {
            self.policy.shrink_nursery();
        }

        let pending_references = chain(&cycle.cleared);
        if checks.verify {
            verify(&self.spaces, cycle, "after");
        }
        let out_of_memory = request != Request::Full
            && (self.policy.is_exhausted(self.used(), wanted) || !self.spaces.blocks.can_take(wanted));
        self.reopen(if out_of_memory { 0 } else { wanted });
        self.record(major, used_before, started.elapsed());
        Outcome { out_of_memory, pending_references }
    }

    fn collect_old(&mut self, cycle: &mut Cycle, wanted: usize) {
        let mut live = major::mark_and_sweep(&mut self.spaces, cycle, false);
        if self.policy.is_tight(live, wanted) || self.spaces.units.is_tight() || !self.spaces.blocks.can_take(wanted) {
            live = major::mark_and_sweep(&mut self.spaces, cycle, true);
        }
        let occupied = self.spaces.blocks.used_bytes();
        let compaction = match self.stress {
            Some(_) => Compaction::Everything,
            None if self.policy.is_tight(occupied, wanted) => Compaction::Thorough,
            None => Compaction::IfWorthwhile,
        };
        major::compact(&mut self.spaces, cycle, compaction, self.policy.copy_budget(occupied));
        self.gaps = self.spaces.blocks.used_bytes() - live;
        self.policy.after_major(live);
    }

    fn reopen(&mut self, wanted: usize) {
        let used = self.used();
        self.totals.allocated_bytes += self.spaces.nursery.allocated as u64;
        self.spaces.nursery.reopen(self.policy.allocation_budget(used, wanted));
        self.spaces.blocks.shrink_to(self.policy.retained(used + wanted) + self.gaps);
    }

    fn record(&mut self, major: bool, used_before: usize, pause: Duration) {
        self.totals.peak_used_bytes = self.totals.peak_used_bytes.max(used_before);
        self.totals.used_bytes_after_collection = self.used().min(self.policy.max);
        let totals = &mut self.totals;
        let number = totals.minor_collections + totals.major_collections;
        let (name, count, time) = if major {
            totals.last_major = Some(Instant::now());
            ("Full", &mut totals.major_collections, &mut totals.major_time)
        } else {
            ("Young", &mut totals.minor_collections, &mut totals.minor_time)
        };
        *count += 1;
        *time += pause;
        if self.verbose {
            let Usage { used_bytes, committed_bytes, .. } = self.usage();
            let [before, after, committed] = [used_before, used_bytes, committed_bytes].map(|bytes| bytes >> 10);
            let milliseconds = pause.as_secs_f64() * 1e3;
            let line =
                format!("[gc] GC({number}) Pause {name} {before}K->{after}K({committed}K) {milliseconds:.3}ms\n");
            // A closed standard error is no reason to stop the program.
            _ = std::io::stderr().write_all(line.as_bytes());
        }
        self.resumed = Instant::now();
    }

    pub fn snapshot(&mut self, roots: &mut RootSource) -> Result<(crate::ImageHeap, &'static [u8]), String> {
        let image = snapshot::take(&mut self.spaces, roots)?;
        self.gaps = 0;
        self.reopen(0);
        Ok(image)
    }
}

/// Links references through their `discovered` fields, and returns the first one's address.
fn chain(references: &[Object]) -> usize {
    for pair in references.windows(2) {
        pair[0].discovered().set(pair[1]);
        mark_card(pair[0].discovered().address());
    }
    if let Some(last) = references.last() {
        last.discovered().clear();
    }
    references.first().map_or(0, |first| first.address())
}
