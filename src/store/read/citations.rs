//! From a citation as typed to an address, using only what the view shows.

use super::{
    resolution::Resolution,
    view::{Version, View},
};
use crate::{
    model::{Address, CitationsVersion, Error, Instant, Result, Span, citation, steps::Citation},
    store::disk::Table,
};

/// Longer than any address; the bound keeps splitting cheap.
const MAX_CITATION_BYTES: usize = 2100;
const MAX_SUGGESTIONS: usize = 5;

impl View {
    pub(crate) fn resolve(&self, typed: &str, valid: Instant) -> Result<Resolution> {
        Ok(match self.resolve_as_typed(typed, valid)? {
            Resolution::One(address) if self.walks() => {
                Resolution::One(self.readdressed(address, valid)?)
            }
            other => other,
        })
    }

    /// The paragraph that `address` is at `valid`, if a later edition gave it a better address.
    fn readdressed(&self, address: Address, valid: Instant) -> Result<Address> {
        let Some(id) = address.paragraph() else { return Ok(address) };
        if self.version(&address, valid)?.is_some() {
            return Ok(address);
        }
        let former = format!("{}{id}", citation::FORMER);
        let key = citation::paragraph_key(&former);
        for paragraph in self.tables().parts_under(Table::Names, &[&key, address.source()])? {
            let version = self.version(&Address::join(address.source(), &paragraph), valid)?;
            if let Some(version) = version.filter(|it| it.entry.aliases.contains(&former)) {
                return Ok(version.address);
            }
        }
        Ok(address)
    }

    fn resolve_as_typed(&self, typed: &str, valid: Instant) -> Result<Resolution> {
        if typed.len() > MAX_CITATION_BYTES {
            return Ok(Resolution::Unknown);
        }
        if let Ok(address) = typed.parse() {
            if self.version(&address, valid)?.is_some() || self.shows(&address)? {
                return Ok(Resolution::One(address));
            }
            // An erased address is not mistaken for one that is spelt like it.
            if self.erased_at(typed)?.is_some_and(|(erased, _)| erased == address) {
                return Ok(Resolution::Unknown);
            }
        }
        let splits = self.splits(typed);
        for (source, paragraph) in &splits {
            let mut found = Vec::new();
            for source in self.sources_called(source)? {
                match paragraph.as_str() {
                    "" if typed.contains('#') => {}
                    // A record such as `claim:ab12` is no citation, and `claim:AB12` may be another.
                    "" if self.controls().aliases.get(&citation::source_key(typed))
                        != Some(&source)
                        && !self.versions(&Address::join(&source, ""))?.is_empty() => {}
                    "" => found.push(Address::join(&source, "")),
                    _ if !typed.contains('#')
                        && self.starts_elsewhere(&source, paragraph, valid)? => {}
                    _ => found.extend(self.paragraphs_called(&source, paragraph, valid)?),
                }
            }
            if !found.is_empty() {
                return Ok(Resolution::of(found));
            }
        }
        // An address means its own id, and only a citation may be put in other words.
        let may_walk = self.walks() && !typed.contains('#');
        for (source, paragraph) in splits.iter().filter(|(_, it)| may_walk && !it.is_empty()) {
            let sources = self.sources_called(source)?;
            let walked = sources.iter().map(|source| self.walk(source, paragraph, valid));
            let mut walked = walked.collect::<Result<Vec<_>>>()?;
            walked.retain(|it| *it != Resolution::Unknown);
            match walked.len() {
                0 => {}
                1 => return Ok(walked.remove(0)),
                _ => {
                    return Ok(Resolution::of(
                        walked.into_iter().flat_map(Resolution::all).collect(),
                    ));
                }
            }
        }
        Ok(Resolution::Unknown)
    }

    /// Whether `Clause 8(3)` lies in something headed `Clause 8` that is not the source's own 8.
    fn starts_elsewhere(&self, source: &str, typed: &str, valid: Instant) -> Result<bool> {
        let first = Citation::announced(typed).filter(|_| self.walks());
        let Some((word, number)) = first.and_then(|step| Some((step.word?, step.text))) else {
            return Ok(false);
        };
        let key = citation::paragraph_key(&number);
        for paragraph in self.tables().parts_under(Table::Names, &[&key, source])? {
            let version = self.version(&Address::join(source, &paragraph), valid)?;
            if version.is_some_and(|it| {
                it.entry.aliases.iter().any(|alias| heading_word(alias) == Some(&word.name))
            }) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn walks(&self) -> bool {
        self.read_method().citations != CitationsVersion::Keys
    }

    fn splits(&self, typed: &str) -> Vec<(String, String)> {
        match self.walks() {
            true => citation::all_splits(typed),
            false => citation::splits(typed)
                .into_iter()
                .map(|(source, id)| (source, id.into()))
                .collect(),
        }
    }

    /// The visible source that a citation names, and the rest of the citation.
    pub(crate) fn cited_source(&self, typed: &str) -> Result<Option<(String, String)>> {
        for (source, paragraph) in
            self.splits(&typed[..typed.floor_char_boundary(MAX_CITATION_BYTES)])
        {
            if let Some(source) = self.sources_called(&source)?.into_iter().next() {
                return Ok(Some((source, paragraph)));
            }
        }
        Ok(None)
    }

    /// Whether `name` is that of a source which the reader can see.
    pub(crate) fn names_a_source(&self, name: &str) -> Result<bool> {
        Ok(name.len() <= MAX_CITATION_BYTES && !self.sources_called(name)?.is_empty())
    }

    /// The address that `typed` means, for a command that needs one.
    pub(crate) fn locate(&self, typed: &str) -> Result<Address> {
        if let Some(address) = self.resolve(typed, self.valid())?.single(typed)? {
            return Ok(address);
        }
        let near = self.suggestions(typed, self.valid())?;
        let hint = match near.first() {
            Some(address) => format!("did you mean {address}?"),
            None => "`knowable ls` lists the sources".into(),
        };
        Err(Error::input(format!("there is nothing at {typed}")).with_hint(hint))
    }

    /// The visible versions of `address`, and with an empty span, what is dormant there.
    pub(super) fn stated(&self, address: &Address) -> Result<Vec<Version>> {
        let timeline = self.timeline(address)?;
        let all = timeline.stated().map(|(at, entry)| {
            let to = if at.version().is_some() { at.span.to } else { at.span.from };
            self.if_visible(address, Span { to, ..at.span }, entry)
        });
        all.filter_map(Result::transpose).collect()
    }

    /// Whether `address`, or anything beneath it, has a visible version at any time.
    pub(in crate::store) fn shows(&self, address: &Address) -> Result<bool> {
        if !self.stated(address)?.is_empty() {
            return Ok(true);
        }
        let source = address.source();
        let beneath: Box<dyn Iterator<Item = Result<Address>>> = match address.paragraph() {
            None => Box::new(self.tables().paragraphs_of(source)),
            Some(parent) => {
                let children = self.tables().parts_under(Table::Children, &[source, parent])?;
                Box::new(children.into_iter().map(|child| Ok(Address::join(source, &child))))
            }
        };
        let under = |version: &Version| {
            address.paragraph().is_none_or(|id| version.entry.parent.as_deref() == Some(id))
        };
        for child in beneath {
            if self.stated(&child?)?.iter().any(under) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The visible versions at `valid`, of any source, whose own number has this citation key.
    pub(crate) fn numbered(&self, key: &str, valid: Instant) -> Result<Vec<Version>> {
        let mut found = Vec::new();
        for source in self.tables().parts_under(Table::Names, &[key])? {
            for paragraph in self.tables().parts_under(Table::Names, &[key, &source])? {
                if citation::paragraph_key(&paragraph) == key {
                    found.extend(self.version(&Address::join(&source, &paragraph), valid)?);
                }
            }
        }
        Ok(found)
    }

    /// The visible sources that `typed` could name. An exact name hides looser matches.
    pub(crate) fn sources_called(&self, typed: &str) -> Result<Vec<String>> {
        let key = citation::source_key(typed).replace('\0', " ");
        let mut visible = Vec::new();
        let named = self.tables().parts_under(Table::Sources, &[&key])?;
        for source in named.into_iter().chain(self.controls().aliases.get(&key).cloned()) {
            if self.shows(&Address::join(&source, ""))? {
                if source == typed {
                    return Ok(vec![source]);
                }
                visible.push(source);
            }
        }
        Ok(visible)
    }

    /// The closest matches only: those in force before others, then by how nearly they are typed.
    fn paragraphs_called(&self, source: &str, typed: &str, valid: Instant) -> Result<Vec<Address>> {
        let (key, parts) = (citation::paragraph_key(typed), citation::parts(typed));
        let number = citation::bare_number(typed);
        let distance = |name: &str| match citation::bare_number(name) {
            _ if name == typed => Some(0),
            bare if bare == number => Some(1),
            _ if citation::parts(name) == parts => Some(2),
            bare if bare.to_lowercase() == number.to_lowercase() => Some(3),
            _ => (!key.is_empty() && citation::paragraph_key(name) == key).then_some(4),
        };
        let (mut ranked, valid) = (Vec::new(), self.local_time(source, valid)?);
        for paragraph in self.tables().parts_under(Table::Names, &[&key, source])? {
            let address = Address::join(source, &paragraph);
            for Version { span, entry, .. } in self.stated(&address)? {
                // Section 10.1 is not 10(1), unless it lies in 10.
                let is_beside = entry.parent.as_ref().is_some_and(|it| !paragraph.starts_with(it));
                let is_other = |name: &str| {
                    citation::are_joined_otherwise(typed, name)
                        || number.contains('(')
                            && !name.contains('(')
                            && name.contains('.')
                            && is_beside
                };
                let distance = |name: &str| {
                    distance(name).filter(|it| *it < 2 || !self.walks() || !is_other(name))
                };
                let own = distance(&paragraph).map(|steps| steps * 2);
                // An annex's `Clause 9` is not Article 9.
                let is_worded_otherwise = |alias: &&String| {
                    let words =
                        heading_word(typed).filter(|it| *it != "§").zip(heading_word(alias));
                    self.walks()
                        && words.is_some_and(|(typed, own)| typed != own)
                        && paragraph.starts_with(char::is_lowercase)
                };
                let aliases = entry
                    .aliases
                    .iter()
                    .filter(|it| !is_worded_otherwise(it))
                    .filter_map(|alias| distance(alias));
                if let Some(steps) = aliases.map(|steps| steps * 2 + 1).chain(own).min() {
                    // The very number typed is meant, even when it is out of force.
                    let lapsed = !span.contains(valid) && !matches!(steps, 0 | 2);
                    ranked.push(((lapsed, steps), address.clone()));
                }
            }
        }
        let best = ranked.iter().map(|(rank, _)| *rank).min();
        Ok(ranked.into_iter().filter(|(rank, _)| Some(*rank) == best).map(|(_, a)| a).collect())
    }

    /// What a citation would mean if its name were short for a source's: `TLS BR 6.3.2` for
    /// `CA/B Forum TLS BR#6.3.2`. These are offered, and never taken for the citation.
    pub(crate) fn by_short_name(&self, typed: &str, valid: Instant) -> Result<Vec<Address>> {
        if typed.len() > MAX_CITATION_BYTES || self.cited_source(typed)?.is_some() {
            return Ok(Vec::new());
        }
        let words = |name: &str| {
            let key = citation::source_key(name);
            let words = key.split(|ch: char| !ch.is_alphanumeric()).filter(|it| !it.is_empty());
            Vec::from_iter(words.map(String::from))
        };
        let splits = self.splits(typed).into_iter().map(|(name, rest)| (words(&name), rest));
        let splits = Vec::from_iter(splits.filter(|(name, _)| !name.is_empty()));
        let mut found = Vec::new();
        for source in self.tables().parts_under(Table::Changes, &["of"])? {
            let own = words(&source);
            let is_short = |name: &[String]| {
                let mut rest = own.iter();
                name.iter().all(|word| rest.any(|it| it == word))
            };
            for (_, rest) in splits.iter().filter(|(name, _)| is_short(name)) {
                let mut meant = self.resolve(format!("{source} {rest}").trim(), valid)?.all();
                meant.retain(|address| address.source() == source);
                if !meant.is_empty() {
                    found.extend(meant);
                    break;
                }
            }
            if found.len() >= MAX_SUGGESTIONS {
                break;
            }
        }
        found.truncate(MAX_SUGGESTIONS);
        Ok(found)
    }

    /// Visible addresses that look like a citation that missed, closest first.
    pub(crate) fn suggestions(&self, typed: &str, valid: Instant) -> Result<Vec<Address>> {
        if typed.len() > MAX_CITATION_BYTES {
            return Ok(Vec::new());
        }
        let shortened = self.by_short_name(typed, valid)?;
        if !shortened.is_empty() {
            return Ok(shortened);
        }
        let mut scored = Vec::new();
        let splits = self.splits(typed);
        for (source, paragraph) in splits.iter().filter(|(_, paragraph)| !paragraph.is_empty()) {
            let key = citation::paragraph_key(paragraph);
            for source in self.sources_called(source)? {
                for Version { address, .. } in self.in_force(&source, valid)? {
                    scored.push((likeness(&key, &citation::paragraph_key(address.key())), address));
                }
            }
        }
        if scored.is_empty() {
            let keys: Vec<_> = splits.iter().map(|(name, _)| citation::source_key(name)).collect();
            for source in self.tables().sources()? {
                let name = citation::source_key(&source);
                let score = keys.iter().map(|key| likeness(key, &name)).fold(0.0, f64::max);
                let address = Address::join(&source, "");
                if score >= 0.5 && self.shows(&address)? {
                    scored.push((score, address));
                }
            }
        }
        scored.retain(|(score, _)| *score >= 0.5);
        scored.sort_by(|one, other| other.0.total_cmp(&one.0).then_with(|| one.1.cmp(&other.1)));
        Ok(scored.into_iter().take(MAX_SUGGESTIONS).map(|(_, address)| address).collect())
    }
}

/// The word for a provision that `text` starts with, in full.
fn heading_word(text: &str) -> Option<&'static String> {
    Some(&Citation::announced(text)?.word?.name)
}

/// From 0 to 1. A shared start counts most, since it means a nearby paragraph.
fn likeness(typed: &str, name: &str) -> f64 {
    let shared = typed.chars().zip(name.chars()).take_while(|(one, other)| one == other).count();
    let start = shared as f64 / typed.chars().count().max(1) as f64;
    let edits = strsim::normalized_damerau_levenshtein(typed, name);
    let within = if typed.len() > 2 && name.contains(typed) { 0.6 } else { 0.0 };
    (0.75 * edits + 0.25 * start).max(within)
}
