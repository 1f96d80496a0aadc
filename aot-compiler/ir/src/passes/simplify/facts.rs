//! What dominating branches and guards have established.

use crate::{ClassId, Condition, Knowledge, Value};

/// The ways in which two values may still compare: equal, or one of the four pairs of signed and unsigned order.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Outcomes(u8);

impl Outcomes {
    const EQUAL: u8 = 1;
    const LESS_BELOW: u8 = 2;
    const LESS_ABOVE: u8 = 4;
    const GREATER_BELOW: u8 = 8;
    const GREATER_ABOVE: u8 = 16;
    pub const ALL: Self = Self(31);

    /// Those in which an integer condition holds.
    pub fn of(condition: Condition) -> Self {
        let less = Self::LESS_BELOW | Self::LESS_ABOVE;
        let below = Self::LESS_BELOW | Self::GREATER_BELOW;
        match condition {
            Condition::Eq => Self(Self::EQUAL),
            Condition::Lt => Self(less),
            Condition::Le => Self(less | Self::EQUAL),
            Condition::ULt => Self(below),
            Condition::ULe => Self(below | Self::EQUAL),
            other => other.negated().map_or(Self::ALL, |negated| Self(31 & !Self::of(negated).0)),
        }
    }

    /// Those that the ranges allow.
    pub fn between(a: Knowledge, b: Knowledge) -> Self {
        let when = |possible: bool, bits: u8| if possible { bits } else { 0 };
        Self(
            when(a.low <= b.high && b.low <= a.high, Self::EQUAL)
                | when(a.low < b.high, Self::LESS_BELOW)
                | when(a.high > b.low, Self::GREATER_ABOVE)
                | when(a.low < 0 && b.high >= 0, Self::LESS_ABOVE)
                | when(a.high >= 0 && b.low < 0, Self::GREATER_BELOW),
        )
    }

    pub fn and(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    pub fn decide(self, condition: Condition) -> Option<bool> {
        let holding = self.and(Self::of(condition));
        if holding == self { Some(true) } else { (holding.0 == 0).then_some(false) }
    }
}

impl Condition {
    /// The integer condition that holds exactly when this does not.
    pub fn negated(self) -> Option<Self> {
        use Condition::{Eq, Ge, Gt, Le, Lt, Ne, UGe, UGt, ULe, ULt};
        let pairs = [(Eq, Ne), (Lt, Ge), (Le, Gt), (ULt, UGe), (ULe, UGt)];
        pairs.into_iter().find_map(|(a, b)| if self == a { Some(b) } else { (self == b).then_some(a) })
    }

    /// The integer condition for exchanged operands.
    pub fn swapped(self) -> Self {
        use Condition::{Ge, Gt, Le, Lt, UGe, UGt, ULe, ULt};
        let pairs = [(Lt, Gt), (Le, Ge), (ULt, UGt), (ULe, UGe)];
        pairs.into_iter().find_map(|(a, b)| if self == a { Some(b) } else { (self == b).then_some(a) }).unwrap_or(self)
    }
}

#[derive(Clone, Copy)]
pub enum Fact {
    /// Includes everything known before.
    Is(Knowledge),
    ComparesWith(Value, Outcomes),
    /// Whether the object, if there is one, is an instance of the class.
    Instance(ClassId, bool),
}

struct Link {
    fact: Fact,
    scope: usize,
    earlier: Option<u32>,
}

/// Facts by value. Each belongs to a scope (a block, or an edge), and counts while that scope is open.
pub struct Facts {
    latest: Vec<Option<u32>>,
    links: Vec<Link>,
    open: Vec<bool>,
    /// The scope that new facts go to.
    pub scope: usize,
}

impl Facts {
    /// Looking further back would make long functions quadratic.
    const HORIZON: usize = 64;

    /// The first scopes are numbered as the blocks are.
    pub fn new(blocks: usize) -> Self {
        Self { latest: Vec::new(), links: Vec::new(), open: vec![false; blocks], scope: 0 }
    }

    pub fn new_scope(&mut self) -> usize {
        self.open.push(true);
        self.open.len() - 1
    }

    pub fn set_open(&mut self, scope: usize, open: bool) {
        self.open[scope] = open;
    }

    pub fn is_open(&self, scope: usize) -> bool {
        self.open[scope]
    }

    pub fn add(&mut self, value: Value, fact: Fact) {
        if self.latest.len() <= value.index() {
            self.latest.resize(value.index() + 64, None);
        }
        let earlier = self.latest[value.index()].replace(self.links.len() as u32);
        self.links.push(Link { fact, scope: self.scope, earlier });
    }

    /// The newest first.
    pub fn about(&self, value: Value) -> impl Iterator<Item = Fact> {
        let link = |index: Option<u32>| index.map(|index| &self.links[index as usize]);
        std::iter::successors(link(self.latest.get(value.index()).copied().flatten()), move |it| link(it.earlier))
            .take(Self::HORIZON)
            .filter(|it| self.open[it.scope])
            .map(|it| it.fact)
    }
}
