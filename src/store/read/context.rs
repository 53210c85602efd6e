//! What a lawyer reads with a paragraph: its lead-ins, definitions and references, and what refers to it.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    ops::Range,
    sync::{Arc, LazyLock},
};

use regex::Regex;
use schemars::JsonSchema;
use serde::Serialize;

use super::{links::Linker, vantage::Vantage, view::View};
use crate::model::{
    Address, Labels, Passage, Result,
    links::{LinkedSource, is_open, lead_in_words, leads_in},
    pattern,
    typography::fold,
};

/// Why a paragraph is in another's context.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Bearing {
    /// It stands above, and starts the sentence or governs it.
    LeadIn,
    /// It defines a term that is used.
    Definition,
    /// It is referred to.
    Referred,
    /// It refers to the paragraph, as an exception does.
    Referrer,
}

/// One paragraph of a context, with the last step of the way to it.
pub(crate) struct Member {
    source: Arc<LinkedSource>,
    at: usize,
    /// None for what was read.
    pub bearing: Option<Bearing>,
    /// The member that leads here, and the words for that step.
    step: Option<(usize, String)>,
    /// The only bytes of its text that bear on the reading, if not all do.
    parts: Option<Vec<Range<usize>>>,
    pub distance: usize,
}

impl Member {
    pub fn passage(&self) -> &Passage {
        &self.source.passages[self.at]
    }

    /// The words that bear on the reading.
    pub fn text(&self) -> String {
        match (&self.parts, self.bearing) {
            (_, Some(Bearing::LeadIn)) => lead_in_words(self.passage()).into(),
            (Some(parts), _) => {
                Vec::from_iter(parts.iter().map(|it| self.source.words(self.at, it).trim()))
                    .join("\n")
            }
            _ => self.source.text(self.at).into(),
        }
    }

    /// Whether `other` says all that this does which bears on the reading.
    fn is_kept_in(&self, other: &Passage) -> bool {
        if self.passage().says_the_same(other) {
            return true;
        }
        let is_partial = self.parts.is_some() || self.bearing == Some(Bearing::LeadIn);
        let lines =
            BTreeSet::from_iter(other.text.as_deref().unwrap_or_default().lines().map(fold));
        is_partial
            && self.text().lines().map(fold).all(|line| line.is_empty() || lines.contains(&line))
    }
}

/// What was read, and then its context.
#[derive(Default)]
pub(crate) struct Context {
    pub members: Vec<Member>,
    places: BTreeMap<Address, usize>,
}

/// A paragraph of a context that says something else now.
pub(crate) struct ContextChange {
    pub address: Address,
    pub before: Option<Passage>,
    pub after: Option<Passage>,
    pub bearing: Bearing,
    /// What lies between, from what was read onward.
    pub through: Vec<(Address, Labels)>,
    /// The way in words.
    pub why: String,
    pub distance: usize,
}

impl Context {
    /// The members from what was read down to `member`.
    fn way_to<'a>(&'a self, member: &'a Member) -> Vec<&'a Member> {
        let before = |it: &&Member| it.step.as_ref().map(|(at, _)| &self.members[*at]);
        let mut way = Vec::from_iter(std::iter::successors(Some(member), before));
        way.reverse();
        way
    }

    /// Such as `read 33(1), which uses 'personal data breach', defined in 4(12)`.
    pub fn why(&self, member: &Member) -> String {
        let way = self.way_to(member);
        let home = way[0].passage().address.source();
        let steps = way.iter().map(|it| {
            let address = &it.passage().address;
            let name = address
                .paragraph()
                .filter(|_| address.source() == home)
                .unwrap_or(address.as_str());
            format!("{} {name}", it.step.as_ref().map_or("read", |(_, words)| words))
        });
        Vec::from_iter(steps).join(", ")
    }

    /// Adds one paragraph, and says where if any of it is new.
    fn add(&mut self, member: Member) -> Option<usize> {
        let Some(&at) = self.places.get(&member.passage().address) else {
            self.places.insert(member.passage().address.clone(), self.members.len());
            self.members.push(member);
            return Some(self.members.len() - 1);
        };
        let known = &mut self.members[at].parts;
        match (known.as_mut()?, member.parts) {
            (parts, Some(more)) if parts.contains(&more[0]) => return None,
            (parts, Some(more)) => parts.extend(more),
            (_, None) => *known = None,
        }
        Some(at)
    }

    /// Adds a paragraph and all beneath it, one step on from the member `from`.
    fn add_tree(
        &mut self,
        from: usize,
        (source, at): (&Arc<LinkedSource>, usize),
        bearing: Bearing,
        words: String,
    ) -> Vec<usize> {
        let distance = self.members[from].distance + 1;
        let member = |at, step| Member {
            source: source.clone(),
            at,
            bearing: Some(bearing),
            step: Some(step),
            parts: None,
            distance,
        };
        let mut added = Vec::from_iter(self.add(member(at, (from, words))));
        let head = self.places[&source.passages[at].address];
        for beneath in source.subtree(at).skip(1) {
            added.extend(self.add(member(beneath, (head, "which holds".into()))));
        }
        added
    }
}

fn limits(text: &str) -> bool {
    static LIMITS: LazyLock<Regex> = pattern!(
        r"(?i)\b(?:not (?:apply|bind|affect)|appl(?:y|ies) (?:only|also|to)|only appl|notwithstanding|despite|derogat|exempt|disappl|is void|suspended)"
    );
    // In other languages its words cannot be told, so it is taken to.
    LIMITS.is_match(text) || !text.contains(" the ") && !text.is_ascii()
}

impl Linker<'_> {
    /// The context of these passages, which are one source's, in document order.
    pub fn context<'p>(
        &self,
        read: impl IntoIterator<Item = &'p Passage>,
        with_referrers: bool,
    ) -> Result<Context> {
        let mut context = Context::default();
        let mut read = read.into_iter().peekable();
        let Some(name) = read.peek().map(|it| it.address.source()) else { return Ok(context) };
        if !self.present.may_have_context(name)? {
            return Ok(context);
        }
        let source = self.at.source(name)?;
        let places = BTreeSet::from_iter(read.filter_map(|it| source.place(&it.address)));
        let Some(&head) = places.first() else { return Ok(context) };
        let member = |at, bearing, step, distance| Member {
            source: source.clone(),
            at,
            bearing,
            step,
            parts: None,
            distance,
        };
        for at in &places {
            context.add(member(*at, None, None, 0));
        }
        let above = Vec::from_iter(source.outline.above(Some(head)));
        for pair in
            above.windows(2).filter(|it| leads_in(&source.passages[it[1]], &source.passages[it[0]]))
        {
            context.add(member(
                pair[1],
                Some(Bearing::LeadIn),
                Some((0, "which is led into by".into())),
                1,
            ));
        }
        // The terms and references of a lead-in count only if it is part of the same sentence.
        let is_in_sentence = |it: &usize| {
            context.members[*it].bearing.is_none() || is_open(source.text(context.members[*it].at))
        };
        let mut referring = Vec::from_iter((0..context.members.len()).filter(is_in_sentence));
        let mut todo = VecDeque::from(referring.clone());
        let mut is_expanded = BTreeSet::new();
        while let Some(from) = todo.pop_front() {
            let Member { at, distance, ref parts, .. } = context.members[from];
            let parts = parts.clone();
            let is_within = |words: &Range<usize>| {
                parts.as_ref().is_none_or(|all| all.iter().any(|it| it.contains(&words.start)))
            };
            for (definition, words) in source.uses(at).filter(|(_, words)| is_within(words)) {
                if self.is_removed(
                    &source.passages[at].address,
                    &source.passages[definition.at].address,
                )? || !is_expanded
                    .insert((definition.at, definition.part.as_ref().map(|it| it.start)))
                {
                    continue;
                }
                let step = format!("which uses '{}', defined in", source.words(at, words));
                let added = match &definition.part {
                    None => {
                        context.add_tree(from, (&source, definition.at), Bearing::Definition, step)
                    }
                    Some(part) => {
                        let whole = member(
                            definition.at,
                            Some(Bearing::Definition),
                            Some((from, step)),
                            distance + 1,
                        );
                        Vec::from_iter(
                            context.add(Member { parts: Some(vec![part.clone()]), ..whole }),
                        )
                    }
                };
                // A definition may only say where the meaning is to be found.
                referring.extend(
                    added.iter().filter(|it| context.members[**it].text().contains("meaning")),
                );
                todo.extend(added);
            }
        }
        for from in referring {
            for link in self.references(&source, context.members[from].at)?.0 {
                let other = self.source_of(&link.to, &source)?;
                // To name the section that it lies in is not to take in all its neighbours.
                if let Some(at) = other
                    .place(&link.to)
                    .filter(|it| !(Arc::ptr_eq(&other, &source) && above.contains(it)))
                {
                    context.add_tree(
                        from,
                        (&other, at),
                        Bearing::Referred,
                        "which refers to".into(),
                    );
                }
            }
        }
        let is_item = |at: &&usize| source.passages[**at].address.key().ends_with(')');
        let own_provision = above.len().min(above.iter().take_while(is_item).count() + 1);
        let ends = places.iter().chain(&above).copied().filter(|_| with_referrers).collect();
        for link in self.references_to(&source, &ends, false)? {
            let other = self.source_of(&link.from, &source)?;
            let is_read = source.place(&link.to).is_some_and(|it| places.contains(&it));
            let (from, step) = match is_read {
                true => (context.places[&link.to], "which is referred to by".into()),
                false => (0, format!("which lies in {}, referred to by", link.to.key())),
            };
            // A lead-in that names its own items does not make them each other's context.
            let at = other
                .place(&link.from)
                .filter(|it| !(Arc::ptr_eq(&other, &source) && above.contains(it)));
            // A mention of a whole chapter bears on one of its paragraphs only if it limits that chapter.
            let is_near = is_read
                || source.place(&link.to).is_some_and(|it| above[..own_provision].contains(&it));
            let at = at.filter(|it| is_near || limits(other.text(*it)));
            at.map(|at| context.add_tree(from, (&other, at), Bearing::Referrer, step));
        }
        Ok(context)
    }

    fn source_of(
        &self,
        address: &Address,
        likely: &Arc<LinkedSource>,
    ) -> Result<Arc<LinkedSource>> {
        if likely.place(address).is_some() {
            Ok(likely.clone())
        } else {
            self.at.source(address.source())
        }
    }
}

impl View {
    /// What differs between the context of a reading at one vantage and at another, nearest first.
    /// A new number alone is no difference, and nor is a link that has only now been noticed.
    pub(crate) fn context_changes(
        &self,
        (then, old): (&Vantage, &[Passage]),
        (now, new): (&Vantage, &[Passage]),
    ) -> Result<Vec<ContextChange>> {
        let old = Linker { present: self, at: then }.context(old, true)?;
        let new = Linker { present: self, at: now }.context(new, true)?;
        let mut changes = Vec::new();
        let mut tell = |context: &Context,
                        member: &Member,
                        address: &Address,
                        before: Option<Passage>,
                        after: Option<Passage>| {
            let Some(bearing) = member.bearing else { return };
            let verb = match (&before, &after) {
                (None, _) => "is new",
                (_, None) => "is gone",
                _ => "changed",
            };
            let way = context.way_to(member);
            let through = way[..way.len() - 1]
                .iter()
                .map(|it| (it.passage().address.clone(), it.passage().labels.clone()));
            changes.push(ContextChange {
                address: address.clone(),
                through: through.collect(),
                why: format!("{}, which {verb}", context.why(member)),
                distance: member.distance,
                before,
                after,
                bearing,
            });
        };
        let mut matched = BTreeSet::new();
        for member in old.members.iter().filter(|it| it.bearing.is_some()) {
            let before = member.passage();
            let twin = new.places.get(&before.address).map(|at| new.members[*at].passage());
            if twin.is_some_and(|it| it.hash == before.hash) {
                matched.insert(before.address.clone());
                continue;
            }
            let successors = self.follow(then, now, &before.address)?;
            if successors.is_empty() {
                tell(&old, member, &before.address, Some(before.clone()), None);
            }
            for address in successors {
                let after = now.own(&address)?;
                let twin = new
                    .places
                    .get(&address)
                    .map(|at| &new.members[*at])
                    .filter(|it| it.bearing.is_some());
                if after.as_ref().is_none_or(|it| !member.is_kept_in(it))
                    || twin.is_some_and(|it| !it.is_kept_in(before))
                {
                    tell(&old, member, &address, Some(before.clone()), after);
                }
                matched.insert(address);
            }
        }
        for member in new
            .members
            .iter()
            .filter(|it| it.bearing.is_some() && !matched.contains(&it.passage().address))
        {
            let after = member.passage();
            // The same reference may have come to name other words.
            let origin = match old.places.contains_key(&after.address)
                && member.bearing == Some(Bearing::Referred)
            {
                true => Some(after.address.clone()),
                false => self.follow(now, then, &after.address)?.into_iter().next(),
            };
            let before = origin.map(|it| then.own(&it)).transpose()?.flatten();
            if before.as_ref().is_none_or(|it| !member.is_kept_in(it)) {
                tell(&new, member, &after.address, before, Some(after.clone()));
            }
        }
        changes.sort_by_key(|change| change.distance);
        Ok(changes)
    }
}
