//! The JSON Schemas of the types that are written as one string.

use super::{Address, Hash, Instant};

macro_rules! string_schema {
    ($name:ident, $pattern:literal) => {
        impl schemars::JsonSchema for $name {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!({"type": "string", "pattern": $pattern})
            }
        }
    };
}
pub(crate) use string_schema;

string_schema!(Address, "^[^#]+(#.+)?$");
string_schema!(Hash, "^[0-9a-f]{64}$");
string_schema!(Instant, r"^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]{1,6})?Z$");
