//! Random statements, one to a line so that stack traces tell them apart.

use crate::Generator;
use crate::expression::Type;

#[rustfmt::skip]
const SIMPLE: &[&str] = &[
    "mix($I);", "mix($L);", "mix($D);", "mix($N);", "mix($A);", "$A[$X] = $I;", "$A[$X] += $I;", "$A[$X] ^= $A[$X];",
    "$N.number = $I;", "$N.wide += $L;", "$N.small += $I;", "$N.shared = $I;", "$N.next = $N;", "$N.ints = $A;", "kept = $N;",
    "counter += $I;", "if ($B) return $I;", "if ($B && $B) throw new IllegalStateException();",
    "System.arraycopy($A, $X & 3, $A, $X & 3, $I & 3);", "java.util.Arrays.fill($A, $I);", "spend(); garbage = new long[40000];",
    "((Object[]) new Twig[2])[$X & 1] = $N;",
];

/// `#` is the counter and `@` a limit that is computed beforehand.
#[rustfmt::skip]
const LOOPS: &[&str] = &[
    "int # = 0; # < ints.length; #++", "int # = 0; # < @; #++", "int # = 0; # <= @; #++", "int # = 1; # < @; # += 3",
    "int # = @; # > 0; #--", "int # = ints.length - 1; # >= 0; #--", "int # = -2; # != @; #++", "int # = 0; # < 4; #++",
    "int # = Integer.MAX_VALUE - @; # > 0; # += 5", "int # = Integer.MIN_VALUE + @; # < 0; # -= 2", "int # = 1; # < @; # *= 2",
];

impl Generator {
    fn block(&mut self, depth: usize) -> String {
        let outer = self.variables.len();
        let statements: String = (0..self.random.usize(1..4)).map(|_| self.statement(depth)).collect();
        self.variables.truncate(outer);
        format!("{{\n{statements}}}")
    }

    pub fn statement(&mut self, depth: usize) -> String {
        let inner = depth.saturating_sub(1);
        let text = match self.random.usize(..if depth == 0 { 12 } else { 24 }) {
            0..3 => {
                let (of, name) = (self.pick(&Type::ALL), self.fresh_name());
                let text = format!("{} {name} = {};", of.name(), self.expression(of, 2));
                self.declare(&name, of, true);
                text
            }
            3..6 => {
                let of = self.pick(&[Type::Int, Type::Int, Type::Long, Type::Double, Type::Ints, Type::Node]);
                let operator = if matches!(of, Type::Ints | Type::Node) { "=" } else { self.pick(&["=", "+=", "*="]) };
                format!("{} {operator} {};", self.variable(of, true).unwrap(), self.expression(of, 2))
            }
            6 if self.loop_depth > 0 => {
                format!("if ({}) {};", self.expression(Type::Boolean, 2), self.pick(&["break", "continue"]))
            }
            6..12 => {
                let form = self.pick(SIMPLE);
                self.expand(form, 2)
            }
            12..14 => {
                format!("if ({}) {} else {}", self.expression(Type::Boolean, 2), self.block(inner), self.block(inner))
            }
            14..19 => self.repetition(inner),
            19..22 => self.guarded(inner),
            22 => format!("synchronized ({}) {}", self.pick(&["LOCK", "node", "new Object()"]), self.block(inner)),
            _ => {
                let cases = self
                    .pick(&[["0", "1", "2"], ["-1", "40", "12345"]])
                    .map(|key| format!("case {key}: {}\n", self.block(inner)));
                format!("switch ({}) {{\n{}break;\n{}{}}}", self.expression(Type::Int, 1), cases[0], cases[1], cases[2])
            }
        };
        text + "\n"
    }

    fn repetition(&mut self, depth: usize) -> String {
        let (counter, limit, bound) = (self.fresh_name(), self.fresh_name(), self.expression(Type::Int, 1));
        let header = match self.random.usize(..8) {
            0 => self.expand(&format!("int {counter} : $A"), 1),
            1 => self.expand(&format!("int {counter} : listOf($A)"), 1),
            _ => self.pick(LOOPS).replace('#', &counter).replace('@', &limit),
        };
        self.declare(&counter, Type::Int, false);
        self.loop_depth += 1;
        let body = self.block(depth);
        self.loop_depth -= 1;
        self.variables.pop();
        format!("{{ int {limit} = {bound} & 31;\nfor ({header}) {body} }}")
    }

    fn guarded(&mut self, depth: usize) -> String {
        let (body, name) = (self.block(depth), self.fresh_name());
        let caught = self.pick(&[
            "RuntimeException",
            "RuntimeException",
            "ArrayIndexOutOfBoundsException",
            "NullPointerException | ArithmeticException",
        ]);
        let handler = format!("catch ({caught} {name}) {{ mix({name}); {} }}", self.block(0));
        match self.random.usize(..4) {
            0 => format!("try {body} finally {}", self.block(0)),
            1 => format!("try {body} {handler} finally {}", self.block(0)),
            _ => format!("try {body} {handler}"),
        }
    }
}
