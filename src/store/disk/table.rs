//! The tables of a store, and what each holds.

/// Keys are parts that each end with a zero byte; numbers are eight bytes, big-endian.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Table {
    /// first position → a block of records
    Log,
    /// content id → hash, content
    Content,
    /// name → the head of the log, the layout, the root of a full subtree
    Meta,
    /// the start of a hash → content ids
    ContentIds,
    /// number → commit
    Commits,
    /// address → its flags and latest assertions
    Histories,
    /// address, number → earlier assertions
    Chunks,
    /// source, position → edition
    Editions,
    /// source, parent, child
    Children,
    /// citation key, source, paragraph
    Names,
    /// source key, source
    Sources,
    /// digest of an edition as stated, commit
    Seen,
    /// position → grant, restriction, retraction or alias
    Controls,
    /// idempotency key → commit
    Keys,
    /// the start of a record's id, position
    Ids,
    /// linked id or kind, position
    Links,
    /// stretch of the log, what was read → bitmap of the records that read it
    Readers,
    /// commit, what was read
    Touched,
}

impl Table {
    pub const ALL: [Self; 18] = {
        use Table::*;
        [
            Log, Content, Meta, ContentIds, Commits, Histories, Chunks, Editions, Children, Names,
            Sources, Seen, Controls, Keys, Ids, Links, Readers, Touched,
        ]
    };
    /// All the others are derived from these.
    pub const TRUTH: [Self; 2] = [Self::Log, Self::Content];

    pub fn derived() -> impl Iterator<Item = Self> {
        Self::ALL.into_iter().filter(|table| !Self::TRUTH.contains(table))
    }

    pub fn name(self) -> &'static str {
        const NAMES: [&str; Table::ALL.len()] = [
            "log",
            "content",
            "meta",
            "contentids",
            "commits",
            "histories",
            "chunks",
            "editions",
            "children",
            "names",
            "sources",
            "seen",
            "controls",
            "keys",
            "ids",
            "links",
            "readers",
            "touched",
        ];
        NAMES[self as usize]
    }
}
