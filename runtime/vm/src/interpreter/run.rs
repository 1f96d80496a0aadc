//! The interpreter's loop.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use jaot_abi::object::{LENGTH_OFFSET, array_base};
use jaot_c_shim::with_saved_registers;

use super::body::Body;
use super::frame::Frame;
use super::invoke::{Called, basic_target, call_unusual, unlock, unwind};
use super::op::{Code, Op};
use super::quicken;
use crate::load::member_target;
use crate::threads::monitor;
use crate::{CallSite, Class, Field, Method, Object, Result, Stored, Thread, Throw, Value, arena, array, throw};

/// Runs the innermost frame from its current operation, or from throwing `error` there, until it has been popped.
pub(super) fn run(thread: &Thread, outermost: &'static Frame, mut error: Option<Throw>) -> Result<Value> {
    loop {
        // SAFETY: the stack has at least `outermost`.
        let mut frame = unsafe { &*thread.interpreter.innermost() };
        if let Some(error) = error {
            frame = unwind(thread, frame, outermost, error)?;
        }
        // SAFETY: the frame's operations come from verified or trusted bytecode.
        match with_saved_registers(|clean| unsafe { execute(thread, frame, outermost, clean) }) {
            Ok(value) => return Ok(value),
            Err(thrown) => error = Some(thrown),
        }
    }
}

fn compare<T: PartialOrd>(left: T, right: T, unordered: u32) -> i32 {
    left.partial_cmp(&right).map_or(unordered as i32, |order| order as i32)
}

/// Runs until `outermost` returns or an operation throws. It holds no object across an allocation, so the stack below
/// `clean` need not be scanned then.
///
/// # Safety
/// `frame` must be the innermost, and the types in its registers what its operations expect.
#[inline(never)]
unsafe fn execute(thread: &Thread, mut frame: &'static Frame, outermost: &Frame, clean: usize) -> Result<Value> {
    let (mut current, mut registers): (*const Op, *mut u64) = (frame.op.get(), frame.registers);
    // SAFETY: registers and branch targets are within the frame and its operations, by construction; the operands in
    // `x` and `y` are what `quicken` resolved; and the verifier has checked the types of everything else.
    unsafe {
        loop {
            let op = &*current;
            macro_rules! raw {
                ($register:ident) => {
                    *registers.add(op.$register.into())
                };
            }
            macro_rules! int {
                ($register:ident) => {
                    raw!($register) as i32
                };
            }
            macro_rules! long {
                ($register:ident) => {
                    raw!($register) as i64
                };
            }
            macro_rules! float {
                ($register:ident) => {
                    f32::from_bits(raw!($register) as u32)
                };
            }
            macro_rules! double {
                ($register:ident) => {
                    f64::from_bits(raw!($register))
                };
            }
            macro_rules! reference {
                ($register:ident) => {
                    Object::nullable(raw!($register) as usize)
                };
            }
            macro_rules! set {
                ($value:expr) => {
                    raw!(a) = Value::from($value).0
                };
            }
            // Makes the frame's position visible, before anything that may collect, throw or look at the stack.
            macro_rules! save {
                () => {
                    frame.op.set(current)
                };
            }
            macro_rules! fail {
                ($error:expr) => {{
                    save!();
                    return Err($error);
                }};
            }
            macro_rules! slow {
                ($call:expr) => {{
                    save!();
                    $call?
                }};
            }
            macro_rules! object {
                ($register:ident) => {
                    match reference!($register) {
                        Some(object) => object,
                        None => fail!(Throw::null_pointer()),
                    }
                };
            }
            macro_rules! poll {
                () => {
                    if thread.should_stop() {
                        save!();
                        stop(thread)
                    }
                };
            }
            macro_rules! branch {
                ($condition:expr) => {
                    if $condition {
                        poll!();
                        current = current.byte_offset(op.x() as i32 as isize);
                        continue;
                    }
                };
            }
            macro_rules! divide {
                ($read:ident, $operation:ident) => {
                    if $read!(c) == 0 {
                        fail!(Throw::division_by_zero())
                    } else {
                        set!($read!(b).$operation($read!(c)))
                    }
                };
            }
            macro_rules! element {
                ($shift:expr) => {{
                    let (array, index) = (object!(b).address(), int!(c));
                    let length = i32::load(array + LENGTH_OFFSET);
                    if index as u32 >= length as u32 {
                        fail!(Throw::index_out_of_bounds(index, length))
                    }
                    array + array_base($shift) + ((index as u32 as usize) << $shift)
                }};
            }
            macro_rules! field {
                () => {
                    object!(b).address() + op.x() as usize
                };
            }
            macro_rules! invoke {
                ($method:expr) => {{
                    let (body, arguments) = (Body::of($method), registers.add(op.b.into()));
                    let called = if body.is_plain {
                        Called::Entered(thread.interpreter.push(body, arguments)?)
                    } else {
                        call_unusual(thread, body, arguments)?
                    };
                    match called {
                        Called::Returned(value) => set!(value),
                        Called::Entered(callee) => {
                            (frame, current, registers) = (callee, body.code.ops.as_ptr(), arguments);
                            poll!();
                            continue;
                        }
                    }
                }};
            }

            match op.code() {
                Code::Move => raw!(a) = raw!(b),
                Code::Constant => raw!(a) = op.k(),
                Code::Add => raw!(a) = raw!(b).wrapping_add(raw!(c)),
                Code::Sub => raw!(a) = raw!(b).wrapping_sub(raw!(c)),
                Code::Mul => raw!(a) = raw!(b).wrapping_mul(raw!(c)),
                Code::And => raw!(a) = raw!(b) & raw!(c),
                Code::Or => raw!(a) = raw!(b) | raw!(c),
                Code::Xor => raw!(a) = raw!(b) ^ raw!(c),
                Code::IntDiv => divide!(int, wrapping_div),
                Code::IntRem => divide!(int, wrapping_rem),
                Code::IntShl => set!(int!(b).wrapping_shl(raw!(c) as u32)),
                Code::IntShr => set!(int!(b).wrapping_shr(raw!(c) as u32)),
                Code::IntUshr => raw!(a) = (raw!(b) as u32).wrapping_shr(raw!(c) as u32).into(),
                Code::LongDiv => divide!(long, wrapping_div),
                Code::LongRem => divide!(long, wrapping_rem),
                Code::LongShl => raw!(a) = raw!(b).wrapping_shl(raw!(c) as u32),
                Code::LongShr => set!(long!(b).wrapping_shr(raw!(c) as u32)),
                Code::LongUshr => raw!(a) = raw!(b).wrapping_shr(raw!(c) as u32),
                Code::FloatAdd => set!(float!(b) + float!(c)),
                Code::FloatSub => set!(float!(b) - float!(c)),
                Code::FloatMul => set!(float!(b) * float!(c)),
                Code::FloatDiv => set!(float!(b) / float!(c)),
                Code::FloatRem => set!(float!(b) % float!(c)),
                Code::DoubleAdd => set!(double!(b) + double!(c)),
                Code::DoubleSub => set!(double!(b) - double!(c)),
                Code::DoubleMul => set!(double!(b) * double!(c)),
                Code::DoubleDiv => set!(double!(b) / double!(c)),
                Code::DoubleRem => set!(double!(b) % double!(c)),
                Code::AddConstant => raw!(a) = raw!(b).wrapping_add(op.k()),
                Code::MulConstant => raw!(a) = raw!(b).wrapping_mul(op.k()),
                Code::AndConstant => raw!(a) = raw!(b) & op.k(),
                Code::OrConstant => raw!(a) = raw!(b) | op.k(),
                Code::XorConstant => raw!(a) = raw!(b) ^ op.k(),
                Code::ShlConstant => raw!(a) = raw!(b).wrapping_shl(op.x()),
                Code::IntDivConstant => set!(int!(b).checked_div(op.x() as i32).unwrap_unchecked()),
                Code::IntRemConstant => set!(int!(b).checked_rem(op.x() as i32).unwrap_unchecked()),
                Code::IntShrConstant => set!(int!(b).wrapping_shr(op.x())),
                Code::IntUshrConstant => raw!(a) = (raw!(b) as u32).wrapping_shr(op.x()).into(),
                Code::LongShrConstant => set!(long!(b).wrapping_shr(op.x())),
                Code::LongUshrConstant => raw!(a) = raw!(b).wrapping_shr(op.x()),
                Code::LongCompare => set!(compare(long!(b), long!(c), 0)),
                Code::FloatCompare => set!(compare(float!(b), float!(c), op.x())),
                Code::DoubleCompare => set!(compare(double!(b), double!(c), op.x())),
                Code::IntToLong => set!(i64::from(int!(b))),
                Code::IntToFloat => set!(int!(b) as f32),
                Code::IntToDouble => set!(f64::from(int!(b))),
                Code::LongToFloat => set!(long!(b) as f32),
                Code::LongToDouble => set!(long!(b) as f64),
                Code::FloatToInt => set!(float!(b) as i32),
                Code::FloatToLong => set!(float!(b) as i64),
                Code::FloatToDouble => set!(f64::from(float!(b))),
                Code::DoubleToInt => set!(double!(b) as i32),
                Code::DoubleToLong => set!(double!(b) as i64),
                Code::DoubleToFloat => set!(double!(b) as f32),
                Code::IntToByte => set!(raw!(b) as i8),
                Code::IntToShort => set!(raw!(b) as i16),

                Code::IfIntEq => branch!(int!(b) == int!(c)),
                Code::IfIntNe => branch!(int!(b) != int!(c)),
                Code::IfIntLt => branch!(int!(b) < int!(c)),
                Code::IfIntGe => branch!(int!(b) >= int!(c)),
                Code::IfLongEq => branch!(long!(b) == long!(c)),
                Code::IfLongNe => branch!(long!(b) != long!(c)),
                Code::IfLongLt => branch!(long!(b) < long!(c)),
                Code::IfLongGe => branch!(long!(b) >= long!(c)),
                Code::IfEqConstant => branch!(int!(b) == op.y() as i32),
                Code::IfNeConstant => branch!(int!(b) != op.y() as i32),
                Code::IfLtConstant => branch!(int!(b) < op.y() as i32),
                Code::IfGeConstant => branch!(int!(b) >= op.y() as i32),
                Code::IfGtConstant => branch!(int!(b) > op.y() as i32),
                Code::IfLeConstant => branch!(int!(b) <= op.y() as i32),
                Code::IfNull => branch!(raw!(b) == 0),
                Code::IfNotNull => branch!(raw!(b) != 0),
                Code::Goto => branch!(true),
                Code::Switch => {
                    poll!();
                    let code = &frame.body.code;
                    current = code.ops.as_ptr().add(code.switches.get_unchecked(op.x() as usize).target(int!(b)));
                    continue;
                }

                Code::LoadByte => set!(i8::load(element!(0))),
                Code::LoadChar => set!(u16::load(element!(1))),
                Code::LoadShort => set!(i16::load(element!(1))),
                Code::Load32 => set!(i32::load(element!(2))),
                Code::Load64 => set!(i64::load(element!(3))),
                Code::LoadReference => set!(Option::<Object>::load(element!(2))),
                Code::StoreByte => {
                    let (place, is_boolean) = (element!(0), object!(b).class().name() == "[Z");
                    (raw!(a) as u8 & if is_boolean { 1 } else { 0xff }).store(place);
                }
                Code::Store16 => (raw!(a) as u16).store(element!(1)),
                Code::Store32 => int!(a).store(element!(2)),
                Code::Store64 => long!(a).store(element!(3)),
                Code::StoreReference => {
                    let (place, component) = (element!(2), Class::at(object!(b).class().head.component));
                    match reference!(a) {
                        Some(value) if !value.is_instance_of(component) => fail!(Throw::array_store(value.class())),
                        value => value.store(place),
                    }
                }
                Code::ArrayLength => set!(i32::load(object!(b).address() + LENGTH_OFFSET)),

                Code::GetByte => set!(i8::load(field!())),
                Code::GetChar => set!(u16::load(field!())),
                Code::GetShort => set!(i16::load(field!())),
                Code::Get32 => set!(i32::load(field!())),
                Code::Get64 => set!(i64::load(field!())),
                Code::GetReference => set!(Option::<Object>::load(field!())),
                Code::Put32 => int!(a).store(field!()),
                Code::Put64 => long!(a).store(field!()),
                Code::PutReference => reference!(a).store(field!()),
                Code::PutField => Field::at(op.y()).write(field!(), Value(raw!(a))),
                Code::GetStatic => raw!(a) = slow!(quicken::get_static(op, Field::at(op.y()))),
                Code::PutStatic => {
                    slow!(Field::at(op.y()).holder().initialize());
                    Field::at(op.y()).write(op.x() as usize, Value(raw!(a)));
                }
                Code::GetStatic32 => set!(i32::load(op.x() as usize)),
                Code::GetStatic64 => set!(i64::load(op.x() as usize)),
                Code::GetStaticReference => set!(Option::<Object>::load(op.x() as usize)),

                Code::InvokeStatic => {
                    slow!(Method::at(op.x()).holder().initialize());
                    invoke!(Method::at(op.x()));
                }
                Code::InvokeDirect => {
                    save!();
                    object!(b);
                    invoke!(Method::at(op.x()));
                }
                Code::InvokeVirtual => {
                    save!();
                    invoke!(Method::at(object!(b).class().vtable_slot(op.y()).read().method()));
                }
                Code::InvokeInterface => invoke!(slow!(object!(b).class().select(Method::at(op.x())))),
                Code::InvokeLinked | Code::InvokeBasic | Code::LinkToDirect | Code::LinkToSelected => {
                    invoke!(slow!(polymorphic_target(op, registers.add(op.b.into()))));
                }
                Code::Return => {
                    if frame.locked.get().is_some() {
                        slow!(unlock(thread, frame));
                    }
                    let value = raw!(b);
                    thread.interpreter.pop(frame);
                    if std::ptr::eq(frame, outermost) {
                        return Ok(Value(value));
                    }
                    frame = &*std::ptr::from_ref(frame).add(1);
                    (current, registers) = (frame.op.get(), frame.registers);
                    *registers.add((*current).a.into()) = value;
                }

                Code::New => {
                    let class = Class::at(op.x());
                    slow!(class.initialize());
                    set!(thread.allocate_below(clean, class, class.head.base_size as usize, 0)?);
                }
                Code::NewArray => {
                    let size = slow!(array::checked_size(Class::at(op.x()), int!(b)));
                    set!(thread.allocate_below(clean, Class::at(op.x()), size, int!(b) as u32)?);
                }
                Code::NewMultiArray => set!(slow!(new_multi_array(op, registers.add(op.b.into())))),
                Code::CheckCast => {
                    if let Some(object) = reference!(b).filter(|object| !object.is_instance_of(Class::at(op.x()))) {
                        fail!(Throw::class_cast(object.class(), Class::at(op.x())))
                    }
                }
                Code::InstanceOf => set!(reference!(b).is_some_and(|object| object.is_instance_of(Class::at(op.x())))),
                Code::Throw => fail!(object!(b).into()),
                Code::MonitorEnter => {
                    save!();
                    monitor::enter(thread, object!(b));
                }
                Code::MonitorExit => slow!(monitor::exit(thread, object!(b))),
                Code::Count => _ = (*(op.k() as *const AtomicU64)).fetch_add(1, Relaxed),
                Code::Resolve => {
                    if slow!(quicken::resolve(frame, op)) {
                        continue;
                    }
                }
                Code::Invalid => fail!(Throw::new(throw::VERIFY, frame.body.method)),
            }
            current = current.add(1);
        }
    }
}

#[cold]
#[inline(never)]
fn stop(thread: &Thread) {
    thread.poll();
}

/// # Safety
/// `lengths` must be the operation's arguments.
#[inline(never)]
unsafe fn new_multi_array(op: &Op, lengths: *const u64) -> Result<Object> {
    // SAFETY: the caller's contract.
    let (class, lengths) = unsafe { (Class::at(op.x()), std::slice::from_raw_parts(lengths, op.c.into())) };
    Object::new_multi_array(class, &lengths.iter().map(|&length| length as i32).collect::<Vec<_>>())
}

/// The method that a linked or signature-polymorphic call reaches. `y` is one if the first argument must not be null.
///
/// # Safety
/// `arguments` must be the operation's, with a spare register after them.
#[inline(never)]
unsafe fn polymorphic_target(op: &Op, arguments: *mut u64) -> Result<&'static Method> {
    // SAFETY: the caller's contract; the JDK's lambda forms pass only resolved members.
    unsafe {
        let member = || member_target(Object::at(arguments.add(usize::from(op.c) - 1).read() as usize));
        let receiver = || Object::nullable(arguments.read() as usize).ok_or_else(Throw::null_pointer);
        let method = match op.code() {
            Code::InvokeLinked => {
                let (method, appendix) = arena::at::<CallSite>(op.x()).link()?;
                arguments.add(op.c.into()).write(Value::from(appendix).0);
                method
            }
            Code::InvokeBasic => basic_target(receiver()?).ok_or_else(Throw::null_pointer)?,
            Code::LinkToDirect => member(),
            _ => receiver()?.class().select(member())?,
        };
        if op.y() == 1 { receiver().map(|_| method) } else { Ok(method) }
    }
}
