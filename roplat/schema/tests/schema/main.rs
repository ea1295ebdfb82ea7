//! Layouts, their text, and the checking of bytes.

mod bounded;
mod checking;
mod scrubbing;
mod text;

/// A type with one of everything.
const RICH: &str = "Rich(48,8,v2){on@0:bool,name@4:BoundedStr<4>,flags@12:BoundedVec<bool,3>,\
    modes@20:[Mode(2,2):i16{A=-1,B=300};2],last@24:Last(16,8):u8{Go=5{_0@1:bool,_1@8:f64},Stop=0},n@40:i32}";
