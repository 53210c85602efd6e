//! A sealed record as W3C PROV-JSON. See `formats/run-directory.md`.

use serde_json::{Value as Json, json};

use crate::model::{Hash, Passage, Read, Record, Standing};

const DECIDING: &str = "knowable:deciding";

#[derive(Default)]
struct Document(Json);

impl Document {
    /// PROV has no null, so an attribute without a value is left out.
    fn node(&mut self, kind: &str, name: &str, mut attributes: Json) {
        if let Some(attributes) = attributes.as_object_mut() {
            attributes.retain(|_, value| !value.is_null() && *value != json!([]));
        }
        self.0[kind][name] = attributes;
    }

    fn relate(&mut self, kind: &str, attributes: Json) {
        let number = self.0[kind].as_object().map_or(0, |relations| relations.len()) + 1;
        self.node(kind, &format!("_:{kind}{number}"), attributes);
    }

    /// One version of one paragraph. Its words are named by their hash, and are not repeated.
    fn passage(&mut self, passage: &Passage) -> String {
        let Passage { address, hash, commit, valid_from, recorded, .. } = passage;
        if let Some(id) = address.as_str().strip_prefix(crate::store::DECISION_PREFIX)
            && let Ok(id) = id.parse()
        {
            return self.earlier(id);
        }
        let version = Hash::of_json("version", &json!([address, hash, valid_from, recorded]));
        let name = format!("knowable:passage-{version}");
        let attributes = json!({
            "prov:type": qualified("knowable:Passage"),
            "prov:label": address,
            "knowable:hash": hash,
            "knowable:edition": passage.edition,
            "knowable:validFrom": time(&json!(valid_from)),
            "knowable:validTo": time(&json!(passage.valid_to)),
            "knowable:published": time(&json!(passage.published)),
            "knowable:recorded": time(&json!(recorded)),
            "knowable:commit": commit.to_string(),
        });
        self.node("entity", &name, attributes);
        name
    }

    fn earlier(&mut self, id: Hash) -> String {
        let name = record_name(id);
        self.node("entity", &name, json!({"prov:type": qualified("knowable:Record")}));
        name
    }

    /// A read is an entity of its own, so that a miss leaves a mark too.
    fn read(&mut self, name: &str, read: &Read, activity: &str, decision: &str) {
        let attributes = json!({
            "prov:type": qualified(if read.found.is_empty() { "prov:EmptyCollection" } else { "prov:Collection" }),
            "knowable:get": read.get,
            "knowable:search": read.search.as_ref().map(|query| &query.text),
            "knowable:valid": time(&json!(read.valid)),
            "knowable:via": read.via,
            "knowable:stale": read.stale,
        });
        self.node("entity", name, attributes);
        self.relate("used", json!({"prov:activity": activity, "prov:entity": name}));
        for passage in read.passages() {
            let entity = self.passage(passage);
            self.relate("hadMember", json!({"prov:collection": name, "prov:entity": entity}));
            self.derive(decision, &entity, activity);
        }
        for passage in read.nearest.iter().flat_map(|found| &found.passages) {
            let (entity, role) = (self.passage(passage), qualified("knowable:notInForce"));
            let usage =
                json!({"prov:activity": activity, "prov:entity": entity, "prov:role": role});
            self.relate("used", usage);
        }
    }

    fn derive(&mut self, generated: &str, used: &str, activity: &str) {
        let derivation = json!({
            "prov:generatedEntity": generated, "prov:usedEntity": used, "prov:activity": activity,
        });
        self.relate("wasDerivedFrom", derivation);
    }
}

fn record_name(id: Hash) -> String {
    format!("knowable:record-{id}")
}

fn qualified(name: &str) -> Json {
    json!({"$": name, "type": "prov:QUALIFIED_NAME"})
}

fn time(instant: &Json) -> Json {
    instant.as_str().map_or(Json::Null, |instant| json!({"$": instant, "type": "xsd:dateTime"}))
}

/// What `record` decided, by what plan, for whom, and from which evidence. `recorded` may be null.
pub fn document(id: Hash, record: &Record, recorded: &Json, standing: Option<Standing>) -> Json {
    let (body, outcome) = (&record.body, &record.body["outcome"]);
    let (decision, activity) = (record_name(id), format!("{DECIDING}-{id}"));
    let mut out = Document(json!({"prefix": {"knowable": "urn:knowable:"}}));
    let attributes = json!({
        "prov:type": qualified("knowable:Record"),
        "knowable:kind": record.kind,
        "knowable:standing": standing,
        "knowable:fingerprint": body["fingerprint"].as_str(),
        "knowable:disposition": outcome["disposition"].as_str(),
        "knowable:decision": outcome["decision"].as_str(),
        "prov:value": outcome["answer"].as_str(),
    });
    out.node("entity", &decision, attributes);
    let attributes = json!({
        "prov:endTime": recorded,
        "knowable:input": body["input"].to_string(),
        "knowable:valid": time(&body["valid"]),
        "knowable:known": time(&body["scope"]["known"]),
        "knowable:store": body["scope"]["pin"]["store"].as_str(),
        "knowable:root": body["scope"]["pin"]["root"].as_str(),
    });
    out.node("activity", &activity, attributes);
    let generation =
        json!({"prov:entity": decision, "prov:activity": activity, "prov:time": recorded});
    out.relate("wasGeneratedBy", generation);

    let plan = format!("knowable:playbook-{}", Hash::of_json("playbook", &body["playbook"]));
    let name = body["playbook"]["name"].as_str();
    out.node("entity", &plan, json!({"prov:type": qualified("prov:Plan"), "prov:label": name}));
    let who = json!([body["scope"]["pin"]["store"], record.actor]);
    let agent = format!("knowable:actor-{}", Hash::of_json("actor", &who));
    out.node(
        "agent",
        &agent,
        json!({"prov:label": record.actor.as_deref().unwrap_or("the owner")}),
    );
    let association = json!({"prov:activity": activity, "prov:agent": agent, "prov:plan": plan});
    out.relate("wasAssociatedWith", association);
    out.relate("wasAttributedTo", json!({"prov:entity": decision, "prov:agent": agent}));

    for (at, read) in record.reads.iter().enumerate() {
        out.read(&format!("knowable:read-{id}-{at}"), read, &activity, &decision);
    }
    for link in &record.links {
        let earlier = out.earlier(*link);
        out.derive(&decision, &earlier, &activity);
    }
    out.0
}
