//! Random expressions. They may throw, but are never constant enough for javac to refuse.

use crate::Generator;

#[derive(Clone, Copy, PartialEq)]
pub enum Type {
    Int,
    Long,
    Double,
    Boolean,
    Ints,
    Node,
}

impl Type {
    pub const ALL: [Type; 6] = [Self::Int, Self::Long, Self::Double, Self::Boolean, Self::Ints, Self::Node];

    pub fn name(self) -> &'static str {
        ["int", "long", "double", "boolean", "int[]", "Node"][self as usize]
    }

    /// In a form, `$I`, `$L`, `$D`, `$B`, `$A` and `$N` stand for an expression of each type, and `$X` for an index.
    #[rustfmt::skip]
    fn forms(self) -> &'static [&'static str] {
        match self {
            Self::Int => &[
                "($I + $I)", "($I + $I)", "($I - $I)", "($I * $I)", "($I / ($I | 1))", "($I % $I)", "($I / 7)", "($I % 16)",
                "($I << $I)", "($I >> $I)", "($I >>> $I)", "($I & $I)", "($I | $I)", "($I ^ $I)", "(- $I)", "((byte) $I + 0)",
                "((char) $I + 0)", "((short) $I + 0)", "((int) $L)", "((int) $D)", "((int) (float) $D)", "($B ? $I : $I)",
                "$A[$X]", "$A[$X]", "$A.length", "$N.number", "$N.number", "($N.small + 0)", "$N.shared", "$N.value($I)",
                "((Valued) $N).twice($I)", "$N.bump()", "counter", "(counter++)", "Math.min($I, $I)", "Math.max($I, $I)",
                "Math.abs($I)", "Math.floorMod($I, 9)", "Math.addExact($I, $I)", "Integer.bitCount($I)",
                "Integer.rotateLeft($I, $I)", "Integer.numberOfLeadingZeros($I)", "Long.numberOfTrailingZeros($L)",
                "Integer.reverseBytes($I)", "Long.compare($L, $L)", "Integer.compareUnsigned($I, $I)",
                "Double.compare($D, $D)", "Integer.valueOf($I).hashCode()", "new Pair($I, $L).left()",
                "new Pair($I, $L).hashCode()", "(\"x\" + $I + $L).hashCode()", "(\"ab\" + $I).indexOf('1')",
                "(\"abcdefgh\".charAt($X) + 0)", "apply(x -> x * 3 + counter, $I)", "apply($N::value, $I)",
                "java.util.Objects.checkIndex($X, $I)",
            ],
            Self::Long => &[
                "($L + $L)", "($L - $I)", "($L * $L)", "($L / ($L | 1))", "($L % $I)", "($L << $I)", "($L >> $I)", "($L >>> $I)",
                "($L ^ $L)", "((long) $I)", "((long) $D)", "($B ? $L : $L)", "$N.wide", "Math.multiplyHigh($L, $L)",
                "Math.round($D)", "Long.divideUnsigned($L, $L | 1)", "Integer.toUnsignedLong($I)", "new Pair($I, $L).right()",
            ],
            Self::Double => &[
                "($D + $D)", "($D - $I)", "($D * $D + $D)", "($D / $D)", "($D % $D)", "(- $D)", "((double) $L)",
                "((double) ((float) $D * (float) $L))", "Math.sqrt($D)", "Math.abs($D)", "Math.min($D, $D)", "Math.max($D, $D)",
                "Math.floor($D)", "Math.rint($D)", "($B ? $D : $D)",
            ],
            Self::Boolean => &[
                "($I < $I)", "($I >= $I)", "($I == $I)", "($I != 0)", "($L > $L)", "($D < $D)", "($D >= $D)", "($D == $D)",
                "($B && $B)", "($B || $B)", "(!$B)", "($N == null)", "($N == $N)", "($N instanceof Twig)",
                "($N instanceof Leaf)", "($X < $A.length)",
            ],
            Self::Ints => &[
                "(new int[$I & 15])", "(new int[] {$I, $I, $I})", "$N.ints", "$A.clone()", "($B ? $A : $A)",
                "java.util.Arrays.copyOf($A, $I & 31)", "java.util.Arrays.copyOfRange($A, $X & 3, $I & 31)",
            ],
            Self::Node => &[
                "new Node($I, $N)", "new Node($I, null)", "((Node) new Twig($I, $N))", "((Node) new Leaf($I, $N))", "$N.next",
                "((Node) (Twig) $N)", "($B ? $N : $N)", "kept",
            ],
        }
    }

    fn constants(self) -> &'static [&'static str] {
        match self {
            Self::Int => &["0", "1", "2", "3", "(-1)", "31", "32", "255", "Integer.MAX_VALUE", "Integer.MIN_VALUE"],
            Self::Long => &["0L", "1L", "(-1L)", "64L", "0xffffffffL", "Long.MAX_VALUE", "Long.MIN_VALUE"],
            Self::Double => &["0.0", "(-0.0)", "1.5", "1e18", "Double.NaN", "Double.NEGATIVE_INFINITY"],
            Self::Boolean => &["(counter > 9)", "(a < 2)"],
            Self::Ints => &["ints"],
            Self::Node => &["node"],
        }
    }
}

impl Generator {
    pub fn variable(&mut self, of: Type, must_be_assignable: bool) -> Option<String> {
        let fitting: Vec<_> =
            self.variables.iter().filter(|it| it.of == of && (it.is_assignable || !must_be_assignable)).collect();
        self.random.choice(fitting).map(|variable| variable.name.clone())
    }

    pub fn expression(&mut self, of: Type, depth: usize) -> String {
        let is_reference = matches!(of, Type::Ints | Type::Node);
        if depth == 0 || self.random.usize(..10) < if is_reference { 6 } else { 2 } {
            let variable = self.variable(of, false).filter(|_| self.random.usize(..4) > 0);
            return variable.unwrap_or_else(|| self.pick(of.constants()).to_owned());
        }
        if of == Type::Int && self.method > 0 && self.random.usize(..14) == 0 {
            let callee = self.random.usize(..self.method);
            return self.expand(&format!("m{callee}($I, $L, $D, $A, $N)"), depth - 1);
        }
        let form = self.pick(of.forms());
        self.expand(form, depth - 1)
    }

    /// Mostly something that a loop counts, so that range checks can be removed, and often wrongly.
    fn index(&mut self) -> String {
        let counter =
            self.variables.iter().rev().find(|it| it.of == Type::Int && !it.is_assignable).map(|it| it.name.clone());
        match counter.filter(|_| self.random.usize(..6) > 0) {
            Some(counter) => self
                .pick(&["#", "#", "#", "(# + 1)", "(# - 1)", "(# * 2)", "(# + a)", "(# >> 1)", "(9 - #)"])
                .replace('#', &counter),
            None => self.expand("($I & 3)", 0),
        }
    }

    pub fn expand(&mut self, form: &str, depth: usize) -> String {
        let mut parts = form.split('$');
        let mut text = parts.next().unwrap().to_owned();
        for part in parts {
            text += &match "ILDBAN".find(&part[..1]) {
                Some(position) => self.expression(Type::ALL[position], depth),
                None => self.index(),
            };
            text += &part[1..];
        }
        text
    }
}
