//! The tables of a store, and what each holds.

macro_rules! tables {
    ($($(#[$doc:meta])* $table:ident = $name:literal,)+) => {
        /// Keys are parts that each end with a zero byte; numbers are eight bytes, big-endian.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Table {
            $($(#[$doc])* $table,)+
        }

        impl Table {
            pub const ALL: [Self; [$($name),+].len()] = [$(Self::$table),+];

            pub fn name(self) -> &'static str {
                [$($name),+][self as usize]
            }
        }
    };
}

tables! {
    /// first position → a block of records
    Log = "log",
    /// content id → hash, content
    Content = "content",
    /// name → the head of the log, the layout, the root of a full subtree
    Meta = "meta",
    /// the start of a hash → content ids
    ContentIds = "contentids",
    /// number → commit
    Commits = "commits",
    /// address → its flags and latest assertions
    Histories = "histories",
    /// address, position of the first's row or edition, number → earlier assertions
    Chunks = "chunks",
    /// source, position → edition
    Editions = "editions",
    /// source, parent, child
    Children = "children",
    /// citation key, source, paragraph
    Names = "names",
    /// source key, source
    Sources = "sources",
    /// digest of an edition as stated, commit
    Seen = "seen",
    /// position → grant, restriction, retraction or alias
    Controls = "controls",
    /// idempotency key → commit
    Keys = "keys",
    /// the start of a record's id, position
    Ids = "ids",
    /// linked id or kind, position
    Links = "links",
    /// stretch of the log, what was read or decided → bitmap of those records
    Readers = "readers",
    /// 0, position → those of the decisions that it cites; 1, position → those and the records that it links to
    Grounds = "grounds",
    /// position of a closing, ruling or regeneration → what it made of which decision
    Standings = "standings",
    /// commit, first position → the counts of a long run of rows, paragraphs or vectors
    Tallies = "tallies",
    /// commit, what was read
    Touched = "touched",
    /// `source` and a source, or `rules` and a zone's name; then a commit → that name, or that zone
    Zones = "zones",
    /// `of`, source, commit; and `in`, commit, source. Only for sources with paragraphs or references
    Changes = "changes",
    /// `linked` or `restated`, source; `by`, source, name; `of` or `fact`, name, source
    Mentions = "mentions",
    /// a time that was still to come when it was loaded, the address at or beneath which something then starts or ends
    TurningPoints = "turningpoints",
}

impl Table {
    /// All the others are derived from these.
    pub const TRUTH: [Self; 2] = [Self::Log, Self::Content];

    pub fn derived() -> impl Iterator<Item = Self> {
        Self::ALL.into_iter().filter(|table| !Self::TRUTH.contains(table))
    }
}
