//! Conversions at the boundary with JavaScript.

use rquickjs::{Ctx, FromJs, IntoJs, Result, TypedArray, Value};

/// A `Uint8Array`. As an argument it may also be a string, which stands for its UTF-8.
pub struct Bytes(pub Vec<u8>);

impl<'js> FromJs<'js> for Bytes {
    fn from_js(ctx: &Ctx<'js>, value: Value<'js>) -> Result<Self> {
        if value.is_string() {
            return Ok(Self(Text::from_js(ctx, value)?.0.into_bytes()));
        }
        let array = TypedArray::<u8>::from_js(ctx, value)?;
        // SAFETY: no JavaScript runs before the bytes are copied, so the buffer stays as it is.
        Ok(Self(unsafe { array.as_bytes() }.unwrap_or_default().to_vec()))
    }
}

impl<'js> IntoJs<'js> for Bytes {
    fn into_js(self, ctx: &Ctx<'js>) -> Result<Value<'js>> {
        TypedArray::new_copy(ctx.clone(), self.0).map(TypedArray::into_value)
    }
}

/// A string in which half of a surrogate pair, as `slice` can leave, has become one U+FFFD.
pub struct Text(pub String);

impl<'js> FromJs<'js> for Text {
    fn from_js(ctx: &Ctx<'js>, value: Value<'js>) -> Result<Self> {
        let string = rquickjs::String::from_js(ctx, value)?.to_cstring()?;
        let mut text = String::with_capacity(string.len());
        for chunk in string.as_bytes().utf8_chunks() {
            text.push_str(chunk.valid());
            // A surrogate arrives as three invalid chunks, of which the first is this byte.
            if chunk.invalid().starts_with(&[0xED]) {
                text.push(char::REPLACEMENT_CHARACTER);
            }
        }
        Ok(Self(text))
    }
}
