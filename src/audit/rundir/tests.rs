//! Records that no command would seal: forged, from a later release, or of another kind.

use serde_json::json;
use tempfile::TempDir;

use super::*;
use crate::{
    AsOf, Batch, Declaration, Disposition, Playbook, Query, Reader, Row, Store,
    audit::{
        findings::{Conclusion, Layer, Verification},
        spec::{ProblemSpec, Solver},
    },
    model::{Content, Record},
};

const PLAYBOOK: &str = r#"
name = "cap"
answer = "The cap is {cap}."
[evidence.policy]
get = '"cap"'
[values]
cap = "policy.data.gbp"
"#;

struct Fixture(TempDir, Store);

impl Fixture {
    fn new() -> Self {
        let dir = tempfile::tempdir().unwrap();
        let store = Store::open(dir.path().join("store")).unwrap();
        let row = |address: &str, content| {
            Row::new(address.parse().unwrap(), "2020-01-01".parse().unwrap(), content)
        };
        store.commit(Batch::new().row(row("Handbook#4", Content::text("Meals cost 35.")))).unwrap();
        let cap = row("cap", Content::data(json!({"gbp": 35}))).derived_from("Handbook#4");
        store.commit(Batch::new().row(cap)).unwrap();
        Self(dir, store)
    }

    fn view(&self) -> View {
        self.1.view(Reader::owner(), AsOf::now()).unwrap()
    }

    fn honest(&self) -> Record {
        let playbook = Playbook::parse(PLAYBOOK).unwrap();
        playbook.run(self.view().inquiry(), json!({})).unwrap().sealed.record
    }

    /// What the store and an exported directory each say of `record`, once it is sealed.
    fn judge(&self, record: Record) -> [Verification; 2] {
        let sealed = self
            .1
            .view(Reader::owner(), AsOf::now())
            .unwrap()
            .seal(Batch::new().record(record), || Ok(()))
            .unwrap();
        let dir = Bundle::of(&self.view(), &sealed).unwrap().write(self.0.path(), None).unwrap();
        [self.view().verify(&sealed.id.to_string(), None, &[]).unwrap(), verify_dir(dir)]
    }
}

fn verify_dir(dir: PathBuf) -> Verification {
    inspect(&Inspection { dir, ..Inspection::default() }).unwrap().0
}

#[test]
fn a_forged_outcome_fails_though_every_hash_is_right() {
    let fixture = Fixture::new();
    let mut record = fixture.honest();
    record.body["outcome"]["answer"] = "The cap is 95.".into();
    for found in fixture.judge(record) {
        assert_eq!((found.status, found.layers[&Layer::Log]), (Conclusion::Failed, true));
        let [difference] = &found.diff[..] else { panic!("{found:?}") };
        assert_eq!(difference.path, "outcome.answer");
        assert_eq!(difference.replayed, "The cap is 35.");
    }
}

#[test]
fn evidence_that_the_playbook_never_asked_for_fails() {
    let fixture = Fixture::new();
    let mut record = fixture.honest();
    record.reads.push(fixture.view().ask("Handbook", fixture.view().valid()).unwrap());
    for found in fixture.judge(record) {
        assert!(found.failures[0].starts_with("evidence: reads[2]"), "{found:?}");
    }
}

#[test]
fn a_later_version_is_unsupported_and_does_not_differ() {
    let fixture = Fixture::new();
    let mut later = fixture.honest();
    later.body["versions"]["evaluator"] = "feel/99".into();
    later.body["playbook"]["source"] = "a language yet to come".into();
    for record in [later, Record { version: 2, ..fixture.honest() }] {
        let id = fixture
            .1
            .view(Reader::owner(), AsOf::now())
            .unwrap()
            .seal(Batch::new().record(record), || Ok(()))
            .unwrap()
            .id;
        let found = fixture.view().replay(&id.to_string()).unwrap();
        assert_eq!((found.ok, found.status), (false, Conclusion::Unsupported));
        assert!(found.diff.is_empty() && found.failures[0].starts_with("unsupported"));
    }
}

#[test]
fn a_record_on_its_authors_word_has_its_reads_checked() {
    let fixture = Fixture::new();
    let (mut inquiry, now) = (fixture.view().inquiry(), fixture.view().valid());
    inquiry.read("cap", now).unwrap();
    inquiry.read("nothing", now).unwrap();
    inquiry.find(&Query::new("meals"), now).unwrap();
    let declared = Declaration::new("outside", Disposition::Accept, "Yes.").seal(inquiry).unwrap();
    let declared = declared.sealed.record;
    for mut record in [Record { kind: "test-note".into(), ..declared.clone() }, declared] {
        for found in fixture.judge(record.clone()) {
            assert!(found.ok && !found.subject.rederived, "{found:?}");
        }
        // Offline, a score is attested. The store computes it again.
        record.reads[3].found[0].score = Some("9".into());
        let [in_store, offline] = fixture.judge(record);
        assert_eq!((in_store.diff[0].path.as_str(), offline.ok), ("reads[3].found[0].score", true));
    }
}

#[test]
fn a_problems_tool_reply_is_not_taken_on_trust() {
    let dir = tempfile::tempdir().unwrap();
    let corpus = json!({"doc_id": "notice", "text": "The canteen shows the football on Friday."});
    std::fs::write(dir.path().join("corpus.jsonl"), corpus.to_string()).unwrap();
    let spec = json!({
        "description": "Who won the football cup in 1966?",
        "constraints": {"corpus_path": "corpus.jsonl"},
    });
    let (spec, file) = (ProblemSpec::from_json(&spec).unwrap(), dir.path().join("problem.json"));
    let solved = Solver::new(None, None).unwrap().solve(&spec, &file).unwrap();
    let mut record = solved.manifest.sealed.record;
    record.body["replies"]["tools"][0]["result"]["relevant"] = true.into();
    let found = verify_dir(Bundle::unlogged(record).unwrap().write(dir.path(), None).unwrap());
    assert!(found.failures[0].starts_with("tools: replies.tools[0].result.relevant"), "{found:?}");
}
