//! The tools, proposer and judge that a caller brings to a run.

use std::sync::Arc;

use super::{Proposal, Tool, ToolInfo, builtin};
use crate::{
    llm::Model,
    model::{Error, Result},
};

pub const MAX_SAMPLES: u32 = 100;

/// The tools and models that a run may use, and who proposes. By default, the rules do it all.
#[derive(Clone, Default)]
pub struct RunOptions {
    pub(crate) tools: Vec<(ToolInfo, Arc<dyn Tool>)>,
    pub(super) proposer: Proposer,
    pub(super) judge: Option<Arc<dyn Model>>,
    pub(super) explainer: Option<Arc<dyn Model>>,
}

#[derive(Clone, Default)]
pub(super) enum Proposer {
    #[default]
    Rules,
    HandedIn(Proposal),
    Model(Arc<dyn Model>, u32),
}

impl RunOptions {
    /// No tool but the built-in ones, and no model.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lets playbooks call this tool by its name.
    pub fn tool(mut self, tool: impl Tool + 'static) -> Self {
        self.tools.push((tool.info(), Arc::new(tool)));
        self
    }

    /// Checks this proposal, in place of the rules' own.
    pub fn proposal(self, proposal: Proposal) -> Self {
        Self { proposer: Proposer::HandedIn(proposal), ..self }
    }

    /// Has this model propose, `samples` times an attempt. The commonest position is checked.
    pub fn proposer(self, model: impl Model + 'static, samples: u32) -> Self {
        Self { proposer: Proposer::Model(Arc::new(model), samples), ..self }
    }

    /// Has this model judge entailment claims, which otherwise go to a person.
    pub fn judge(self, model: impl Model + 'static) -> Self {
        Self { judge: Some(Arc::new(model)), ..self }
    }

    /// Has this model word the explanation, which is used only if it keeps to the packet.
    pub fn explainer(self, model: impl Model + 'static) -> Self {
        Self { explainer: Some(Arc::new(model)), ..self }
    }

    pub(crate) fn validate(&self) -> Result<()> {
        if matches!(self.proposer, Proposer::Model(_, samples) if !(1..=MAX_SAMPLES).contains(&samples))
        {
            return Err(Error::input(format!("the number of samples must be 1 to {MAX_SAMPLES}")));
        }
        for (at, (ToolInfo { name, .. }, _)) in self.tools.iter().enumerate() {
            if builtin::find(name).is_some()
                || self.tools[..at].iter().any(|(other, _)| other.name == *name)
            {
                return Err(Error::input(format!("there is already a tool named {name}")));
            }
        }
        Ok(())
    }
}
