//! What an uploaded edition or notice would do: its outline, doubts, redline and impact.

use maud::{Markup, html};
use serde_json::json;

use super::{
    outline::{MAX_INDENT, number},
    paging::{Cut, MARKUP_WEIGHT},
    parts::{badge, plain, sentence},
    redline::{Change, redline_of},
    worklist,
};
use crate::{
    front::http::{call::Call, uploads::File},
    model::{Hash, Result, words::count},
    ops::{self, Amendment, Evidence, ImpactReply, LoadReply, Rewording, Why, parts::Unapplied},
};

const MAX_OUTLINE: usize = 700;
const MAX_LISTED: usize = 100;
const MAX_AFFECTED: usize = 25;

#[derive(Clone, Copy, Default, PartialEq, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    #[default]
    Edition,
    Notice,
}

/// What the engineer says of a file, and has agreed to.
#[derive(Default, serde::Deserialize, schemars::JsonSchema)]
#[serde(default)]
pub struct Upload {
    kind: Kind,
    pub source: String,
    pub effective: String,
    published: Option<String>,
    name: Option<String>,
    labels: String,
    zone: Option<String>,
    extent: Option<String>,
    note: Option<String>,
    key: Option<String>,
    accept_outline: bool,
    replace: bool,
    leave_unapplied: bool,
    /// Where in the redline to start.
    pub offset: usize,
}

impl Upload {
    fn evidence(&self, file: &File, accept_outline: bool) -> Evidence {
        let labels = self.labels.split([',', ' ']).filter(|it| !it.is_empty());
        Evidence {
            upload: Some(file.bytes.clone()),
            file_name: Some(file.name.clone()),
            source: Some(self.source.clone()),
            effective: Some(self.effective.clone()),
            published: self.published.clone(),
            edition: self.name.clone(),
            labels: labels.map(String::from).collect(),
            zone: self.zone.clone(),
            partial: self.extent.is_some(),
            accept_outline,
            ..Evidence::default()
        }
    }

    fn amendment(&self, file: &File, partial: bool) -> Amendment {
        Amendment {
            upload: Some(file.bytes.clone()),
            file_name: Some(file.name.clone()),
            source: self.source.clone(),
            effective: self.effective.clone(),
            published: self.published.clone(),
            name: self.name.clone(),
            partial,
            ..Amendment::default()
        }
    }

    pub fn commit(&self, call: &Call, file: &File) -> Result<LoadReply> {
        let why = Why { note: self.note.clone(), key: self.key.clone() };
        if self.kind == Kind::Notice {
            let amendment = self.amendment(file, self.leave_unapplied);
            let request = ops::AmendRequest { amendment, why, dry_run: false };
            return Ok(ops::amend(&call.present(), request)?.load);
        }
        let evidence = self.evidence(file, self.accept_outline);
        let request =
            ops::LoadRequest { evidence, replace: self.replace, why, ..Default::default() };
        ops::load(&call.present(), request)
    }
}

pub struct Preview {
    pub kind: Kind,
    pub load: LoadReply,
    pub unapplied: Vec<Unapplied>,
    rewordings: Vec<Rewording>,
    impact: Option<ImpactReply>,
}

pub fn totals(load: &LoadReply) -> String {
    let ops::Counts { added, changed, removed, moved } = load.counts;
    format!("{added} added, {changed} changed, {removed} removed, {moved} moved")
}

impl Preview {
    /// A dry run. It refuses nothing that the engineer can agree to once they have seen it.
    pub fn tried(call: &Call, upload: &Upload, file: &File) -> Result<Self> {
        let (kind, session) = (upload.kind, call.present());
        if kind == Kind::Notice {
            let amendment = upload.amendment(file, true);
            let request = ops::AmendRequest { amendment, dry_run: true, ..Default::default() };
            let ops::AmendReply { load, unapplied, redline, .. } = ops::amend(&session, request)?;
            return Ok(Self { kind, load, unapplied, rewordings: redline, impact: None });
        }
        let request = ops::LoadRequest {
            evidence: upload.evidence(file, true),
            replace: true,
            dry_run: true,
            diff: true,
            ..Default::default()
        };
        let load = ops::load(&session, request)?;
        Ok(Self { kind, load, unapplied: Vec::new(), rewordings: Vec::new(), impact: None })
    }

    /// The same, with the decisions that it would affect.
    pub fn of(call: &Call, upload: &Upload, file: &File) -> Result<Self> {
        let mut preview = Self::tried(call, upload, file)?;
        if preview.load.affected != Some(0) {
            let is_notice = upload.kind == Kind::Notice;
            let request = ops::ImpactRequest {
                what_if: (!is_notice).then(|| upload.evidence(file, true)),
                what_if_notice: is_notice.then(|| upload.amendment(file, true)),
                paging: ops::Paging::first(MAX_AFFECTED),
                ..Default::default()
            };
            preview.impact = Some(ops::impact(&call.present(), request)?);
        }
        Ok(preview)
    }

    pub fn is_news(&self) -> bool {
        self.load.is_news && (self.kind == Kind::Edition || !self.rewordings.is_empty())
    }

    fn changes(&self) -> Vec<Change<'_>> {
        self.load.diff.iter().flat_map(Change::in_order).map(|(change, _)| change).collect()
    }

    /// Equal for two previews that show the same changes.
    pub fn digest(&self) -> String {
        let changes = self.changes();
        let sides = changes
            .iter()
            .map(|it| (it.address, [it.before, it.after].map(|side| side.map(|it| it.hash))));
        let shown = json!([Vec::from_iter(sides), self.rewordings, self.unapplied]);
        Hash::of("preview", &[shown.to_string().as_bytes()]).to_string()
    }

    /// As many levels as fit.
    fn outline(&self) -> Markup {
        let all = &self.load.outline;
        let within = |deepest: usize| all.iter().filter(move |it| it.depth <= deepest);
        let fits = |depth: &usize| within(*depth).count() <= MAX_OUTLINE;
        let deepest = [usize::MAX].into_iter().chain((0..MAX_INDENT).rev()).find(fits).unwrap_or(0);
        let shown = Vec::from_iter(within(deepest).take(MAX_OUTLINE));
        html! { section.outline tabindex="0" aria-label="Outline" {
            h2 { "Outline: " (count(all.len(), "paragraph")) }
            @if shown.len() < all.len() { p.muted { "These are " (shown.len()) " of them, from the top levels." } }
            @for it in shown { div class={ "depth-" (it.depth.min(MAX_INDENT)) } {
                @if let Some(number) = number(&it.address) { b { (number) } " " } (it.text)
            } }
        } }
    }

    fn doubts(&self) -> Markup {
        let doubts = &self.load.doubts;
        let disagreements = self.load.disagreements.as_deref().unwrap_or_default();
        let card = |heading: String, total: usize, entries: Markup| {
            html! { @if total > 0 { section.card.flagged.doubts {
                h2 { (heading) }
                (entries)
                @if total > MAX_LISTED { p.muted { "These are the first " (MAX_LISTED) "." } }
            } } }
        };
        html! {
            (card(format!("{} about the outline", count(doubts.len(), "doubt")), doubts.len(), html! {
                @for it in doubts.iter().take(MAX_LISTED) { p { (badge("warn", plain(it.kind))) " " (sentence(&it.says)) small { (it.place) } } }
            }))
            (card(format!("{} cannot be applied", count(self.unapplied.len(), "instruction")), self.unapplied.len(), html! {
                @for it in self.unapplied.iter().take(MAX_LISTED) { p { b { (it.instruction) } ": " (sentence(&it.why)) } }
            }))
            (card("It differs from the text as the notices left it".into(), disagreements.len(), html! {
                @for it in disagreements.iter().take(MAX_LISTED) { span.chip { (it.address) } }
            }))
        }
    }

    /// `again` holds the fields that ask for this preview, for the buttons that turn its pages.
    fn redline(&self, offset: usize, again: Markup) -> Markup {
        let changes = self.changes();
        let sides = |it: &'_ Rewording| {
            [&it.before, &it.after].map(|side| side.clone().unwrap_or_default())
        };
        let reworded = self.rewordings.iter().map(|it| sides(it).concat().len() + MARKUP_WEIGHT);
        let weights = Vec::from_iter(changes.iter().map(Change::weight).chain(reworded));
        let cut = Cut::by_weight(&weights, offset, None);
        html! { section.card #redline {
            h2 { "Redline" }
            @for change in changes.get(cut.shown.clone()).unwrap_or_default() { (change.shown()) }
            @for it in self.rewordings.get(cut.shown.clone()).unwrap_or_default() {
                @let [before, after] = sides(it);
                article.change { h3 { (it.address) } small { (it.instruction) } (redline_of(&before, &after)) }
            }
            @if weights.is_empty() { p.empty { "No wording would change on that date." } }
            @if !cut.is_whole() { form.pager method="post" action="/load#redline" {
                (again)
                span { (cut.told()) }
                @if cut.shown.start > 0 { button name="offset" value=(cut.previous) { "Previous" } }
                @if cut.shown.end < cut.total { button name="offset" value=(cut.shown.end) { "Next" } }
            } }
        } }
    }

    fn affected(&self, call: &Call) -> Markup {
        html! { section #affected { @match &self.impact {
            None => p.banner.good { "No decision would be affected." },
            Some(impact) => {
                h2.section { "It would affect " (count(impact.page.total, "decision")) }
                (worklist::figures(impact))
                div.card.flush {
                    (worklist::table(call, &impact.manifests, false))
                    @if impact.page.next.is_some() { p.more.muted { "These are the first " (MAX_AFFECTED) "." } }
                }
            },
        } } }
    }

    pub fn shown(&self, call: &Call, offset: usize, again: Markup) -> Markup {
        let has_outline = !self.load.outline.is_empty();
        let is_first =
            self.load.changes.iter().flatten().any(|it| it.effective.is_some() && it.before == 0);
        html! {
            h2.section { "Preview: " (totals(&self.load)) }
            @if !self.is_news() { p.banner.info { "There is nothing to commit: it would change no answer." } }
            @else if is_first { p.banner.info { "Nothing under this source's name is in force on that date, so all of it is new." } }
            @for warning in self.load.warnings.iter().take(MAX_LISTED) { p.banner.warn { (sentence(warning)) } }
            (self.doubts())
            (self.affected(call))
            div.split[has_outline] { @if has_outline { (self.outline()) } (self.redline(offset, again)) }
        }
    }
}
