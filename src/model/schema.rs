//! The JSON Schemas of the types that are not written as their fields.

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

/// Writes a type as the borrowed struct `$shown`, which therefore gives its schema too.
macro_rules! shown_as {
    ($name:ident, $shown:ident, |$parts:pat_param| $make:expr) => {
        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(
                &self,
                out: S,
            ) -> std::result::Result<S::Ok, S::Error> {
                let $parts = self;
                $make.serialize(out)
            }
        }

        impl schemars::JsonSchema for $name {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                $shown::schema_name()
            }

            fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
                $shown::json_schema(generator)
            }
        }
    };
}
pub(crate) use shown_as;

string_schema!(Address, "^[^#]+(#.+)?$");
string_schema!(Hash, "^[0-9a-f]{64}$");
string_schema!(Instant, r"^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]{1,6})?Z$");
