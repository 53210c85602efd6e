//! As much of Thrift's compact protocol as Parquet's metadata needs.

pub enum Thrift {
    True,
    I32(i32),
    I64(i64),
    Text(&'static str),
    /// Items of one type.
    List(Vec<Thrift>),
    /// Fields by id. Ids ascend, by at most 15 at a time.
    Struct(Vec<(u8, Thrift)>),
}

impl Thrift {
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut out = Vec::new();
        self.write(&mut out);
        out
    }

    fn code(&self) -> u8 {
        match self {
            Self::True => 1,
            Self::I32(_) => 5,
            Self::I64(_) => 6,
            Self::Text(_) => 8,
            Self::List(_) => 9,
            Self::Struct(_) => 12,
        }
    }

    fn write(&self, out: &mut Vec<u8>) {
        match self {
            // A field's header holds its truth.
            Self::True => {}
            Self::I32(number) => Self::I64((*number).into()).write(out),
            Self::I64(number) => varint(((number << 1) ^ (number >> 63)).cast_unsigned(), out),
            Self::Text(text) => {
                varint(text.len() as u64, out);
                out.extend(text.as_bytes());
            }
            Self::List(items) => {
                let code = items.first().unwrap_or(&Self::Struct(Vec::new())).code();
                out.push((items.len().min(15) as u8) << 4 | code);
                if items.len() >= 15 {
                    varint(items.len() as u64, out);
                }
                items.iter().for_each(|item| item.write(out));
            }
            Self::Struct(fields) => {
                let mut last = 0;
                for (id, value) in fields {
                    out.push((id - last) << 4 | value.code());
                    value.write(out);
                    last = *id;
                }
                out.push(0);
            }
        }
    }
}

/// Seven bits a byte, the lowest first.
pub fn varint(mut number: u64, out: &mut Vec<u8>) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}
