//! The few operations that every instruction comes to, and the file in which a person can write them.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

use crate::model::{Address, Error, Result, words::excerpt};

/// Each takes time in proportion to the source.
const MAX_OPERATIONS: usize = 1_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verb {
    #[default]
    Replace,
    /// Where its number puts it, or at `after` or `before`.
    Insert,
    /// At the end.
    Add,
    Delete,
    Renumber,
    /// To the designation that `to` gives, with all beneath it.
    Move,
    /// Leaves its number, with `[Reserved]` for its text.
    Reserve,
    /// Changes nothing: the notice only prints it again.
    Keep,
}

/// One change. With `old`, `after_words` or `before_words` it is to words, and otherwise to all that `at` names.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Operation {
    /// Where the notice gives it.
    #[serde(default)]
    pub instruction: String,
    #[serde(rename = "do")]
    pub verb: Verb,
    /// Outermost first, such as `Article 5`, `paragraph 2`, `subparagraph 1`. Empty for the whole source.
    #[serde(default)]
    pub at: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub old: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub new: Option<String>,
    /// What lies within `at`, next to which the new text goes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after_words: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before_words: Option<String>,
    /// Which occurrences of the words are meant. By default there must be just one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub r#where: Option<Occurrence>,
    /// The date on which it starts, if that is after the notice comes into force.
    #[serde(default, deserialize_with = "date", skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    /// What is added goes on from the last words, and starts no subparagraph.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub runs_on: bool,
    /// The steps that will lead to what is moved.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to: Option<Vec<String>>,
    /// The places within `at` whose words are left alone.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub except: Vec<Vec<String>>,
    /// In place of `new`: the text of what `at` names, already outlined.
    #[serde(default, rename = "provision", skip_serializing_if = "Vec::is_empty")]
    pub provisions: Vec<Provision>,
}

/// One paragraph of new text. Stars in it stand for old text that is kept.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Provision {
    pub id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent: Option<String>,
    pub text: String,
    /// As JSON. A table's row may have cells here that its text lacks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data: Option<String>,
}

/// TOML lets a date go without quotes.
fn date<'de, D: Deserializer<'de>>(from: D) -> std::result::Result<Option<String>, D::Error> {
    Ok(Some(match toml::Value::deserialize(from)? {
        toml::Value::String(text) => text,
        other => other.to_string(),
    }))
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Occurrence {
    Everywhere,
    End,
}

/// An instruction that was not applied.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Unapplied {
    /// Where the notice gives it.
    pub instruction: String,
    /// What is not understood, or does not fit.
    pub why: String,
    /// The provision concerned, as nearly as it is known.
    pub address: Option<Address>,
    #[serde(skip)]
    pub(crate) at: Vec<String>,
}

/// What one notice does to one source.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Notice {
    /// It mends a text from that text's start, and does not amend it from a date.
    #[serde(default)]
    pub corrects: bool,
    #[serde(default, rename = "operation")]
    pub operations: Vec<Operation>,
    #[serde(skip)]
    pub unread: Vec<Unapplied>,
}

/// How a source can be recognised in a notice that amends several.
pub struct Subject {
    /// Its name and aliases.
    pub names: Vec<String>,
    /// Its first words, which hold its title.
    pub opening: String,
    /// The ids of its paragraphs, which tell the parts of the CFR that it holds.
    pub ids: Vec<String>,
}

/// One instruction as read.
pub struct Instruction {
    pub id: String,
    /// The number or the name of the law that it is aimed at, if it says.
    pub law: Option<String>,
    /// As far as it is known, if the rest is not understood.
    pub at: Vec<String>,
    pub operation: std::result::Result<Vec<Operation>, String>,
}

impl Notice {
    pub fn parse(text: &str) -> Result<Self> {
        let mut notice: Self = toml::from_str(text).map_err(|error| {
            let line = error.span().map_or(1, |span| text[..span.start].matches('\n').count() + 1);
            Error::input(error.message()).at(format!("line {line}"))
        })?;
        if !(1..=MAX_OPERATIONS).contains(&notice.operations.len()) {
            return Err(Error::input(format!(
                "it must have from 1 to {MAX_OPERATIONS} of [[operation]]"
            )));
        }
        let mut data = notice
            .operations
            .iter()
            .flat_map(|it| &it.provisions)
            .filter_map(|it| it.data.as_ref());
        if let Some(bad) = data.find(|it| serde_json::from_str::<serde_json::Value>(it).is_err()) {
            return Err(Error::input(format!("`data` is not JSON: {}", excerpt(bad, 80))));
        }
        for (operation, number) in
            notice.operations.iter_mut().zip(1..).filter(|(it, _)| it.instruction.is_empty())
        {
            operation.instruction = format!("operation {number}");
        }
        Ok(notice)
    }

    /// The file that [`Self::parse`] reads, with a comment for each instruction that is left to finish.
    pub fn to_toml(&self, unapplied: &[Unapplied]) -> String {
        let comment = |it: &Unapplied| {
            format!("# Not applied: {}: {}", it.instruction, it.why).replace(char::is_control, " ")
                + "\n"
        };
        String::from_iter(unapplied.iter().map(comment))
            + &toml::to_string(self).expect("operations are plain data")
    }
}
