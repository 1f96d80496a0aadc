//! Hand-written bodies for methods of the JDK: natives that are too hot for a call into the VM, and methods for which
//! the processor or a library has something better than their bytecode.

mod crypto;
mod math;
mod objects;
mod raw_memory;
mod text;

use std::ops::{Deref, DerefMut};

use jaot_ir::{
    Binary, BlockId, Builder, Condition, Dispatch, Effects, Function, Graph, JavaOp, Knowledge, Named, Op, Position,
    Type, Value, World,
};
use jaot_vm::{Method, Origin};

use crate::context::Context;
use crate::ids::{Id, type_of};

/// The linker name of a function of `jaot_intrinsics`.
macro_rules! routine {
    ($name:ident) => {{
        let _ = jaot_intrinsics::$name;
        stringify!($name)
    }};
}
use routine;

/// Log2 of the size of the elements that an index counts, and of the array's own.
type Layout = (u8, u8);

const BYTES: Layout = (0, 0);
const CHARS: Layout = (1, 1);
const CHARS_IN_BYTES: Layout = (1, 0);
const INTS: Layout = (2, 2);
const LONGS: Layout = (3, 3);

/// An intrinsic being built. The functions that build one return `None` if the method has none.
struct Body<'a> {
    builder: Builder<'a>,
    context: &'a Context<'a>,
    method: &'static Method,
    name: &'static str,
    descriptor: &'static str,
    args: Vec<Value>,
    /// What is known of the arguments at the call.
    known: &'a [Knowledge],
    fallback: Option<BlockId>,
}

pub fn expand(context: &Context, method: &'static Method, known: &[Knowledge]) -> Option<Graph> {
    if !matches!(method.holder().origin, Origin::Jdk) {
        return None;
    }
    let build = match &**method.holder().name() {
        b"java/lang/Math" | b"java/lang/StrictMath" => math::math,
        b"java/lang/Integer" | b"java/lang/Long" => math::integer,
        b"java/lang/Float" | b"java/lang/Double" => math::float,
        b"jdk/internal/util/Preconditions" => math::preconditions,
        b"jdk/internal/misc/Unsafe" => raw_memory::access,
        b"java/lang/Object" => objects::object,
        b"java/lang/System" => objects::system,
        b"java/lang/Class" => objects::class,
        b"java/lang/Thread" => objects::thread,
        b"java/lang/reflect/Array" => objects::array,
        b"java/lang/ref/Reference" => objects::reference,
        b"java/lang/StringLatin1" => text::latin1,
        b"java/lang/StringUTF16" => text::utf16,
        b"java/lang/StringCoding" | b"sun/nio/cs/ISO_8859_1$Encoder" => text::coding,
        b"jdk/internal/util/ArraysSupport" => text::arrays,
        b"java/math/BigInteger" => crypto::big_integer,
        b"java/util/Base64$Encoder" | b"java/util/Base64$Decoder" => crypto::base64,
        name if name.starts_with(b"sun/security/provider/") => crypto::digest,
        _ => return None,
    };
    let mut graph = Graph::new(method.argument_kinds().map(type_of), type_of(method.result));
    let (name, descriptor) = (str::from_utf8(method.name()).ok()?, str::from_utf8(method.descriptor()).ok()?);
    let args = graph.params().to_vec();
    let builder = Builder::new(&mut graph, Function::ENTRY);
    build(&mut Body { builder, context, method, name, descriptor, args, known, fallback: None })?;
    Some(graph)
}

/// The intrinsic as the method's own code, unless it falls back on the method.
pub fn standalone(context: &Context, method: &'static Method) -> Option<Graph> {
    let known: Vec<Knowledge> = method.argument_kinds().map(|kind| Knowledge::any(type_of(kind))).collect();
    let mut graph = expand(context, method, &known)?;
    let position = graph.add_position(Position { method: method.id(), bytecode_index: 0, caller: None });
    for (_, inst) in graph.insts().collect::<Vec<_>>() {
        if graph[inst].op == Op::Java(JavaOp::Invoke(method.id(), Dispatch::Outline)) {
            return None;
        }
        graph.notes_mut(inst).position = Some(position);
    }
    Some(graph)
}

impl<'a> Deref for Body<'a> {
    type Target = Builder<'a>;

    fn deref(&self) -> &Builder<'a> {
        &self.builder
    }
}

impl DerefMut for Body<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.builder
    }
}

impl Body<'_> {
    /// The arguments, if there are so many.
    fn take<const N: usize>(&self) -> Option<[Value; N]> {
        self.args[..].try_into().ok()
    }

    fn give(&mut self, result: Value) -> Option<()> {
        let result = if self.ty(result) == Type::Bool { self.zero_extend(result) } else { result };
        let result = (self.graph.result != Type::Void).then_some(result);
        self.finish_with(result);
        Some(())
    }

    fn done(&mut self) -> Option<()> {
        self.finish_with(None);
        Some(())
    }

    /// Returns `result` if the condition holds, and otherwise carries on.
    fn give_if(&mut self, condition: Value, result: Value) {
        let early = self.new_block();
        self.leave_if(condition, early);
        let next = std::mem::replace(&mut self.block, early);
        self.give(result);
        self.block = next;
    }

    fn call_original(&mut self) -> Value {
        let (op, ty, args) =
            (JavaOp::Invoke(self.method.id(), Dispatch::Outline), self.graph.result, self.args.clone());
        self.emit(op, ty, &args)
    }

    /// Leaves the call to the method itself unless the condition holds. Nothing must have been changed yet.
    fn expect(&mut self, condition: Value) {
        let fallback = self.fallback.unwrap_or_else(|| {
            let fallback = self.cold_block();
            let next = std::mem::replace(&mut self.block, fallback);
            let result = self.call_original();
            self.give(result);
            self.block = next;
            fallback
        });
        self.fallback = Some(fallback);
        self.require(condition, fallback);
    }

    fn expect_that(&mut self, a: Value, condition: Condition, b: i64) {
        let holds = self.compare_with(condition, a, b);
        self.expect(holds);
    }

    fn expect_object(&mut self, object: Value) {
        self.expect_that(object, Condition::Ne, 0);
    }

    /// Expects `count` elements from `start` to lie within the array, and returns the address of the first.
    fn expect_range(&mut self, array: Value, layout @ (shift, own_shift): Layout, start: Value, count: Value) -> Value {
        self.expect_object(array);
        let length = self.length(array);
        let length = self.binary_with(Binary::UShr, length, (shift - own_shift).into());
        // As unsigned numbers, negative operands are too large.
        let [wide_start, count, length] = [start, count, length].map(|value| self.zero_extend(value));
        let end = self.binary(Binary::Add, wide_start, count);
        let fits = self.compare(Condition::Le, end, length);
        self.expect(fits);
        self.element_address(array, layout, start)
    }

    /// The address of the first element, and the length.
    fn expect_whole(&mut self, array: Value, layout: Layout) -> (Value, Value) {
        self.expect_object(array);
        let zero = self.int(0);
        (self.element_address(array, layout, zero), self.length(array))
    }

    fn expect_distinct(&mut self, a: Value, b: Value) {
        let differ = self.compare(Condition::Ne, a, b);
        self.expect(differ);
    }

    fn element_address(&mut self, array: Value, (shift, own_shift): Layout, index: Value) -> Value {
        let bytes = self.bytes(index, shift);
        let offset = self.binary_with(Binary::Add, bytes, jaot_abi::object::array_base(own_shift.into()) as i64);
        self.binary(Binary::Offset, array, offset)
    }

    fn bytes(&mut self, count: Value, shift: u8) -> Value {
        let count = self.zero_extend(count);
        self.binary_with(Binary::Shl, count, shift.into())
    }

    fn leaf(&mut self, name: &'static str, effects: Effects, ty: Type, args: &[Value]) -> Value {
        let symbol = self.context.symbol_of(Named::External(name));
        self.emit(Op::CallLeaf(symbol, effects), ty, args)
    }
}
