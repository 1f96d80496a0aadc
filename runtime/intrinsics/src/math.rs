//! The functions of `java.lang.Math` for which HotSpot does not use `StrictMath`. Its results and the C library's are
//! both correctly rounded nearly always, so they agree far more often than `StrictMath` agrees with either.

macro_rules! from_libm {
    ($($name:ident $function:ident),*) => {$(
        #[unsafe(no_mangle)]
        pub extern "C" fn $name(x: f64) -> f64 {
            x.$function()
        }
    )*};
}

from_libm!(jaot_sin sin, jaot_cos cos, jaot_tan tan, jaot_exp exp, jaot_log ln);

#[unsafe(no_mangle)]
pub extern "C" fn jaot_pow(x: f64, y: f64) -> f64 {
    // In C, both of these are 1.
    if y.is_nan() || y.is_infinite() && x.abs() == 1.0 { f64::NAN } else { x.powf(y) }
}
